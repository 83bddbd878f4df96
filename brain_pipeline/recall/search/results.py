"""What a search returns. `dataclasses.asdict` of it is the JSON of `brain search --json`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PageHit:
    path: str
    title: str
    summary: str


@dataclass(frozen=True)
class CitingClaim:
    # The path of the page that holds it.
    page: str
    text: str
    superseded: bool


@dataclass(frozen=True)
class Neighbour:
    """The turn before or after a hit, cut short."""

    turn: str
    role: str
    speaker: str | None
    text: str


@dataclass(frozen=True)
class Hit:
    session: str
    turn: str
    # The day it was said, as YYYY-MM-DD.
    date: str | None
    role: str
    # The whole turn, which may be long.
    text: str
    # The few lines of it that match best.
    excerpt: str
    uri: str
    speaker: str | None
    project: str | None
    source: str
    before: Neighbour | None
    after: Neighbour | None
    claims: list[CitingClaim]
    # What the query matched in this turn has moved to a page's History.
    superseded: bool
    # The address of the turn that replaced it, where the page shows which.
    superseded_by: str | None


@dataclass(frozen=True)
class SearchResult:
    pages: list[PageHit]
    hits: list[Hit]
    # What a reader should know before relying on the hits, such as that none is a good match.
    notes: list[str]
