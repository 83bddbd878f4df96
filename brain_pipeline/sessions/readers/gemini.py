"""Gemini CLI's sessions: one JSON object, or a log of changes to replay."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.readers.fields import (
    embedded_json,
    opening_tags,
    record,
    records,
    string,
    text_parts,
    without_tags,
)
from brain_pipeline.sessions.readers.interface import Item, Record, Skipped, if_spoken
from brain_pipeline.sessions.readers.source import Source
from brain_pipeline.sessions.readers.times import after_withdrawals, moment
from brain_pipeline.sessions.readers.traces import Call, target

_INJECTED = opening_tags("session_context", "hook_context", "state_snapshot")
_NOT_SPEECH = (
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up the context",
)
_AUTOMATIC = ("Please continue.", "System: Please continue.", "Got it. Thanks for the additional context!")
_OUTCOMES = {"success": "ok", "error": "failed", "cancelled": "declined"}


def recognises(record: Record) -> bool:
    return "sessionId" in record and ("projectHash" in record or "startTime" in record)


def read(source: Source) -> Iterator[Item]:
    header: Record = {}
    history = _History()
    for row in source.log():
        if "$rewindTo" in row:
            history.rewind(string(row["$rewindTo"]))
        elif "$set" in row or recognises(row):
            changes = record(row.get("$set", row))
            # Resuming writes the header again, with the time of the resumption.
            header = {**header, **changes, "startTime": header.get("startTime") or changes.get("startTime")}
            history.merge(records(changes.get("messages")))
        else:
            history.put(row)
    if header.get("kind") == "subagent":
        yield Skipped("subagent")
        return
    session = Session(
        id=string(header.get("sessionId")),
        turns=(),
        started_at=moment(header.get("startTime")),
        updated_at=after_withdrawals(max(moment(header.get("lastUpdated")) or "", history.latest), history.rewinds),
        title=string(header.get("summary")),
        source="gemini-cli",
        project=_project(source.path, string(header.get("projectHash"))) if source.path else None,
    )
    turns = [turn for message in history.messages for turn in _turns(message)]
    yield if_spoken(session, turns, rewound=history.rewinds > 0)


class _History:
    def __init__(self) -> None:
        self.messages: list[Record] = []
        self.latest = ""
        self.rewinds = 0
        # The ids of each message: its own, and those under which a snapshot repeated it.
        self._ids: list[list[str]] = []
        self._places: dict[str, int] = {}

    def put(self, message: Record) -> None:
        self.latest = max(self.latest, moment(message.get("timestamp")) or "")
        message_id = string(message.get("id"))
        if (place := self._places.get(message_id)) is not None:
            self.messages[place] = {**message, "id": self._ids[place][0]}
            return
        self.messages.append(message)
        self._ids.append([])
        self._name(len(self.messages) - 1, message_id)

    def rewind(self, message_id: str) -> None:
        if (place := self._places.get(message_id)) is None:
            return
        for ids in self._ids[place:]:
            for known in ids:
                self._places.pop(known, None)
        del self.messages[place:], self._ids[place:]
        self.rewinds += 1

    def merge(self, snapshot: list[Record]) -> None:
        """Add what a snapshot has that is new. What it leaves out was compressed away, and was still said."""
        matched = {self._places.get(string(message.get("id"))) for message in snapshot}
        unknown = [message for message in snapshot if string(message.get("id")) not in self._places]
        by_text = defaultdict(list)
        for place, message in enumerate(self.messages if unknown else []):
            if place not in matched:
                by_text[_wording(message)].append(place)
        new = []
        # From the end, since a snapshot keeps the latest turns and people do say the same thing twice.
        for message in reversed(unknown):
            if _text(message) and (places := by_text[_wording(message)]):
                self._name(places.pop(), string(message.get("id")))
            else:
                new.append(message)
        for message in reversed(new):
            self.put(message)

    def _name(self, place: int, message_id: str) -> None:
        if message_id:
            self._places[message_id] = place
            self._ids[place].append(message_id)


def _wording(message: Record) -> tuple[str, str]:
    """A snapshot has what the model saw, and may lack `displayContent`."""
    return string(message.get("type")), _text({**message, "displayContent": None})


def _text(message: Record) -> str:
    if message.get("type") not in ("user", "gemini"):
        return ""
    parts = text_parts(message.get("displayContent") or message.get("content"))
    if message["type"] == "gemini":
        text = "".join(parts).strip()
    else:
        typed = "\n".join(part for part in parts if not part.lstrip().startswith(_NOT_SPEECH))
        text = without_tags(typed.partition("--- Content from referenced files ---")[0], _INJECTED)
    return "" if text in _AUTOMATIC else text


def _turns(message: Record) -> Iterator[Turn]:
    turn_id, at = string(message.get("id")), moment(message.get("timestamp"))
    parts = records(message.get("content"))
    # Text beside a tool's response is more of its output.
    is_output = any("functionResponse" in part for part in parts) and not message.get("displayContent")
    if not is_output and (text := _text(message)):
        yield Turn(turn_id, "user" if message["type"] == "user" else "assistant", text, at)
    for number, call in enumerate(records(message.get("toolCalls")), 1):
        outcome = _OUTCOMES.get(string(call.get("status")), "no result")
        call_id = turn_id and f"{turn_id}.{number}"
        yield Call(call_id, string(call.get("name")), target(call.get("args")), at, outcome=outcome).turn()


def _project(path: Path, project_hash: str) -> str | None:
    """The working directory, which the session has only as a hash, from `projects.json` beside `tmp/`."""
    folders = path.absolute().parents
    if len(folders) < 4 or folders[0].name != "chats" or not (registry := folders[3] / "projects.json").is_file():
        return None
    for directory, name in record(record(embedded_json(registry.read_bytes())).get("projects")).items():
        if name == folders[1].name or hashlib.sha256(directory.encode(errors="replace")).hexdigest() == project_hash:
            return directory
    return None
