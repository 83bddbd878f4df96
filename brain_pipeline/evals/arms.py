"""The matched arms. They share the account, the packing and the agent, and differ in what they can look at."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest

from brain_pipeline.evals.credit import Place
from brain_pipeline.home import User
from brain_pipeline.models.loop import Tool
from brain_pipeline.recall.ask import index_of
from brain_pipeline.recall.search.follower import Follower
from brain_pipeline.recall.search.results import Hit, SearchResult
from brain_pipeline.recall.search.searcher import Searcher
from brain_pipeline.recall.search.terms import FIRST_KEYWORD, keywords, terms
from brain_pipeline.recall.search.view import View
from brain_pipeline.recall.tools import evidence_line, found_lines, reading_tools
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import turn_uri
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.published import Published

WIKI, NO_WIKI, KEYWORD, FULL = ARMS = ("wiki", "no-wiki", "keyword", "full")

Search = Callable[[str, int], SearchResult]

# BM25's usual constants.
_SATURATION, _LENGTH_EFFECT = 1.2, 0.75
_MOST_NOTES = 40


class _WithoutPages(Follower):
    def _build(self, published: Published) -> View:
        published.blobs = {}
        return super()._build(published)


class _SearcherWithoutPages(Searcher):
    """The same index, signals and weights, as they are before any page is published."""

    def __init__(self, user: User) -> None:
        super().__init__(user)
        self._follower = _WithoutPages(user)


@dataclass(frozen=True)
class Memory:
    """One user's memory as each arm meets it."""

    user: User

    @cached_property
    def turns(self) -> dict[Place, Hit]:
        with Store(self.user) as store:
            return {(each.id, turn.id): _as_hit(each, turn) for each in store.sessions() for turn in each.turns}

    @cached_property
    def searches(self) -> dict[str, Search]:
        """`wiki` is the search of `brain recall`."""
        return {WIKI: Searcher(self.user).search, NO_WIKI: _SearcherWithoutPages(self.user).search, KEYWORD: self._bm25}

    @cached_property
    def everything(self) -> str:
        said = (hit for hit in self.turns.values() if hit.role != "context")
        return "\n".join(evidence_line(hit.uri, hit.date, hit.role, hit.speaker, hit.text) for hit in said)

    def index(self, arm: str) -> str:
        return index_of(self._wiki) if arm == WIKI else ""

    def tools(self, arm: str, store: Store) -> Mapping[str, Tool]:
        """`wiki` has those of `brain ask`."""
        if arm == FULL:
            return {}
        tools = reading_tools(store, self._wiki if arm == WIKI else Draft({}))
        tools["search"] = lambda query: found_lines(self.searches[arm](query, 10))
        return tools | ({"grep": self._grep_notes} if arm == NO_WIKI else {})

    @cached_property
    def _wiki(self) -> Draft:
        return Draft(Published(self.user).read())

    def _grep_notes(self, words: str) -> str:
        wanted = [Phrases([word]).found_in for word in words.split()]
        notes = (file.read_text(encoding="utf-8") for file in sorted(self.user.notes.glob("*/*.md")))
        found = [line for text in notes for line in text.splitlines() if all(is_in(line) for is_in in wanted)]
        return "\n".join(found[:_MOST_NOTES])

    @cached_property
    def _postings(self) -> Mapping[int, Mapping[Place, float]]:
        counts = {place: Counter(terms(hit.text).tolist()) for place, hit in self.turns.items()}
        usual = sum(each.total() for each in counts.values()) / max(len(counts), 1) or 1
        postings: dict[int, dict[Place, float]] = defaultdict(dict)
        for place, said in counts.items():
            damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * said.total() / usual)
            for term, count in said.items():
                if term >= FIRST_KEYWORD:
                    postings[term][place] = count * (_SATURATION + 1) / (count + damping)
        return postings

    def _bm25(self, query: str, k: int) -> SearchResult:
        scores: dict[Place, float] = defaultdict(float)
        for term in keywords(query):
            holding = self._postings.get(term, {})
            rarity = math.log((len(self.turns) + 1) / (len(holding) + 0.5))
            for place, strength in holding.items():
                scores[place] += rarity * strength
        best = (self.turns[place] for place in nlargest(k, scores, key=scores.__getitem__))
        return SearchResult([], [replace(hit, excerpt=_around_matches(hit.text, query)) for hit in best], [])


def _as_hit(session: Session, turn: Turn) -> Hit:
    said_at = session.said_at(turn)
    return Hit(
        session=session.id,
        turn=turn.id,
        date=said_at and said_at[:10],
        role=turn.role,
        text=turn.text,
        excerpt=turn.text,
        uri=turn_uri(session.id, turn.id),
        speaker=turn.speaker,
        project=session.project,
        source=session.source,
        before=None,
        after=None,
        claims=[],
        superseded=False,
        superseded_by=None,
    )


def _around_matches(text: str, query: str, length: int = 480) -> str:
    """The stretch with most of the query's words, as long as the excerpt of Brain's own search."""
    wanted = set(keywords(query))
    stretches = (text[start : start + length] for start in range(0, max(1, len(text) - length // 2), length // 2))
    return max(stretches, key=lambda stretch: len(wanted.intersection(keywords(stretch))))
