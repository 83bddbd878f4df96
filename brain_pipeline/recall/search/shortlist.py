"""A cheap look at every turn, to choose the few that get a close one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.recall.search.corpus import Corpus, Mask, Scores, best, keyword_scores
from brain_pipeline.recall.search.query import Query
from brain_pipeline.recall.search.rows import Kind, Trait
from brain_pipeline.recall.search.segment import Numbers
from brain_pipeline.recall.search.view import View

CANDIDATES = 112
# Beside those: the best by keywords alone, whoever said them, and for advice the nearest standing preferences.
_EXTRA_CANDIDATES = 12
# Steps from a candidate to the turns around it, and how much a match there counts towards it.
_WINDOW = {-3: 0.8, -2: 0.9, -1: 1.0, 0: 1.0, 1: 0.85, 2: 0.8}
_OWN = list(_WINDOW).index(0)


@dataclass(frozen=True)
class Shortlist:
    # The candidates, in order.
    rows: Numbers
    # The candidates and their neighbours in their sessions, in order.
    pool: Numbers
    # For each step of the window and each candidate, a place in `pool`, and whether the session has such a turn.
    places: Numbers
    inside: Mask
    # For every row of the corpus: its cosine, and the keyword score of itself, its session's summary, the best claim
    # that cites it and the best page that holds such a claim or is linked from one.
    cosines: Scores
    keywords: Scores
    summaries: Scores
    claims: Scores
    subjects: Scores

    def at(self, values: Scores, step: int) -> Scores:
        """Of values for the pool, those of the turn that is `step` from each candidate."""
        found: Scores = values[..., self.places[_OWN + step]] * self.inside[_OWN + step]
        return found

    def around(self, values: Scores) -> Scores:
        """Of a table with a column for each row of the pool, the best values in each candidate's window."""
        shares = np.array(list(_WINDOW.values()), np.float32)[:, None] * self.inside
        found: Scores = (values[:, self.places] * shares).max(axis=1)
        return found


def shortlist(view: View, query: Query, allowed: Mask, count: int) -> Shortlist:
    turns = view.turns
    keywords = keyword_scores(query.matches, len(turns))
    cosines = turns.similarities(query.meaning.vector) if query.meaning else np.zeros(len(turns), np.float32)
    summaries = keywords[turns.starts[1:] - 1][turns.owner]
    claims, subjects = _through_wiki(view, query.page_scores)
    has_meaning = view.searchable & turns.embedded & (query.meaning is not None)
    own = standard(keywords, view.searchable) + 1.5 * standard(cosines, has_meaning)
    rough = own - (turns.kind != Kind.PERSON) * np.float32(1 if query.asks_assistant else 4)
    indirect = summaries + claims + subjects
    rough += indirect
    # An answer often shares no word with the query, though the question before it does.
    rough[1:] += 0.3 * own[:-1]
    rough[2:] += 0.3 * own[:-2]
    rough[:-1] += 0.2 * own[1:]
    for speaker in query.speakers[:2]:
        rough += (view.speaker == speaker) * np.float32(4)
    matched = keywords > 0
    related = matched | has_meaning | (indirect > 0)
    related[1:] |= matched[:-1] & view.searchable[:-1] & (turns.traits[:-1] & Trait.ASKS.value > 0)
    if query.periods:
        nearness = said_then(query, view.day)
        rough += 7 * nearness
        related |= nearness == 1
    chosen = [
        best(rough, allowed & related, max(count, CANDIDATES)),
        best(keywords, allowed & matched, _EXTRA_CANDIDATES),
    ]
    chosen += [rows[allowed[rows]] for rows in (query.matches[place].rows for place in query.rare_identifiers)]
    if query.asks_advice:
        chosen.append(best(own, allowed & related & (turns.traits & Trait.STANDING.value > 0), _EXTRA_CANDIDATES))
    rows = distinct(np.concatenate(chosen))
    return Shortlist(rows, *_surroundings(turns, rows), cosines, keywords, summaries, claims, subjects)


def _through_wiki(view: View, pages: Scores) -> tuple[Scores, Scores]:
    of_subject = pages[view.pages.starts[view.pages.owner]]
    np.maximum.at(of_subject, view.linking_claims, pages[view.linked_heads])
    claims, subjects = np.zeros((2, len(view.turns)), np.float32)
    np.maximum.at(claims, view.cited_turns, pages[view.citing_claims])
    np.maximum.at(subjects, view.cited_turns, of_subject[view.citing_claims])
    return claims, subjects


def standard(values: Scores, among: Mask) -> Scores:
    """How many standard deviations above the usual each value is, and 0 for those not `among` the ones compared."""
    if not (count := np.count_nonzero(among)):
        return np.zeros_like(values)
    above = (values - (values * among).sum() / count) * among
    scaled: Scores = above / np.float32((above @ above / count) ** 0.5 + 0.02)
    return scaled


def said_then(query: Query, days: NDArray[np.int32]) -> Scores:
    """1 within a period that the query names. It fades slowly afterwards, since people tell of things later."""
    nearness = np.zeros(len(days), np.float32)
    for first, last in query.periods:
        away = np.maximum(days - last, 0) / 7 + np.maximum(first - days, 0) / 2
        nearness = np.maximum(nearness, np.exp(-np.minimum(away, 30), dtype=np.float32))
    return nearness


def distinct(rows: Numbers) -> Numbers:
    # For so few numbers this is quicker than `np.unique`, whose first call also imports `numpy.ma`.
    return np.array(sorted(set(rows.tolist())), np.int64)


def _surroundings(turns: Corpus, rows: Numbers) -> tuple[Numbers, Numbers, Mask]:
    owners = turns.owner[rows]
    near = rows + np.array(list(_WINDOW))[:, None]
    # The last row of a session is its summary.
    inside = (near >= turns.starts[owners]) & (near < turns.starts[owners + 1] - 1)
    pool = distinct(near[inside])
    return pool, pool.searchsorted(near) * inside, inside
