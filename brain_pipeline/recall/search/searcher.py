"""Searching one user's memory. A `Searcher` may live as long as its process, and be shared by its threads."""

import threading
from itertools import islice

import numpy as np
from threadpoolctl import ThreadpoolController

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.recall.search.corpus import Mask
from brain_pipeline.recall.search.follower import Follower
from brain_pipeline.recall.search.hits import best_pages, read_hit
from brain_pipeline.recall.search.query import Query, read_query
from brain_pipeline.recall.search.ranking import fitted_weights, rank, successors_first
from brain_pipeline.recall.search.results import SearchResult
from brain_pipeline.recall.search.rows import Kind
from brain_pipeline.recall.search.signals import Candidates, find_candidates
from brain_pipeline.recall.search.view import Filters, View

MAX_HITS = 1_000
QUERY_CHARACTERS = 4_000

NO_GOOD_MATCH = "no good match"

_BLAS = ThreadpoolController().select(user_api="blas")


class Searcher:
    def __init__(self, user: User) -> None:
        self._follower = Follower(user)
        self._lock = threading.Lock()

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        since: str | None = None,
        until: str | None = None,
        project: str | None = None,
        source: str | None = None,
    ) -> SearchResult:
        """The pages and the `k` turns that best match `query`. `since` and `until` are days, both included."""
        if not 1 <= k <= MAX_HITS:
            raise BrainError(f"k should be from 1 to {MAX_HITS}, not {k}")
        # The products are so small that BLAS would spend longer waking and spinning its threads than multiplying.
        with self._lock, _BLAS.limit(limits=1):
            view = self._follower.view()
            allowed = view.allowed(Filters(since, until, project, source))
            asked, candidates = look(view, query, allowed, k)
            ranked = rank(candidates, fitted_weights(), view.day[candidates.rows], k)
            ordered = ranked if asked.asks_past else successors_first(view, asked, ranked, allowed)
            read = ((row, hit) for row in ordered if (hit := read_hit(view, self._follower.store, asked, row)))
            hits = dict(islice(read, k))
            is_good = candidates.has_good_match
            is_filtered = allowed is not view.searchable
            pages = best_pages(view, asked, list(hits) if is_good else [], allowed if is_filtered else None)
            notes = self._notes(view, query)
        if is_filtered and not allowed.any():
            notes.append(f"{NO_GOOD_MATCH}: no turn passes the filters")
        elif not is_good:
            notes.append(f"{NO_GOOD_MATCH}: these turns are only the nearest" if hits else NO_GOOD_MATCH)
        return SearchResult(pages, list(hits.values()), notes)

    def _notes(self, view: View, query: str) -> list[str]:
        turns, notes = view.turns, []
        if view.embedder is None and turns.count:
            notes.append(f"keywords only, because {self._follower.without_model}")
        elif waiting := np.count_nonzero(view.searchable & ~turns.embedded & (turns.kind != Kind.MACHINE)):
            notes.append(f"keywords only for {waiting:,} of the turns, because `brain dream` has yet to embed them")
        if len(query) > QUERY_CHARACTERS:
            notes.append(f"only the first {QUERY_CHARACTERS:,} characters of the query were used")
        return notes


def look(view: View, text: str, allowed: Mask, count: int) -> tuple[Query, Candidates]:
    """The query as it is understood, and the turns that may answer it."""
    # A byte that the terminal could not decode arrives as half a character, which nothing else accepts.
    text = text[:QUERY_CHARACTERS].encode(errors="replace").decode()
    query = read_query(text, view)
    return query, find_candidates(view, query, allowed, count)
