"""Sessions and turns, as every other module sees them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

# `user` is a person's own words. `edit` is a line that the owner wrote into the wiki: evidence, but not speech.
# Nor is `record`, the snapshot of what a connector held.
Role = Literal["user", "assistant", "tool", "context", "edit", "record"]

# Opens the id of a session that is named by its content.
CONTENT_ID_PREFIX = "chat-"


def timestamp(moment: datetime) -> str:
    """The one spelling of a time: UTC to the second, so that strings sort as times do. No zone means UTC."""
    in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return in_utc.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def now() -> str:
    return timestamp(datetime.now(UTC))


@dataclass(frozen=True, slots=True)
class Turn:
    # Empty when the source gives none: the store then derives it from the predecessor, role and text.
    id: str
    role: Role
    text: str
    at: str | None = None
    speaker: str | None = None
    # Set where a source copies turns between sessions, as forks and resumes do. Turns with one origin count once.
    origin: str | None = None


@dataclass(frozen=True, slots=True)
class Session:
    # Empty when the source gives none: the store then derives it from the content.
    id: str
    # The live branch only, in order. A stored turn that a newer copy lacks is retracted.
    turns: tuple[Turn, ...]
    started_at: str | None = None
    # The last activity of any kind, a rewind included. It decides which of two copies is newer.
    updated_at: str | None = None
    title: str | None = None
    source: str = "native"
    # The working directory of a coding session, or the name of a project.
    project: str | None = None
    # The source says that this session was forked from another, which therefore owns the turns they share.
    forked: bool = False

    def said_at(self, turn: Turn) -> str | None:
        return turn.at or self.started_at
