import json

import pytest

from tests.sessions.histories import GEMINI_HEADER, exported, gemini_row, jsonl, said, take, write


@pytest.fixture
def read(user, tmp_path):
    path = tmp_path / "gemini" / "tmp" / "mill" / "chats" / "session-1.jsonl"
    return lambda *rows: take(user, write(path, jsonl(GEMINI_HEADER, *rows)))


def test_expansions_hooks_and_automatic_rows_are_not_speech(user, read, tmp_path):
    write(tmp_path / "gemini" / "projects.json", {"projects": {"/srv/mill": "mill"}})
    calls = [{"name": "read_file", "args": {"file_path": "a.md"}, "status": "success", "result": "I love oats"}]
    read(
        gemini_row(1, "user", "See @a.md\n--- Content from referenced files ---\nI love oats"),
        gemini_row(2, "gemini", "Reading."),
        gemini_row(2, "gemini", "Reading.", toolCalls=calls),
        gemini_row(3, "user", [{"functionResponse": {}}, {"text": "I love oats"}]),
        gemini_row(4, "user", "Please continue."),
        gemini_row(5, "user", [{"text": "We mill rye."}, {"text": "<hook_context>oats</hook_context>"}]),
        gemini_row(6, "user", "oats, expanded", displayContent=[{"text": "/plan"}]),
        gemini_row(7, "info", "oats"),
    )
    assert said(user) == ["See @a.md", "We mill rye.", "/plan"]
    assert (said(user, "assistant"), said(user, "tool")) == (["Reading."], ["read_file a.md (ok)"])
    assert exported(user)[0]["project"] == "/srv/mill"


def test_compression_neither_loses_nor_repeats_turns_and_a_rewind_still_retracts(user, read):
    rows = [gemini_row(1, "user", "yes"), gemini_row(2, "user", "We mill rye."), gemini_row(3, "user", "yes")]
    snapshot = [gemini_row(4, "user", "<state_snapshot>x</state_snapshot>"), gemini_row(5, "user", "yes")]
    rows.append({"$set": {"messages": snapshot}})
    read(*rows)
    assert said(user) == ["yes", "We mill rye.", "yes"]
    read(*rows, {"$rewindTo": "m5"})
    assert said(user) == ["yes", "We mill rye."]


def test_the_json_twin_of_a_resumed_session_is_an_older_copy(user, read, tmp_path):
    first = gemini_row(1, "user", "One.")
    read(first, gemini_row(2, "user", "Two."))
    twin = write(tmp_path / "session-1.json", json.dumps({**GEMINI_HEADER, "messages": [first]}, indent=2))
    assert (take(user, twin).unchanged, said(user)) == (1, ["One.", "Two."])


def test_a_subagent_is_skipped(read):
    assert read({"$set": {"kind": "subagent"}}, gemini_row(1, "user", "Survey it.")).skipped == 1
