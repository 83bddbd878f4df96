"""What a reader is: a module, or any object, with `recognises` and `read`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

from brain_pipeline.sessions.model import Session, Turn

if TYPE_CHECKING:
    from brain_pipeline.sessions.readers.source import Source

# A JSON object: a line of JSON Lines, an element of an array, or a whole file.
Record = dict[str, Any]


@dataclass(frozen=True)
class Skipped:
    """A valid session that is not to be stored."""

    # A fixed phrase for the closing report, never the user's text.
    reason: str
    # A copy without turns, when what an earlier copy of the session said no longer stands.
    retracts: Session | None = None


@dataclass(frozen=True)
class Refused:
    """A record that cannot be read. The import fails, and goes on with the next."""

    line: int | None
    cause: str


Item = Session | Skipped | Refused


class Reader(Protocol):
    def recognises(self, record: Record) -> bool:
        """Whether a record from the start of a file has this format's structure."""
        ...

    def read(self, source: "Source") -> Iterator[Item]:
        """The file's sessions, each with only its live branch. Redaction and limits come afterwards."""
        ...


def if_spoken(session: Session, turns: Sequence[Turn], *, rewound: bool = False) -> Session | Skipped:
    """`session` with `turns`, provided that a person said something in it."""
    if any(turn.role == "user" for turn in turns):
        return replace(session, turns=tuple(turns))
    return Skipped("no speech", replace(session, turns=()) if rewound and session.id and session.updated_at else None)
