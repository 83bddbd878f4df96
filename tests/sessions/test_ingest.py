import gzip
import json

import pytest

from brain_pipeline.sessions import ingest as importer
from brain_pipeline.sessions import limits
from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.sessions.readers import registry
from brain_pipeline.sessions.scope import Scope, save_scope
from tests.sessions.histories import claude_chat, claude_row, exported, jsonl, native, said, take, write, zipped
from tests.support import run, traces

KEY = "gh" + "p_" + "Zv3MWxJnfq3I5Cr8Ya2LkT0bHs7UeD4oPq1N"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), ("", "empty"), ("[]", "known format"), ("{oops", "not valid JSON"), (b"PK\3\4", "zip")],
)
def test_a_named_file_without_sessions_fails_every_time_and_the_others_go_in(user, tmp_path, content, cause):
    bad = tmp_path / "bad.json" if content is None else write(tmp_path / "bad.json", content)
    good = write(tmp_path / "good.json", native("a", "Good."))
    for _ in range(2):
        [failure] = ingest(user, [bad, good]).failed
        assert str(failure).startswith(str(bad))
        assert cause in failure.cause
    assert said(user) == ["Good."]


def test_a_folder_skips_what_is_no_transcript_and_fails_what_is_broken(user, tmp_path):
    files = {"hook.json": {"session_id": "s"}, "a.png": b"\x89PNG", "empty.jsonl": "", "broken.json": '[{"mapping":'}
    files |= {"live.jsonl": '{"parentUuid":nu', "no-suffix": native("a", "Good.")}
    for name, content in files.items():
        write(tmp_path / "in" / name, content)
    report = ingest(user, [tmp_path / "in"])
    assert (report.new, report.skipped_by_reason) == (1, {"not a transcript": 3, "still being written": 1})
    assert [failure.path for failure in report.failed] == [str(tmp_path / "in" / "broken.json")]


def test_of_brains_own_home_only_the_inbox_is_read(user, tmp_path):
    write(user.notes / "note.md", "Recalled.")
    write(user.inbox / "a.json", native("a", "Dropped in."))
    take(user, tmp_path)
    assert said(user) == ["Dropped in."]
    assert "own memory" in ingest(user, [user.notes]).failed[0].cause


def test_an_unchanged_file_is_not_read_until_it_or_the_scope_changes(user, tmp_path, monkeypatch):
    path = write(tmp_path / "heron.jsonl", jsonl(native("a", "One."), native("b", "Two.", project="mill")))
    save_scope(user, Scope(never_projects=("mill",)))
    take(user, path)
    with monkeypatch.context() as patch:
        patch.delattr(importer, "read_file")
        report = take(user, path)
    assert (report.unchanged, report.skipped_by_reason, traces(user.home, "heron")) == (1, {"out of scope": 1}, [])
    save_scope(user, Scope())
    assert take(user, path).new == 1
    assert take(user, write(path, native("a", "One.", "More."))).grown == 1


def test_no_secret_reaches_the_home_or_a_failure(user, tmp_path):
    everywhere = {"id": KEY, "title": KEY, "project": KEY}
    everywhere["turns"] = [{"id": KEY, "role": "user", "speaker": KEY, "text": f"Use {KEY}.", "origin": KEY}]
    write(tmp_path / "in" / "a.jsonl", jsonl(everywhere, {"turns": [{"role": KEY, "text": "x"}]}))
    calls = [{"type": "tool_use", "name": "Bash", "input": {"command": f"{'a' * n} {KEY}"}} for n in (1, 145)]
    write(tmp_path / "in" / "b.jsonl", jsonl(*claude_chat("Go."), claude_row(2, "assistant", calls)))
    write(tmp_path / "in" / f"{KEY}.md", f"# {KEY}\n\nUse {KEY}.")
    report = ingest(user, [tmp_path / "in"])
    assert (report.new, len(report.failed), report.redacted) == (3, 1, 4)
    assert KEY[4:12] not in str(report)
    assert traces(user.home, KEY[4:12]) == []


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("FILE_BYTES", 10, native("a", "x")),
        ("RECORD_BYTES", 10, native("a", "x")),
        ("RECORD_BYTES", 10, [native("a", "x")]),
        ("TURN_CHARACTERS", 10, native("a", "Short.", "x" * 11)),
        ("EMPTY_LINES", 10, "\n" * 20),
        ("SESSION_TURNS", 1, native("a", "x", "y")),
        ("UNPACKED_BYTES", 100, gzip.compress(b" " * 200)),
        ("UNPACKED_BYTES", 1500, zipped({f"{n}.zip": zipped({"a.json": " " * 700}) for n in (1, 2)})),
        ("ARCHIVE_DEPTH", 1, zipped({"a.zip": zipped({"a.json": native("a", "x")})})),
    ],
    ids=range(9),
)
def test_input_past_a_limit_is_refused_whole(user, tmp_path, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    [failure] = ingest(user, [write(tmp_path / "a.json", content)]).failed
    assert f"over the limit of {value:,}" in failure.cause
    assert exported(user) == []


def test_a_long_import_is_committed_and_reported_in_batches(user, tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "_BATCH_WEIGHT", 1)
    path, seen = write(tmp_path / "a.jsonl", jsonl(*(native(name, "x") for name in "abc"))), set()
    ingest(user, [path], lambda count: seen.add((count, len(exported(user)))))
    assert seen == {(1, 1), (2, 2), (3, 3)}


def test_a_package_can_add_a_reader(user, tmp_path, monkeypatch, request):
    path = write(tmp_path / "in" / "a.json", {"diary": "We mill rye."})
    assert take(user, path.parent).skipped == 1
    code = """from brain_pipeline.sessions.model import Session, Turn
def recognises(record): return "diary" in record
def read(source): return source.each(lambda record: Session("d", (Turn("", "user", record["diary"]),)))"""
    write(tmp_path / "site" / "diary_reader.py", code)
    write(tmp_path / "site" / "diary-1.dist-info" / "METADATA", "Name: diary\nVersion: 1")
    write(tmp_path / "site" / "diary-1.dist-info" / "entry_points.txt", "[brain_pipeline.readers]\nd = diary_reader")
    monkeypatch.syspath_prepend(tmp_path / "site")
    registry.readers.cache_clear()
    request.addfinalizer(registry.readers.cache_clear)
    take(user, path.parent)
    assert said(user) == ["We mill rye."]


def test_discover_reads_and_watches_the_agents_folders_but_not_their_markdown(user, tmp_path, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    assert "found no agent's transcripts" in run("ingest", "--discover").stderr
    projects = tmp_path / "CLAUDE_CONFIG_DIR" / "projects"
    write(projects / "mill" / "s1.jsonl", jsonl(*claude_chat("We mill rye.")))
    write(projects / "mill" / "memory" / "likes.md", "I love oats.")
    assert f"Found Claude Code: 1 transcript in {projects}\nSessions: 1 new" in run("ingest", "--discover").stdout
    assert said(user) == ["We mill rye."]
    assert json.loads(run("ingest", "--unwatch", projects, "--json").stdout) == {"watched": []}
    assert "is not watched" in run("ingest", "--unwatch", projects).stderr
