import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from brain_pipeline import Brain
from brain_pipeline.cli import shared
from brain_pipeline.dream import orient
from tests.support import claims, native_file, run, session, store


def drop(home, name):
    native_file(home.inbox / name / "chat.jsonl", session("s1", "I work at Gauge Labs as a data engineer."))


def test_all_serves_everyone_whoever_fails_and_then_has_no_need_of_dagster(home, user):
    (user.path / "format").write_text("99")
    for name in ("ann", "bob", "broken"):
        drop(home, name)
    home.user("broken").create()
    (home.user("broken").path / "scope.toml").write_text("nonsense = 1")
    (home.inbox / "empty").mkdir()

    done = run("dream", "--all")
    assert done.returncode == 1
    assert done.stdout.splitlines()[-1] == "Users: 2 dreamt, 1 unchanged, 2 failed."
    assert "Error: me: " in done.stderr
    assert "nonsense: no such setting" in done.stderr
    assert claims(home.user("ann")) == claims(home.user("bob")) != []

    timed = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    everyone, one = run("dream", "--all", "--json", env=timed), run("dream", "--user", "ann", env=timed)
    assert json.loads(everyone.stdout)["unchanged"] == ["ann", "bob", "empty"]
    assert "Nothing new to learn." in one.stdout
    assert " dagster\n" not in everyone.stderr + one.stderr


@pytest.mark.skipif(not Path("/proc/locks").exists(), reason="finds the process by its lock")
def test_a_killed_process_costs_only_its_own_user(home):
    drop(home, "ann")
    drop(home, "bob")
    ann = home.user("ann")
    with ann.lock("dream"):
        command = [sys.executable, "-m", "brain_pipeline.cli", "dream", "--all", "--json"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        inode = f":{(ann.path / '.dream.flock').stat().st_ino} "
        while not (
            waiting := [line for line in Path("/proc/locks").read_text().splitlines() if inode in line and "->" in line]
        ):
            assert process.poll() is None
            time.sleep(0.1)
        os.kill(int(waiting[0].split()[5]), signal.SIGKILL)
    dreams = json.loads(process.communicate()[0])
    assert "was killed" in dreams["failed"]["ann"]
    assert [result["user"] for result in dreams["dreamt"]] == ["bob"]


def test_a_result_adds_up_over_batches(user, monkeypatch):
    monkeypatch.setattr(orient, "FIRST_BATCH_CHARACTERS", 1)
    store(user, session("s1", "I work at Gauge Labs as a data engineer."), session("s2", "I prefer PDF for figures."))
    brain = Brain()
    result = brain.dream()
    assert (result.sessions, result.waiting, len(brain.log())) == (2, 0, 2)
    assert [{"facts": result.facts}] == brain.sql("SELECT count(*) AS facts FROM facts")
    assert result.pages == [row["page"] for row in brain.sql("SELECT page FROM pages ORDER BY 1")]


def test_progress_reaches_a_log_only_when_the_work_is_long(capsys, monkeypatch):
    monkeypatch.setattr(shared, "_PROGRESS_SECONDS", 0.2)
    for line in ("short", "", "first", "latest"):
        shared.progress(line)
    shared._logged_progress._timer.join()
    assert capsys.readouterr().err == "latest\n"
