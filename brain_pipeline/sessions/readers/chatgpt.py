"""ChatGPT's data export: conversations that are trees of messages, of which one branch is live."""

import re
from collections.abc import Iterator

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.readers.fields import (
    branch_to,
    embedded_json,
    joined,
    newest_leaf,
    record,
    string,
    text_parts,
)
from brain_pipeline.sessions.readers.interface import Item, Record, Skipped, if_spoken
from brain_pipeline.sessions.readers.source import Source
from brain_pipeline.sessions.readers.times import after_withdrawals, moment
from brain_pipeline.sessions.readers.traces import Call, as_turn, target

_MARKUP = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue200-\ue206]|【\\d[\\d:]*†[^【】]*】")


def recognises(record: Record) -> bool:
    return "current_node" in record or (
        isinstance(record.get("mapping"), dict)
        and any(isinstance(node, dict) and "message" in node for node in record["mapping"].values())
    )


def read(source: Source) -> Iterator[Item]:
    return source.each(_conversation)


def _conversation(conversation: Record) -> Item:
    session_id = string(conversation.get("conversation_id")) or string(conversation.get("id"))
    if not isinstance(conversation.get("mapping"), dict | None):
        raise BrainError('the "mapping" of a conversation is not an object')
    nodes = {key: record(node) for key, node in record(conversation.get("mapping")).items()}
    messages = {key: record(node.get("message")) for key, node in nodes.items()}
    times = {key: moment(message.get("create_time")) for key, message in messages.items()}
    known_times = [time for time in times.values() if time]
    started_at = moment(conversation.get("create_time")) or min(known_times, default=None)
    updated_at = max([moment(conversation.get("update_time")) or started_at or "", *known_times]) or None
    if conversation.get("is_do_not_remember"):
        emptied = Session(session_id, (), started_at, after_withdrawals(updated_at, 1), source="chatgpt")
        return Skipped("marked do not remember", emptied if session_id and updated_at else None)

    parents = {key: string(node.get("parent")) for key, node in nodes.items()}
    leaf = string(conversation.get("current_node"))
    steps: list[Turn | Call] = []
    for key in branch_to(leaf if leaf in nodes else newest_leaf(parents, times), parents):
        if step := _step(key, messages[key], times[key]):
            steps.append(step)
        elif steps and isinstance(steps[-1], Call) and record(messages[key].get("author")).get("role") == "tool":
            steps[-1].outcome = "ok"
    session = Session(session_id, (), started_at, updated_at, string(conversation.get("title")), "chatgpt")
    return if_spoken(session, [as_turn(step) for step in steps])


def _step(key: str, message: Record, at: str | None) -> Turn | Call | None:
    role, content = record(message.get("author")).get("role"), record(message.get("content"))
    if role not in ("user", "assistant") or record(message.get("metadata")).get("is_visually_hidden_from_conversation"):
        return None
    # A chat that was branched into a new one repeats its messages there, under the same UUIDs.
    origin = key if len(key) >= 32 else None
    recipient = string(message.get("recipient")) or "all"
    if role == "assistant" and recipient != "all":
        # What it sends to `bio` is ChatGPT's own memory of the person, and not evidence.
        return Call(key, recipient, "" if recipient == "bio" else target(content.get("text")), at, origin)
    if content.get("content_type", "text") not in ("text", "multimodal_text") or message.get("channel") == "analysis":
        return None
    text = joined([_without_markup(part) for part in text_parts(content.get("parts"))])
    return Turn(key, role, text, at, origin=origin) if text else None


def _without_markup(text: str) -> str:
    return text if text.isascii() else _MARKUP.sub(_visible, text)


def _visible(marker: re.Match[str]) -> str:
    kind, _, fields = (marker[1] or "").partition("\ue202")
    first = fields.partition("\ue202")[0]
    if kind.endswith("entity") and isinstance(entity := embedded_json(first), list) and len(entity) > 1:
        return string(entity[1])
    return first if kind in ("url", "link_title") else ""
