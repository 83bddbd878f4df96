import json

import pytest

from brain_pipeline.sessions.export import export_lines
from brain_pipeline.sessions.ingest import ingest
from tests.sessions.histories import exported, jsonl, native, said, take, write

TEXT = "私は走る\u2028أنا أحب 🌊"
TURN = {"id": "1", "role": "user", "text": TEXT}
CLEAN = {"id": "7", "started_at": "2026-08-13T09:15:00Z", "turns": [TURN]}
LINE = json.dumps(CLEAN, ensure_ascii=False)
TIMES = [1786612500, 1786612500.4, 1786612500000, "1786612500", "2026-08-13T11:15:00+02:00", "2026-08-13 09:15"]
TIMES += ["13/08/2026 09:15", "Aug 13, 2026 9:15 AM", "2026/08/13 11:15 GMT+2", "Thu, 13 Aug 2026 09:15:00 GMT"]


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff\r\n{LINE}\r\n\r\n",
        f"[\n{LINE},\n]",
        json.dumps(CLEAN, indent=2),
        {"sessions": [CLEAN]},
        {**CLEAN, "id": 7, "turns": [{"id": 1, "Role": "Human ", "content": TEXT}]},
        {"session_id": "7", "created_at": CLEAN["started_at"], "messages": [TURN]},
        *({**CLEAN, "started_at": time} for time in TIMES),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_session(user, tmp_path, content):
    take(user, write(tmp_path / "sessions.jsonl", content))
    assert exported(user) == [{**CLEAN, "source": "native"}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps({**CLEAN, "started_at": "03/08/2026"}), "'03/08/2026' is ambiguous"),
        (json.dumps({**CLEAN, "started_at": "August 3"}), "is not a time"),
        (json.dumps({**CLEAN, "started_at": "3 Aug 2026 09:00 CST"}), "is not a time"),
        (json.dumps({"turns": [TURN, {"role": "Imara", "text": "Hi"}]}), "turn 2: the role 'Imara'"),
        (json.dumps({"turns": [{"role": "user"}]}), 'no "text"'),
        (json.dumps({"turns": [TURN, {**TURN, "text": "Other"}]}), "two different turns"),
        ('{"id": "x"}', 'needs "turns"'),
        ('{"id": "x",', "not valid JSON"),
        ('{"turns": ' + "[" * 100_000 + "]", "nested too deeply"),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("place", [0, 1])
def test_a_bad_line_is_named_and_the_others_go_in(user, tmp_path, line, cause, place):
    lines = [json.dumps(native("a", "Good."))]
    lines.insert(place, line)
    [failure] = ingest(user, [write(tmp_path / "sessions.jsonl", "\n".join(lines))]).failed
    assert (failure.line, said(user)) == (place + 1, ["Good."])
    assert cause in failure.cause


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_and_never_guessed(user, tmp_path, encoding):
    content = json.dumps(native("a", "café"), ensure_ascii=False).encode(encoding)
    [failure] = ingest(user, [write(tmp_path / "sessions.jsonl", content)]).failed
    assert "save the file as UTF-8" in failure.cause


def test_two_conversations_with_one_id_are_reported_and_a_longer_copy_is_not(user, tmp_path):
    rows = [native("a", "One."), native("a", "One.", "More."), native("a", "Another chat.")]
    [failure] = ingest(user, [write(tmp_path / "sessions.jsonl", jsonl(*rows))]).failed
    assert (failure.line, said(user)) == (3, ["One.", "More."])


def test_an_export_gives_the_same_export_in_another_home(home, user, tmp_path):
    edit = {"id": "e", "source": "edit", "turns": [{"role": "edit", "text": TEXT, "at": 1786612500, "speaker": "Ana"}]}
    rows = [edit, native("../x", "password=tulip42", title="T", project="/srv"), native(None, "Unnamed \ud83c")]
    take(user, write(tmp_path / "a.jsonl", jsonl(*rows)))
    text = "\n".join(export_lines(user))
    take(other := home.user("other"), write(tmp_path / "b.jsonl", text))
    assert list(export_lines(other)) == text.splitlines()
    assert take(user, tmp_path / "b.jsonl").unchanged == 3
