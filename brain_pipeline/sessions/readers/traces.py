"""A tool call as one short line: its name, its target and how it ended. Its output is never kept."""

import re
from dataclasses import dataclass

from brain_pipeline.sessions.model import Turn
from brain_pipeline.sessions.readers.fields import embedded_json, record

_TARGET_KEYS = (
    "file_path",
    "absolute_path",
    "notebook_path",
    "command",
    "cmd",
    "pattern",
    "path",
    "dir_path",
    "url",
    "query",
    "description",
    "skill",
    "name",
)
_TARGET_CHARACTERS = 160
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)


@dataclass(slots=True)
class Call:
    """A call whose outcome a later record fills in."""

    id: str
    name: str
    target: str
    at: str | None = None
    origin: str | None = None
    outcome: str = "no result"

    def turn(self) -> Turn:
        called = f"{self.name or 'tool'} {self.target}".rstrip()
        return Turn(self.id, "tool", f"{called} ({self.outcome})", self.at, origin=self.origin)


def as_turn(step: Turn | Call) -> Turn:
    return step.turn() if isinstance(step, Call) else step


def target(arguments: object) -> str:
    """What a call acted on, from its arguments: an object, the JSON text of one, or plain text."""
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = embedded_json(arguments)
    if not isinstance(arguments, str):
        named = record(arguments)
        arguments = next((named[key] for key in _TARGET_KEYS if named.get(key)), "")
    if isinstance(arguments, list):
        arguments = " ".join(word for word in arguments if isinstance(word, str))
    if not isinstance(arguments, str):
        return ""
    if "*** Begin Patch" in arguments:
        arguments = " ".join(_PATCHED_FILE.findall(arguments))
    line = arguments.lstrip()[: _TARGET_CHARACTERS + 1].partition("\n")[0]
    # Cut between words: half of a secret would get past redaction.
    return line.rstrip() if len(line) <= _TARGET_CHARACTERS else f"{line.rpartition(' ')[0]} …".lstrip()
