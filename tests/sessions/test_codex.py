import gzip
import sys
from importlib import import_module

import pytest

from tests.sessions.histories import (
    at,
    codex_exchange,
    codex_header,
    codex_message,
    codex_row,
    exported,
    jsonl,
    said,
    take,
    write,
)

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@pytest.fixture
def read(user, tmp_path):
    def read(*rows, name="t1"):
        return take(user, write(tmp_path / "codex" / "sessions" / "03" / f"rollout-1-{name}.jsonl", jsonl(*rows)))

    return read


def item(kind, text, second=1):
    content = [{"type": "Text", "text": text}]
    return codex_row("event_msg", second, type="item_completed", item={"type": kind, "content": content})


def test_each_turn_counts_once_and_injected_text_not_at_all(user, read):
    read(
        codex_header(),
        codex_message("user", "# AGENTS.md instructions for /srv", "Some wrapper that is new."),
        *codex_exchange("a", "yes"),
        *codex_exchange("b", "yes"),
        *codex_exchange("c", "# Context from my IDE setup:\n\n## My request for Codex:\n<b> stays."),
    )
    assert (said(user), said(user, "assistant")) == (["yes", "yes", "<b> stays."], ["Done."] * 3)


def test_the_oldest_layout_is_read_from_its_response_items_even_once_resumed(user, read):
    old = [
        {"id": "t1", "timestamp": at(0), "instructions": "Be brief."},
        codex_message("user", "<environment_context><cwd>/srv/old</cwd></environment_context>")["payload"],
        codex_message("user", "<new_wrapper>x</new_wrapper>", "We mill rye.")["payload"],
        {"type": "function_call", "name": "shell", "arguments": '{"command": ["ls", "-l"]}', "call_id": "c"},
        {"type": "function_call_output", "call_id": "c", "output": '{"output": "", "metadata": {"exit_code": 2}}'},
        codex_message("assistant", "Noted.")["payload"],
    ]
    read(*old)
    assert (exported(user)[0]["project"], said(user, "tool")) == ("/srv/old", ["shell ls -l (failed)"])
    read(*old, *codex_exchange("a", "And oats."))
    assert said(user) == ["We mill rye.", "And oats."]


def test_a_rollback_retracts_even_the_only_exchange(user, read):
    rows = [codex_header(), *codex_exchange("a", "Use oats.")]
    read(*rows)
    rows.append(codex_row("event_msg", 1, type="thread_rolled_back", num_turns=1))
    read(*rows)
    assert exported(user) == []
    read(*rows, *codex_exchange("b", "Use rye.", second=2))
    assert said(user) == ["Use rye."]


def test_a_fork_with_new_times_and_a_subagent_add_nothing_twice(user, read):
    copied = [codex_header(second=9), *codex_exchange("a", "We mill rye.", second=9)]
    read(codex_header("t2", 9, forked_from_id="t1"), *copied, *codex_exchange("b", "Forked.", second=10), name="t2")
    read(codex_header(), *codex_exchange("a", "We mill rye."))
    report = read(codex_header("t3", source={"subagent": "review"}), *codex_exchange("c", "Review it."), name="t3")
    assert (said(user), report.skipped_by_reason) == (["We mill rye.", "Forked."], {"subagent": 1})


@pytest.mark.parametrize("base_is_there", [True, False])
def test_a_reverted_thread_keeps_what_came_before_the_revert(user, read, tmp_path, base_is_there):
    rows = [codex_header(), item("UserMessage", "Kept."), item("AgentMessage", "Ok."), item("UserMessage", "Undone.")]
    read(*({**row, "ordinal": number} for number, row in enumerate(rows)))
    if not base_is_there:
        next(tmp_path.rglob("*t1.jsonl")).unlink()
    header = codex_header(second=5, history_base={"thread_id": "t1", "end_ordinal_exclusive": 3})
    read(header, item("UserMessage", "Instead.", 6), name="t1_r2")
    assert said(user) == (["Kept.", "Instead."] if base_is_there else ["Kept.", "Undone.", "Instead."])


def test_of_an_imported_session_only_what_was_added_in_codex_counts(user, read, tmp_path):
    ledger = {"records": [{"imported_thread_id": "t1", "imported_at": 1772355605}]}
    write(tmp_path / "codex" / "external_agent_session_imports.json", ledger)
    assert read(codex_header(), *codex_exchange("a", "Copied.")).skipped == 1
    marked = codex_exchange("b", "Copied.", "<EXTERNAL SESSION IMPORTED>")
    read(codex_header("t2"), *marked, *codex_exchange("c", "New."), name="t2")
    assert said(user) == ["New."]


@pytest.mark.parametrize(("suffix", "pack"), [("zst", zstd.compress), ("gz", gzip.compress)])
def test_a_compressed_rollout_is_the_same_session(user, read, tmp_path, suffix, pack):
    rows = [codex_header(), *codex_exchange("a", "We mill rye.")]
    assert take(user, write(tmp_path / f"rollout.jsonl.{suffix}", pack(jsonl(*rows).encode()))).new == 1
    assert read(*rows).unchanged == 1
