"""Claude.ai's data export: conversations whose edits and retries share one flat list."""

import re
from collections.abc import Iterator

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.model import Role, Session, Turn
from brain_pipeline.sessions.readers.fields import branch_to, joined, newest_leaf, record, records, string, text_parts
from brain_pipeline.sessions.readers.interface import Item, Record, if_spoken
from brain_pipeline.sessions.readers.source import Source
from brain_pipeline.sessions.readers.times import moment
from brain_pipeline.sessions.readers.traces import Call, target

_ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}
_PLACEHOLDER = re.compile(r"(?:```\n)?This block is not supported on your current device yet\.(?:\n```)?")


def recognises(record: Record) -> bool:
    return "chat_messages" in record or _is_manifest(record)


def read(source: Source) -> Iterator[Item]:
    return source.each(_conversation)


def _is_manifest(record: Record) -> bool:
    return any("export_url" in file for file in records(record.get("data_files")))


def _conversation(conversation: Record) -> Item:
    if _is_manifest(conversation):
        raise BrainError(
            "this is the manifest of a Claude.ai export and holds no chats: "
            "download the zips that it links to, and ingest those"
        )
    if not isinstance(conversation.get("chat_messages"), list | None):
        raise BrainError('the "chat_messages" of a conversation is not a list')
    session = Session(
        id=string(conversation.get("uuid")),
        turns=(),
        started_at=moment(conversation.get("created_at")),
        updated_at=moment(conversation.get("updated_at")),
        title=string(conversation.get("name")),
        source="claude-ai",
        project=string(record(conversation.get("project")).get("name")),
    )
    return if_spoken(session, [turn for message in _live(conversation) for turn in _turns(message)])


def _live(conversation: Record) -> list[Record]:
    listed = records(conversation.get("chat_messages"))
    messages = {string(message.get("uuid")) or f"#{number}": message for number, message in enumerate(listed)}
    # A message without a parent id follows the one before it in the list.
    parents = {
        key: string(message.get("parent_message_uuid")) or previous
        for previous, (key, message) in zip(["", *messages], messages.items(), strict=False)
    }
    if messages.keys().isdisjoint(string(message.get("parent_message_uuid")) for message in listed):
        return list(messages.values())
    leaf = string(conversation.get("current_leaf_message_uuid"))
    if leaf not in messages:
        leaf = newest_leaf(parents, {key: moment(message.get("created_at")) for key, message in messages.items()})
    return [messages[key] for key in branch_to(leaf, parents)]


def _turns(message: Record) -> Iterator[Turn]:
    if not (role := _ROLES.get(string(message.get("sender")))):
        return
    turn_id, at = string(message.get("uuid")), moment(message.get("created_at"))
    blocks = records(message.get("content"))
    calls: list[Call] = []
    for block in blocks:
        if block.get("type") == "tool_use":
            call_id = turn_id and f"{turn_id}.{len(calls) + 1}"
            calls.append(Call(call_id, string(block.get("name")), target(block.get("input")), at))
        elif block.get("type") == "tool_result" and calls:
            calls[-1].outcome = "failed" if block.get("is_error") else "ok"
    yield from (call.turn() for call in calls)
    text = joined(text_parts(blocks)) if blocks else _PLACEHOLDER.sub("", string(message.get("text"))).strip()
    if text:
        yield Turn(turn_id, role, text, at)
