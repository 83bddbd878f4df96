import copy
import json
import os
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from brain_pipeline.sessions.export import export_lines
from brain_pipeline.sessions.ingest import ingest
from tests.sessions import histories as h

_CALL = [{"type": "text", "text": "Ok."}, {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "ls"}}]
_RESULT = [{"type": "tool_result", "tool_use_id": "c", "content": "a"}]
_QUEUED = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also."}}
LOGS = {
    "claude": [*h.claude_chat("One 🌊", _CALL, _RESULT, "Ok.", "Two."), _QUEUED, h.claude_row(6, "user", "Three.", 4)],
    "fork": [*h.claude_chat("One 🌊", _CALL, _RESULT, "Ok.", session="s2"), h.claude_row(9, "user", "F.", 4, "s2")],
    "codex": [
        h.codex_header(source="cli"),
        *h.codex_exchange("a", "One."),
        h.codex_row("response_item", 1, type="function_call", name="shell", arguments="{}", call_id="c"),
        *h.codex_exchange("b", "Two.", second=2),
        h.codex_row("event_msg", 3, type="thread_rolled_back", num_turns=1),
    ],
    "gemini": [
        h.GEMINI_HEADER,
        h.gemini_row(1, "user", [{"text": "One."}]),
        h.gemini_row(2, "gemini", "Ok.", toolCalls=[{"name": "ls", "status": "success"}]),
        {"$set": {"messages": [h.gemini_row(3, "user", "Two.")]}},
        {"$rewindTo": "m3"},
    ],
    "lines": [{"role": "user", "content": "One."}, {"role": "assistant", "content": "Ok."}],
}
_CLAUDE_AI = [h.claude_ai_message(1, "human", "One.", 0), h.claude_ai_message(2, "assistant", "", 1, content=_CALL)]
EXPORTS = {
    "chatgpt": [h.chatgpt_chat("a", "One.", "Ok."), h.chatgpt_chat("b", "Two 🌊", "Ok.")],
    "claude-ai": [{"uuid": name, "chat_messages": _CLAUDE_AI} for name in "cd"],
    "native": [h.native("e", "One.", "Two.", started_at=h.at(0)), h.native(None, "Three.", "Four.")],
    "messages": [
        {"messages": [{"role": "user", "content": name}, {"role": "assistant", "content": _CALL}]} for name in "fg"
    ],
}
# Each log as it was after each of its lines, and each export.
COPIES = [h.jsonl(*rows[:size]) for rows in LOGS.values() for size in range(1, len(rows) + 1)]
COPIES += map(json.dumps, EXPORTS.values())
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)


@pytest.fixture
def new_user(home):
    numbers = count()
    return lambda: home.user(f"u{next(numbers)}")


@pytest.fixture
def copies(tmp_path):
    paths = [h.write(tmp_path / f"{number}.jsonl", content) for number, content in enumerate(COPIES)]
    for number, path in enumerate(paths):
        os.utime(path, (1e9 + number, 1e9 + number))
    return paths


@with_fixtures
@given(st.permutations(range(len(COPIES))), st.lists(st.integers(0, len(COPIES) - 1), max_size=4))
def test_order_and_repetition_never_change_what_is_stored(new_user, copies, order, again):
    h.take(in_order := new_user(), *copies)
    h.take(shuffled := new_user(), *(copies[number] for number in order))
    for number in again:
        repeat = h.write(copies[number].with_name("again.jsonl"), COPIES[number])
        assert h.take(shuffled, repeat).new == 0
    assert list(export_lines(shuffled)) == list(export_lines(in_order))


@pytest.mark.parametrize("name", EXPORTS)
@with_fixtures
@given(
    st.floats(0, 1), st.sampled_from([json.dumps, lambda rows: h.jsonl(*rows), lambda rows: h.zipped({"a.json": rows})])
)
def test_a_truncated_export_gives_only_whole_sessions(new_user, tmp_path, name, share, save):
    content = h.write(tmp_path / "whole.json", save(EXPORTS[name])).read_bytes()
    h.take(whole := new_user(), tmp_path / "whole.json")
    kept = content[: int(share * len(content))]
    report = ingest(cut := new_user(), [h.write(tmp_path / "cut.json", kept)])
    assert set(export_lines(cut)) <= set(export_lines(whole))
    assert report.failed or report.new == 2 or kept.rstrip().endswith(b"}]}")


@pytest.mark.parametrize("name", LOGS)
@with_fixtures
@given(st.floats(0, 1))
def test_a_log_read_while_it_is_written_ends_up_as_if_read_once(new_user, tmp_path, name, share):
    content, path = h.jsonl(*LOGS[name]).encode(), tmp_path / "log.jsonl"
    ingest(early := new_user(), [h.write(path, content[: int(share * len(content))])])
    h.take(early, h.write(path, content))
    h.take(once := new_user(), path)
    assert list(export_lines(early)) == list(export_lines(once))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield (key,)
        yield from ((key, *rest) for rest in places(value[key]))


@pytest.mark.parametrize("name", LOGS | EXPORTS)
def test_no_field_of_the_wrong_type_crashes_a_reader(user, tmp_path, name):
    rows = (LOGS | EXPORTS)[name]
    for number, (*way, last) in enumerate(places(rows)):
        for kind, wrong in enumerate([None, 1e300, "\ud83c", [[]], {"": {}}]):
            inner = mutated = copy.deepcopy(rows)
            for key in way:
                inner = inner[key]
            inner[last] = wrong
            h.write(tmp_path / "in" / f"{number}-{kind}.jsonl", h.jsonl(*mutated))
    report = ingest(user, [tmp_path / "in"])
    assert report.new
    assert [str(failure) for failure in report.failed if "cannot be read" in failure.cause] == []
