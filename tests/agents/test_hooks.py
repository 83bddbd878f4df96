import fcntl
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from brain_pipeline import Brain
from brain_pipeline.agents.background import dream_queue
from brain_pipeline.cli import cli
from brain_pipeline.dream.queue import enqueue, queued

PREFERENCE = "I prefer commit messages written in the imperative mood."


def transcript(folder, session, day, *records):
    lines = []
    for number, record in enumerate(records):
        header = {
            "uuid": f"{session}-{number}",
            "parentUuid": f"{session}-{number - 1}" if number else None,
            "sessionId": session,
            "timestamp": f"{day}T09:00:{number:02}.000Z",
            "cwd": str(folder),
            "isSidechain": False,
        }
        lines.append(f"{json.dumps(header | record)}\n")
    path = folder.parent / f"{session}.jsonl"
    path.write_text("".join(lines))
    return path


def said(role, text):
    return {"type": role, "message": {"role": role, "content": [{"type": "text", "text": text}]}}


def wait_for_background(user):
    for name in ("waiting", "running"):
        with (user.path / f".queue-{name}.flock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)


def test_a_preference_from_one_session_opens_the_next_and_is_not_learned_again(scratch, user):
    CliRunner().invoke(cli, ["connect", "claude-code"], catch_exceptions=False)
    hooks = json.loads((scratch / ".claude/settings.json").read_text())["hooks"]
    gauges, orchard = scratch / "gauges", scratch / "orchard"

    def fire(event, folder, **fields):
        given = json.dumps({"hook_event_name": event, "cwd": str(folder), **fields})
        command = hooks[event][0]["hooks"][0]["command"]
        return subprocess.run(command, shell=True, input=given, text=True, capture_output=True, check=True).stdout

    first = transcript(gauges, "first", "2026-03-01", said("user", PREFERENCE), said("assistant", "Understood."))
    # The hook returns even though no Dream can run yet.
    with user.lock("dream"):
        assert fire("SessionEnd", gauges, transcript_path=str(first)) == ""
    wait_for_background(user)
    assert Brain().status().problems == []
    assert queued(user) == {}

    injected = json.loads(fire("SessionStart", gauges))["hookSpecificOutput"]["additionalContext"]
    assert "imperative mood" in injected
    assert "imperative mood" in fire("SessionStart", orchard)

    second = transcript(
        gauges,
        "second",
        "2026-03-02",
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [injected]}},
        said("user", f"<system-reminder>\nSessionStart hook additional context: {injected}\n</system-reminder>"),
        said("user", f"{injected}\nWe decided to store the gauge readings in SQLite because it needs no server."),
        said("assistant", "Done."),
    )
    enqueue(user, second)
    Brain().dream()
    learned = [line for path in user.memory.glob("[kn]*/**/*.md") for line in path.read_text().splitlines()]
    from_second = [line for line in learned if "brain://sessions/" in line and "second" in line]
    assert any("SQLite" in line for line in from_second)
    assert not any("imperative" in line for line in from_second)
    assert not any(
        "imperative" in hit.text for hit in Brain().search("imperative mood").hits if "second" in hit.session
    )


def test_a_burst_of_ends_starts_one_process(user, tmp_path):
    script = (
        "import json, sys; from brain_pipeline.agents.hooks import run_hook;"
        "sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and print('started'));"
        "[run_hook('end', 'me', json.dumps({'transcript_path': p}).encode(), scoped=True) for p in sys.argv[1:]]"
    )
    paths = [tmp_path / f"{number}.jsonl" for number in range(5)]
    with (user.path / ".queue-running.flock").open("a") as running:
        fcntl.flock(running, fcntl.LOCK_EX)
        done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, check=True)
        entries = queued(user)
        for entry in entries:
            entry.unlink()
    wait_for_background(user)
    assert done.stdout.split() == ["started"]
    assert list(entries.values()) == paths


def test_a_failed_background_dream_shows_in_status_and_is_tried_again(user, home, tmp_path):
    enqueue(user, transcript(tmp_path / "gauges", "first", "2026-03-01", said("user", PREFERENCE)))
    enqueue(user, tmp_path / "never-written.jsonl")
    (home.path / "brain.toml").write_text("no_such_setting = 1")
    dream_queue(Brain())
    (home.path / "brain.toml").unlink()
    assert "no_such_setting" in Brain().status().problems[-1]
    assert len(queued(user)) == 2

    (tmp_path / "broken.jsonl").write_text("not a transcript\n")
    enqueue(user, tmp_path / "broken.jsonl")
    dream_queue(Brain())
    status = Brain().status()
    assert (status.sessions, status.pending, queued(user)) == (1, 0, {})
    assert ["broken.jsonl" in problem for problem in status.problems] == [True]


@pytest.mark.parametrize("event", ["start", "end"])
@pytest.mark.parametrize("given", [b"", b"\xff", b"[]", b'{"cwd": 7, "transcript_path": [1]}'])
def test_bad_input_never_fails_the_session_and_shows_in_status(event, given):
    done = CliRunner().invoke(cli, ["hook", event], input=given)
    assert (done.exit_code, done.stdout) == (0, "")
    assert f"the {event} hook failed" in Brain().status().problems[0]


@pytest.mark.parametrize("event", ["start", "end"])
def test_a_memory_that_cannot_be_used_never_fails_the_session(event, user):
    (user.path / "format").write_text("999")
    done = CliRunner().invoke(cli, ["hook", event], input='{"transcript_path": "t.jsonl"}')
    assert (done.exit_code, done.stdout) == (0, "")
    assert "upgrade Brain" in done.stderr
