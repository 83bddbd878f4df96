"""Plain OpenAI and Anthropic messages: a list of them, objects with `messages`, or one message a line."""

from collections import defaultdict
from collections.abc import Iterator

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.readers.fields import (
    joined,
    opening_tags,
    record,
    records,
    string,
    text_parts,
    without_tags,
)
from brain_pipeline.sessions.readers.interface import Item, Record, if_spoken
from brain_pipeline.sessions.readers.native import ROLES, known_role
from brain_pipeline.sessions.readers.source import Source
from brain_pipeline.sessions.readers.times import moment
from brain_pipeline.sessions.readers.traces import Call, as_turn, target

_INJECTED = opening_tags("system-reminder")


def recognises(record: Record) -> bool:
    return _is_message(record) or any(map(_is_message, records(record.get("messages"))))


def read(source: Source) -> Iterator[Item]:
    if not _is_message(next(filter(recognises, source.opening()))):
        yield from source.each(_conversation)
        return
    conversations: dict[tuple[int, str], list[Record]] = defaultdict(list)
    for message in source.log(growing=False):
        conversations[source.array, str(message.get("session_id") or message.get("conversation_id"))].append(message)
    for messages in conversations.values():
        yield if_spoken(Session("", (), source="messages"), _turns(messages))


def _conversation(conversation: Record) -> Item:
    if not isinstance(conversation.get("messages"), list):
        raise BrainError('a conversation needs "messages", a list of objects with "role" and "content"')
    session = Session("", (), title=string(conversation.get("title")), source="messages")
    return if_spoken(session, _turns(records(conversation["messages"])))


def _is_message(message: Record) -> bool:
    return string(message.get("role")).strip().lower() in ROLES and ("content" in message or "text" in message)


def _turns(messages: list[Record]) -> list[Turn]:
    steps: list[Turn | Call] = []
    calls: dict[str, Call] = {}
    for message in messages:
        # A list of OpenAI's input items also has calls and reasoning, which have no role.
        role = known_role(string(message["role"])) if message.get("role") else None
        content = message.get("content", message.get("text"))
        at = moment(message.get("timestamp") or message.get("created_at") or message.get("at"))
        if role in ("user", "assistant") and (text := without_tags(joined(text_parts(content)), _INJECTED)):
            steps.append(Turn("", role, text, at, string(message.get("name") or message.get("speaker")) or None))
        for call_id, name, arguments in _calls(message):
            calls[call_id] = Call("", name, target(arguments), at)
            steps.append(calls[call_id])
        for result in [message, *records(content)]:
            is_result = role == "tool" or string(result.get("type")).endswith(("_result", "_output"))
            answered = string(result.get("tool_use_id") or result.get("tool_call_id") or result.get("call_id"))
            if is_result and answered in calls:
                calls[answered].outcome = "failed" if result.get("is_error") else "ok"
    return [as_turn(step) for step in steps]


def _calls(message: Record) -> Iterator[tuple[str, str, object]]:
    for call in records(message.get("tool_calls")):
        function = record(call.get("function"))
        yield string(call.get("id")), string(function.get("name")), function.get("arguments")
    if message.get("type") == "function_call":
        yield string(message.get("call_id")), string(message.get("name")), message.get("arguments")
    for block in records(message.get("content")):
        if block.get("type") in ("tool_use", "server_tool_use"):
            yield string(block.get("id")), string(block.get("name")), block.get("input")
