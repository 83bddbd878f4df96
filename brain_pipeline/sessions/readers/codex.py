"""Codex's rollouts, in their three generations. Most turns are logged twice: as an event and as a response item."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePath
from typing import Literal

from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.readers.codex_files import history_before, imported_at
from brain_pipeline.sessions.readers.fields import joined, record, string, text_parts
from brain_pipeline.sessions.readers.interface import Item, Record, Skipped, if_spoken
from brain_pipeline.sessions.readers.source import Source
from brain_pipeline.sessions.readers.times import after_withdrawals, moment
from brain_pipeline.sessions.readers.traces import Call, as_turn, target

_INJECTED = re.compile(
    r"# AGENTS\.md instructions|Warning: (?:apply_patch was requested|The maximum number of unified exec)"
    r"|<(?:user_instructions|environment_context|skill|user_shell_command|turn_aborted|subagent_notification"
    r"|recommended_plugins|user_action|hook_prompt|codex_\w+)[ >]|</?image(?: name=[^>]*)?>$"
)
# Codex keeps adding wrappers. Where no event says what was typed, a part that is one whole element is taken for one.
_ELEMENT = re.compile(r"<([a-z]+(?:_[a-z]+)+)[ >]")
_IDE_REQUEST = "## My request for Codex:"
_END_OF_IMPORT = "<EXTERNAL SESSION IMPORTED>"
_EXIT_CODE = re.compile(r'(?:"exit_code": ?|^Exit code: |^Process exited with code )(-?\d+)', re.MULTILINE)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_EVENTS: dict[str, Literal["user", "assistant"]] = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}


@dataclass(frozen=True)
class _Step:
    stream: Literal["event", "item", "response", "call"]
    content: Turn | Call
    # Codex's id for a whole exchange, which a fork keeps.
    exchange: str

    @property
    def role(self) -> str:
        return "tool" if isinstance(self.content, Call) else self.content.role


def recognises(record: Record) -> bool:
    if record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context"):
        return "payload" in record
    is_old_header = (
        "id" in record and "instructions" in record and record.keys() <= {"id", "timestamp", "instructions", "git"}
    )
    return is_old_header or record.get("record_type") == "state"


def read(source: Source) -> Iterator[Item]:
    rows = source.log()
    first = next(rows)
    header = _header(first)
    if "subagent" in record(header.get("source")) or "subagent" in (header.get("source"), header.get("thread_source")):
        yield Skipped("subagent")
        return
    thread = string(header.get("id"))
    before = history_before(source.path, header)
    log = _Log(root=string(header.get("forked_from_id")) or thread, copied_until=imported_at(source.path, thread))
    for row in chain(before or [], [first], rows):
        log.add(row)
    turns = log.live_turns()
    if log.imported and not any(turn.role == "user" for turn in turns):
        yield Skipped("copy of another agent's session")
        return
    session = Session(
        id=thread if before is not None else _own_id(thread, header, source.name),
        turns=(),
        started_at=moment((_header(before[0]) if before else header).get("timestamp")) or log.started_at,
        updated_at=after_withdrawals(log.updated_at, log.rollbacks),
        source="codex",
        project=string(header.get("cwd")) or log.project,
        forked=bool(header.get("forked_from_id")),
    )
    yield if_spoken(session, turns, rewound=bool(log.rollbacks or before))


def _own_id(thread: str, header: Record, file_name: str) -> str:
    """Without the start of its thread, a revert must not pass for a newer copy, which would retract that start."""
    _, is_revert, rollout = PurePath(file_name).name.partition(".")[0].rpartition("_")
    return thread if header.get("forked_from_id") and not is_revert else f"{thread}_{rollout}"


def _header(row: Record) -> Record:
    if row.get("type") == "session_meta":
        return record(row.get("payload"))
    return {} if "type" in row else row


class _Log:
    def __init__(self, root: str, copied_until: str | None) -> None:
        self.started_at: str | None = None
        self.updated_at = ""
        self.project = ""
        self.rollbacks = 0
        self.imported = copied_until is not None
        self._root, self._copied_until = root, copied_until
        self._headers = 0
        self._exchange = ""
        # A number stands for the rollback of that many exchanges.
        self._steps: list[_Step | int] = []
        self._calls: dict[str, Call] = {}

    def add(self, row: Record) -> None:
        at = moment(row.get("timestamp"))
        self.started_at = self.started_at or at
        self.updated_at = max(self.updated_at, at or "")
        kind, payload = row.get("type"), record(row.get("payload"))
        if kind in ("turn_context", "event_msg"):
            self._exchange = string(payload.get("turn_id")) or self._exchange
        if kind == "session_meta":
            # A fork copies the headers of its ancestors, the oldest last.
            self._headers += 1
            self._root = string(payload.get("id")) if self._headers > 1 else self._root
        elif kind == "event_msg":
            self._event(payload, at)
        elif kind == "response_item" or "payload" not in row:
            self._response(payload or row, at)

    def _event(self, event: Record, at: str | None) -> None:
        kind, item = string(event.get("type")), record(event.get("item"))
        if kind == "thread_rolled_back" and isinstance(event.get("num_turns"), int):
            self._steps.append(event["num_turns"])
            self.rollbacks += 1
        elif kind == "item_completed" and (role := _EVENTS.get(string(item.get("type")))):
            self._message("item", role, text_parts(item.get("content")), at)
        elif (role := _EVENTS.get(kind)) and event.get("kind") in (None, "plain"):
            self._message("event", role, text_parts(event.get("message")), at)

    def _response(self, item: Record, at: str | None) -> None:
        kind = string(item.get("type"))
        if kind == "message" and item.get("role") in ("user", "assistant"):
            self._message("response", item["role"], text_parts(item.get("content")), at)
        elif kind in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            call = Call("", string(item.get("name")) or kind.removesuffix("_call"), target(arguments), at)
            call.outcome = "ok" if item.get("status") == "completed" else call.outcome
            self._calls[string(item.get("call_id"))] = call
            self._steps.append(_Step("call", call, self._exchange))
        elif kind.endswith("_output") and (answered := self._calls.get(string(item.get("call_id")))):
            output = "\n".join(text_parts(item.get("output")))
            code = _EXIT_CODE.search(f"{output[:300]}\n{output[-300:]}")
            answered.outcome = "failed" if code and code[1] != "0" else "ok"

    def _message(
        self,
        stream: Literal["event", "item", "response"],
        role: Literal["user", "assistant"],
        parts: list[str],
        at: str | None,
    ) -> None:
        parts = [part.strip() for part in parts]
        if parts == [_END_OF_IMPORT]:
            self._steps, self.imported, self._copied_until = [], True, None
            return
        if role == "user":
            if not self.project and (cwd := re.search(r"<cwd>([^<]+)</cwd>", "".join(parts))):
                self.project = cwd[1]
            typed = [part for part in parts if not _is_injected(part, stream)]
            if parts and not typed:
                return
            parts = [part.split(_IDE_REQUEST, 1)[-1] for part in typed]
        # A prompt with only an image has no text, but a rollback counts it.
        self._steps.append(_Step(stream, Turn("", role, joined(parts), at), self._exchange))

    def live_turns(self) -> list[Turn]:
        live: list[_Step] = []
        prompts: list[int] = []
        for step in _from_one_stream(self._steps):
            if isinstance(step, _Step):
                if step.role == "user":
                    prompts.append(len(live))
                live.append(step)
            elif step > 0 and prompts:
                del live[prompts[-step:][0] :], prompts[-step:]
        counts: Counter[str] = Counter()
        turns = []
        for step in live:
            turn, place = as_turn(step.content), f"{step.exchange or self._root} {step.role}"
            counts[place] += 1
            if turn.text and not (self._copied_until and (turn.at or "") <= self._copied_until):
                turns.append(replace(turn, origin=f"{place} {counts[place]}" if step.exchange or self._root else None))
        return turns


def _is_injected(part: str, stream: str) -> bool:
    element = _ELEMENT.match(part) if stream == "response" else None
    return bool(_INJECTED.match(part) or (element and part.endswith(f"</{element[1]}>")))


def _from_one_stream(steps: list[_Step | int]) -> Iterator[_Step | int]:
    """Events where there are any. Response items serve for the exchanges before those, as in a resumed old session."""
    messages = [(number, step) for number, step in enumerate(steps) if isinstance(step, _Step) and step.role != "tool"]
    events = [(number, step) for number, step in messages if step.stream != "response"]
    roles_with_events = {step.role for _, step in events}
    first_prompt = next((number for number, step in events if step.role == "user"), len(steps))
    first_event = events[0][0] if events else len(steps)
    replies_before = [n for n, step in messages if n < first_event == first_prompt and step.role == "assistant"]
    end_of_old_part = max(replies_before, default=-1)
    previous: _Step | None = None
    for number, step in enumerate(steps):
        if isinstance(step, int) or step.stream == "call":
            yield step
        elif step.stream == "response":
            if number <= end_of_old_part or step.role not in roles_with_events:
                yield step
        elif (
            previous and previous.stream != step.stream and as_turn(previous.content).text == as_turn(step.content).text
        ):
            previous = None
        else:
            previous = step
            yield step
