"""Claude Code's transcripts: a log of records linked by parent ids, read in the order of the file."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePath

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.sessions.model import Role, Session, Turn
from brain_pipeline.sessions.readers import claude_code_speech as said
from brain_pipeline.sessions.readers.fields import joined, record, records, string, text_parts
from brain_pipeline.sessions.readers.interface import Item, Record, Skipped, if_spoken
from brain_pipeline.sessions.readers.source import Source, neighbour
from brain_pipeline.sessions.readers.times import moment
from brain_pipeline.sessions.readers.traces import Call, as_turn, target

_BOOKKEEPING = ("file-history-snapshot", "queue-operation", "last-prompt", "ai-title", "custom-title")
_FORK_DEPTH = 20


def recognises(record: Record) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant") and isinstance(record.get("message"), dict):
        return True
    return kind in _BOOKKEEPING or (kind is not None and ("parentUuid" in record or "leafUuid" in record))


def read(source: Source) -> Iterator[Item]:
    log = _Log(source.path)
    for row in source.log():
        log.add(row)
    if log.has_sidechain and not log.steps:
        yield Skipped("subagent")
        return
    # A resumed session can open with records that still carry the id of the one that it continues.
    stem = PurePath(source.name).stem
    session = Session(
        id=stem if stem in log.session_ids else next(filter(None, reversed(log.session_ids)), ""),
        turns=(),
        started_at=log.started_at,
        updated_at=log.updated_at or None,
        title=log.title(),
        source="claude-code",
        project=log.project,
        forked=bool(log.forked_from) or len(log.session_ids) > 1,
    )
    yield if_spoken(session, log.live_turns())


class _Log:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.session_ids: dict[str, None] = {}
        self.started_at: str | None = None
        self.updated_at = ""
        self.project = ""
        self.has_sidechain = False
        # For each session that this one copies from, the first id that each of its own copies had.
        self.forked_from: dict[str, dict[str, str]] = {}
        # Each step, with the id of the record whose fate it shares in a rewind.
        self.steps: list[tuple[str, Turn | Call]] = []
        self._parents: dict[str, str] = {}
        self._prompts: list[str] = []
        self._calls: dict[str, Call] = {}
        self._titles: dict[str, str] = {}
        # What was typed in mid-turn is logged in the queue, as an attachment, or both.
        self._queue_rows: dict[str, str] = {}
        self._attached: Counter[str] = Counter()
        self._unnamed: set[str] = set()
        # The record being read.
        self._id, self._origin, self._anchor, self._count = "", "", "", 0
        self._at: str | None = None

    def add(self, row: Record) -> None:
        self._at = moment(row.get("timestamp"))
        if self._at:
            self.started_at = self.started_at or self._at
            self.updated_at = max(self.updated_at, self._at)
        if row.get("isSidechain"):
            self.has_sidechain = True
            return
        if not self._enter(row):
            return
        kind = row.get("type")
        if kind in ("user", "assistant"):
            self.session_ids[string(row.get("sessionId"))] = None
            self.project = self.project or string(row.get("cwd"))
            (self._user if kind == "user" else self._assistant)(row, record(row.get("message")))
        elif kind == "attachment":
            attachment = record(row.get("attachment"))
            if attachment.get("type") == "queued_command" and said.is_from_person({**row, **attachment}):
                self._attached[self._say_mid_turn(row, attachment.get("prompt"))] += 1
        elif kind == "queue-operation" and row.get("reason") == "absorbed_mid_turn":
            text = self._say_mid_turn(row, row.get("content"))
            self._queue_rows[self._id] = text
        elif kind in ("custom-title", "ai-title"):
            self._titles[kind] = string(row.get("customTitle") or row.get("aiTitle"))
        elif kind == "summary":
            self._titles[string(row.get("leafUuid"))] = string(row.get("summary"))

    def title(self) -> str | None:
        # A summary can be of another session: only one that names a record of this file counts.
        keys = ["custom-title", "ai-title", *(key for key in reversed(self._titles) if key in self._parents)]
        return next(filter(None, map(self._titles.get, keys)), None)

    def live_turns(self) -> list[Turn]:
        rewound = _rewound(self._parents, self._prompts)
        turns = []
        for anchor, step in self.steps:
            if step.id in self._queue_rows and self._attached[self._queue_rows[step.id]] > 0:
                self._attached[self._queue_rows[step.id]] -= 1
            elif anchor not in rewound:
                turns.append(as_turn(step))
        return turns

    def _enter(self, row: Record) -> bool:
        """Make `row` the record being read, unless it repeats an earlier one."""
        self._id = self._origin = string(row.get("uuid"))
        self._count = 0
        if not self._id:
            return True
        if self._id in self._parents:
            return False
        self._parents[self._id] = string(row.get("parentUuid") or row.get("logicalParentUuid"))
        self._anchor = self._id
        if fork := record(row.get("forkedFrom")):
            parent, original = string(fork.get("sessionId")), string(fork.get("messageUuid"))
            if parent not in self.forked_from:
                self.forked_from[parent] = _first_ids(self._path, parent, _FORK_DEPTH)
            self._origin = self.forked_from[parent].get(original, original)
        return True

    def _user(self, row: Record, message: Record) -> None:
        content = message.get("content")
        results = [block for block in records(content) if block.get("type") == "tool_result"]
        for block in results:
            self._result(row, block)
        if said.is_from_person(row) and self._say("user", said.speech(content)) and self._id and not results:
            self._prompts.append(self._id)

    def _result(self, row: Record, block: Record) -> None:
        call = self._calls.get(string(block.get("tool_use_id")))
        text = next(iter(text_parts(block.get("content"))), "")
        # A tool that succeeds may print anything, these words included.
        declined = text.startswith(said.REJECTION) and block.get("is_error") is not False
        if call:
            call.outcome = "declined" if declined else "failed" if block.get("is_error") else "ok"
        if declined:
            self._say("user", said.reason_for_rejecting(text))
        elif call is None or call.name == "AskUserQuestion":
            for question, answer in said.answers(text, row):
                self._say("assistant", question)
                self._say("user", answer)

    def _assistant(self, row: Record, message: Record) -> None:
        if message.get("model") == "<synthetic>" or row.get("isApiErrorMessage"):
            return
        content = message.get("content")
        self._say("assistant", joined(text_parts(content)))
        for block in records(content):
            if block.get("type") == "tool_use":
                turn_id, origin = self._next_ids()
                call = Call(turn_id, string(block.get("name")), target(block.get("input")), self._at, origin)
                self._calls[string(block.get("id"))] = call
                self.steps.append((self._anchor, call))

    def _say_mid_turn(self, row: Record, content: object) -> str:
        text = said.speech(content)
        if not self._id:
            # The length stands in for the words, whose hash could give a password away.
            place = string(row.get("timestamp")) or self._anchor
            self._id = self._origin = digest(ascii((row.get("type"), place, len(text))))
            if self._id in self._unnamed:
                return text
            self._unnamed.add(self._id)
        self._say("user", text)
        return text

    def _say(self, role: Role, text: str) -> bool:
        if text:
            turn_id, origin = self._next_ids()
            self.steps.append((self._anchor, Turn(turn_id, role, text, self._at, origin=origin)))
        return bool(text)

    def _next_ids(self) -> tuple[str, str | None]:
        """The id and origin of the record's next turn. Most records make only one."""
        self._count += 1
        if not self._id:
            return "", None
        suffix = f".{self._count}" if self._count > 1 else ""
        return self._id + suffix, self._origin + suffix


def _rewound(parents: dict[str, str], prompts: list[str]) -> set[str]:
    """The records under a prompt that a later one with the same parent replaced, unless the person came back to it."""
    # For each record, the number of the last prompt at or under it.
    last_under = {prompt: number for number, prompt in enumerate(prompts)}
    last_with_parent = {parents[prompt]: number for number, prompt in enumerate(prompts)}
    if len(last_with_parent) == len(prompts):
        return set()
    for child, parent in reversed(parents.items()):
        last_under[parent] = max(last_under.get(parent, -1), last_under.get(child, -1))
    answered = set(parents.values())
    rewound = set()
    for number, prompt in enumerate(prompts):
        # No parent can also mean a broken chain. It counts only as the retyping of a first prompt.
        is_sibling = parents[prompt] or (prompt in answered and last_under[prompt] == number == 0)
        if is_sibling and last_under[prompt] < last_with_parent[parents[prompt]]:
            rewound.add(prompt)
    for child, parent in parents.items():
        if parent in rewound:
            rewound.add(child)
    return rewound


def _first_ids(path: Path | None, session_id: str, depth: int) -> dict[str, str]:
    """A fork of a fork names its parent's copies. The parent's file, if it is still there, names the originals."""
    if path is None or depth == 0 or not re.fullmatch(r"[\w-]{1,100}", session_id):
        return {}
    try:
        with neighbour(path.with_name(f"{session_id}.jsonl")) as parent:
            forks = {string(row.get("uuid")): record(row["forkedFrom"]) for row in parent.log() if "forkedFrom" in row}
    except (OSError, BrainError):
        return {}
    earlier = _first_ids(path, next((string(fork.get("sessionId")) for fork in forks.values()), ""), depth - 1)
    originals = {copy: string(fork.get("messageUuid")) for copy, fork in forks.items()}
    return {copy: earlier.get(original, original) for copy, original in originals.items()}
