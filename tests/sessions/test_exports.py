"""ChatGPT's and Claude.ai's exports, and plain messages."""

import json

import pytest

from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.sessions.readers import framing
from tests.sessions.histories import (
    chatgpt_chat,
    chatgpt_node,
    claude_ai_message,
    exported,
    jsonl,
    said,
    take,
    write,
    zipped,
)


@pytest.fixture
def read(user, tmp_path):
    return lambda content, name="conversations.json": take(user, write(tmp_path / name, content))


@pytest.mark.parametrize(("current", "live"), [("kept", "Rye."), (None, "Oats.")])
def test_chatgpt_gives_the_current_branch_or_else_the_newest(user, read, current, live):
    mapping = {
        "newest": chatgpt_node("root", "user", "Oats.", second=9),
        "root": {"parent": None, "message": None},
        "kept": chatgpt_node("root", "user", "Rye.", second=1),
    }
    read([{"id": "c", "mapping": mapping, "current_node": current}])
    assert said(user) == [live]


def test_chatgpt_keeps_speech_and_visible_replies_only(user, read):
    reply = '\ue203Try \ue200entity\ue202["city","Turku"]\ue201.\ue204\ue200cite\ue202turn0search1\ue201【3†source】'
    voice = {"content_type": "audio_transcription", "text": "Where to?"}
    mapping = {
        "a": chatgpt_node(None, "user", "Custom instructions.", kind="user_editable_context"),
        "b": chatgpt_node("a", "user", "Hidden.", metadata={"is_visually_hidden_from_conversation": True}),
        "c": chatgpt_node("b", "user", {"asset_pointer": "file://x"}, voice, kind="multimodal_text"),
        "d": chatgpt_node("c", "assistant", "Likes towns.", recipient="bio"),
        "e": chatgpt_node("d", "tool", "Saved."),
        "f": chatgpt_node("e", "assistant", reply),
    }
    read([{"id": "c", "mapping": mapping, "current_node": "f"}])
    assert [turn["text"] for turn in exported(user)[0]["turns"]] == ["Where to?", "bio (ok)", "Try Turku."]


def test_a_chat_marked_do_not_remember_is_skipped_and_withdrawn_if_it_was_stored(user, read):
    read([chatgpt_chat("c", "A surprise.")])
    report = read([chatgpt_chat("c", "A surprise.", is_do_not_remember=True)], "later.json")
    assert (report.skipped_by_reason, exported(user)) == ({"marked do not remember": 1}, [])


def test_shards_in_a_nested_zip_are_read_and_equal_titles_lose_nothing(user, read):
    inner = {
        "conversations-000.json": [{"id": "no mapping"}, chatgpt_chat("a", *["lap"] * 3000)],
        "conversations-001.json": {"conversations": [chatgpt_chat("b", "Two.")], "count": 1},
        "shared_conversations.json": [{"id": "x", "conversation_id": "a", "title": "Shared"}],
        "file-1.md": "An attachment.",
    }
    report = read(zipped({"Activity/Conversations.zip": zipped(inner)}), "export.zip")
    assert (report.new, report.skipped, len(said(user))) == (2, 1, 1501)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("window", [1, 7, 64])
def test_an_export_reads_the_same_wherever_the_window_cuts_it(user, read, monkeypatch, window, indent):
    monkeypatch.setattr(framing, "_CHUNK", window)
    texts = ['東京 🌊 "quoted" \\', "]},", "\x01 last"]
    chats = [chatgpt_chat(f"c{number}", text) for number, text in enumerate(texts)]
    read(json.dumps(chats, indent=indent, ensure_ascii=bool(indent)))
    assert said(user) == texts


def test_an_export_that_is_cut_off_fails_and_gives_its_whole_chats(user, tmp_path):
    text = json.dumps([chatgpt_chat("a", "Whole."), chatgpt_chat("b", "Cut.", "Off.")], indent=1)[:-90]
    [failure] = ingest(user, [write(tmp_path / "conversations.json", text)]).failed
    assert (failure.line, said(user)) == (text.count("\n") + 1, ["Whole."])
    assert "ends too early" in failure.cause


@pytest.mark.parametrize(("leaf", "live"), [(None, "Rye."), ("m3", "Oats.")])
def test_claude_ai_gives_the_live_branch_without_injected_blocks(user, read, leaf, live):
    blocks = [{"type": "injected_prompt_block", "prompt": "Keeps goats."}, {"type": "text", "text": "Which?"}]
    reply = [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "name": "web", "input": {"query": "flour"}}]
    reply += [{"type": "tool_result", "content": "oats"}, {"type": "text", "text": "Either."}]
    messages = [
        claude_ai_message(1, "human", "", 0, content=blocks),
        claude_ai_message(2, "assistant", "Hm. Either.", 1, content=reply),
        claude_ai_message(3, "human", "Oats.", 2),
        claude_ai_message(4, "human", "Rye.", 2),
    ]
    read([{"uuid": "c", "chat_messages": messages, "current_leaf_message_uuid": leaf}])
    assert [turn["text"] for turn in exported(user)[0]["turns"]] == ["Which?", "web flour (ok)", "Either.", live]


def test_an_older_claude_ai_export_keeps_its_order(user, read):
    read(
        [{"uuid": "c", "chat_messages": [claude_ai_message(2, "human", "One."), claude_ai_message(1, "human", "Two.")]}]
    )
    assert said(user) == ["One.", "Two."]


def test_a_manifest_alone_says_to_download_the_zips(user, tmp_path):
    write(tmp_path / "in" / "manifest.json", {"data_files": [{"export_url": "https://example.org/1"}]})
    [failure] = ingest(user, [tmp_path / "in"]).failed
    assert "download the zips" in failure.cause


MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "We mill rye."},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": {"name": "stock"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "I love oats"},
    {"role": "user", "content": [{"type": "tool_result", "content": "oats"}, {"type": "text", "text": "Thanks."}]},
]


@pytest.mark.parametrize("content", [MESSAGES, {"messages": MESSAGES}, jsonl(*MESSAGES), jsonl(MESSAGES)])
def test_plain_messages_are_undated_speech_in_any_framing(user, read, content):
    read(content)
    [session] = exported(user)
    assert session["started_at"] is None
    assert [turn["text"] for turn in session["turns"]] == ["We mill rye.", "stock (ok)", "Thanks."]


def test_a_message_in_an_unknown_role_is_reported_rather_than_lost(user, tmp_path):
    path = write(tmp_path / "a.json", {"messages": [*MESSAGES, {"role": "usr", "content": "Typo."}]})
    assert "the role 'usr'" in ingest(user, [path]).failed[0].cause


def test_one_list_of_messages_a_line_is_one_session_a_line(read):
    assert read(jsonl(MESSAGES, [{"role": "user", "content": "Another."}])).new == 2
