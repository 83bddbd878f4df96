"""A user's sessions and pages as they are at one moment, ready to be searched."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

import numpy as np

from brain_pipeline.errors import BrainError
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.recall.search.corpus import Corpus, Mask
from brain_pipeline.recall.search.results import CitingClaim
from brain_pipeline.recall.search.rows import Kind, speaker_id
from brain_pipeline.recall.search.segment import Numbers
from brain_pipeline.recall.search.terms import keywords
from brain_pipeline.sessions.store import SessionInfo
from brain_pipeline.wiki.markup import link_key
from brain_pipeline.wiki.page import page_name


@dataclass(frozen=True)
class Filters:
    since: str | None = None
    until: str | None = None
    project: str | None = None
    source: str | None = None


class View:
    def __init__(
        self, turns: Corpus, pages: Corpus, sessions: Mapping[str, SessionInfo], embedder: Embedder | None
    ) -> None:
        self.turns, self.pages, self.sessions, self.embedder = turns, pages, sessions, embedder
        self.searchable: Mask = turns.live & (turns.kind != Kind.SUMMARY)
        self.day = turns.rows["day"].copy()
        newest = int(self.day[self.searchable].max(initial=0))
        self.newest_day = date.fromordinal(newest) if newest else None
        self.speaker = turns.rows["speaker"].copy()
        current = [turns.documents[number] for number in turns.numbers.values()]
        names = sorted({name for document in current for name in document.details["speakers"]})
        # The speaker for each term that is part of a speaker's name.
        self.speakers = {term: speaker_id(name) for name in names for term in keywords(name)}
        self._places: dict[str, dict[str, int]] = {}
        self._link_claims()

    def address(self, row: int) -> tuple[str, str]:
        """The session and turn of a row."""
        number = self.turns.owner[row]
        document = self.turns.documents[number]
        return document.id, document.details["turns"][row - self.turns.starts[number]]

    def row(self, session: str, turn: str) -> int | None:
        if (number := self.turns.numbers.get(session)) is None:
            return None
        if session not in self._places:
            ids = self.turns.documents[number].details["turns"]
            self._places[session] = {each: row for row, each in enumerate(ids, int(self.turns.starts[number]))}
        return self._places[session].get(turn)

    def citing(self, row: int) -> list[int]:
        """The rows of the claims that cite a turn."""
        first, end = self.cited_turns.searchsorted([row, row + 1])
        claims: list[int] = self.citing_claims[first:end].tolist()
        return claims

    def claim(self, row: int) -> CitingClaim:
        number = self.pages.owner[row]
        page = self.pages.documents[number]
        text, superseded, *_ = page.details["claims"][row - self.pages.starts[number] - 1]
        return CitingClaim(page.id, text, superseded)

    def allowed(self, filters: Filters) -> Mask:
        """The turns that pass the filters. An undated turn passes no filter by date."""
        allowed = self.searchable
        if filters.since:
            allowed = allowed & (self.day >= _ordinal("since", filters.since))
        if filters.until:
            allowed = allowed & (self.day <= _ordinal("until", filters.until)) & (self.day > 0)
        if filters.project or filters.source:
            infos = [self.sessions.get(document.id) for document in self.turns.documents]
            projects = {info.project for info in self.sessions.values()}
            wanted = {each for each in projects if not filters.project or _is_project(each, filters.project)}
            passes = [bool(i and i.project in wanted and (filters.source or i.source) == i.source) for i in infos]
            allowed = allowed & np.array(passes, np.bool_)[self.turns.owner]
        return allowed

    def _link_claims(self) -> None:
        citations: set[tuple[int, int]] = set()
        # For the row of each claim in History, that of the turn which replaced it, where the page shows which.
        self.successors: dict[int, int | None] = {}
        heads = {link_key(page_name(path)): int(self.pages.starts[n]) for path, n in self.pages.numbers.items()}
        links: list[tuple[int, int]] = []
        for number in self.pages.numbers.values():
            claims = self.pages.documents[number].details["claims"]
            for claim, (_, retired, turns, successor, names) in enumerate(claims, int(self.pages.starts[number]) + 1):
                links += [(claim, heads[name]) for name in names if name in heads]
                citations.update((row, claim) for turn in turns if (row := self.row(*turn)) is not None)
                if retired:
                    self.successors[claim] = self.row(*successor) if successor else None
        # Pairs of rows, in the order of the turns.
        self.cited_turns, self.citing_claims = _columns(sorted(citations))
        self.linking_claims, self.linked_heads = _columns(links)


def _columns(pairs: list[tuple[int, int]]) -> Numbers:
    return np.array(pairs, np.int64).reshape(-1, 2).T.copy()


def _ordinal(name: str, day: str) -> int:
    try:
        return date.fromisoformat(day).toordinal()
    except ValueError:
        raise BrainError(f"{name} should be a day such as 2026-08-03, not {day!r}") from None


def _is_project(project: str | None, wanted: str) -> bool:
    """A project is chosen by its whole name, by its folder's name, or by a folder that holds it."""
    if not project:
        return False
    path = PurePosixPath(project)
    return wanted.casefold() in (project.casefold(), path.name.casefold()) or (
        wanted.startswith("/") and path.is_relative_to(wanted)
    )
