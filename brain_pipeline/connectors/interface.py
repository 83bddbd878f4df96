"""What a connector is asked, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from brain_pipeline.connectors.allowed import Entry
from brain_pipeline.files import digest
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.uri import RECORD, record_uri

# The label of every event.
EVENT = "Calendar"


@dataclass(frozen=True)
class Query:
    # A calendar lists what happens on and between these days, and at most `repeats` occurrences of each series.
    since: date
    until: date
    repeats: int = 1000
    # For an MCP server.
    tool: str | None = None
    arguments: Mapping[str, object] = field(default_factory=dict)


def identity_id(identity: str) -> str:
    return digest(identity)[:10]


@dataclass(frozen=True)
class Record:
    """An occurrence of an event, a passage of a document, or a tool's result. It is redacted, and never speech."""

    connector: str
    # What stays the same when the record is edited or repeats. `forget` keeps out all records of one identity.
    identity: str
    # What stands where a turn has its speaker, such as "Calendar" or "Document plans/roof.md".
    label: str
    text: str
    written_at: str | None = None
    # An event's start: by its own clock, since it must fall on the day that the calendar shows.
    starts_at: str | None = None
    repeats: bool = False

    @cached_property
    def uri(self) -> str:
        """It follows the words alone, so touching a file or exporting a calendar again changes nothing."""
        return record_uri(self.connector, identity_id(self.identity), digest(self.label, self.text)[:8])

    @property
    def date(self) -> str | None:
        at = self.written_at or self.starts_at
        return at and at[:10]

    def snapshot(self) -> Session:
        """The record as the store holds it, where citations, `forget` and backups treat it as they do any turn."""
        turn = Turn(RECORD, "record", self.text, self.written_at, self.label)
        return Session(self.uri, (turn,), self.starts_at, source=self.connector)


@dataclass
class Reading:
    records: list[Record] = field(default_factory=list)
    # Why a part could not be read, by the identity or label of its records. They are not thereby gone.
    unread: dict[str, str] = field(default_factory=dict)


# It raises `BrainError` or `OSError` if nothing can be read.
Connector = Callable[[Entry, Query], Reading]
