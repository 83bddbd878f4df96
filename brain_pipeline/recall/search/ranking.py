"""From signals to an order: a weighted sum, with each superseded turn put under the one that replaced it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from brain_pipeline.recall.search.corpus import Mask, Scores
from brain_pipeline.recall.search.query import Query
from brain_pipeline.recall.search.segment import Numbers
from brain_pipeline.recall.search.signals import Candidates, Signals
from brain_pipeline.recall.search.view import View

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# Under "hybrid" and "keywords", the weight of each signal with the embedding model and without it.
Weights = Mapping[str, Mapping[str, float]]


@cache
def fitted_weights() -> Weights:
    weights: Weights = orjson.loads(WEIGHTS_FILE.read_bytes())
    return weights


def rank(candidates: Candidates, weights: Weights, days: NDArray[np.int32], count: int) -> list[int]:
    """The candidates' rows, best first: those with the query's exact words, then by score, then the later."""
    if not len(candidates.rows):
        return []

    def order(signals: Signals) -> Numbers:
        return np.lexsort((-days, -_score(signals, candidates.embedded, weights), ~candidates.exact))

    ranked = order(candidates.signals)
    # Repeating an earlier turn can cost a turn its place among the hits. It must not decide the order of the hits,
    # or an old statement would come before its correction.
    fair = order(candidates.signals | {"repeats": np.zeros(len(ranked), np.float32)})
    is_hit = np.zeros(len(ranked), np.bool_)
    is_hit[ranked[:count]] = True
    rows: list[int] = candidates.rows[np.concatenate([fair[is_hit[fair]], ranked[count:]])].tolist()
    return rows


def _score(signals: Signals, embedded: Mask, weights: Weights) -> Scores:
    if embedded.all():
        return _weighted(signals, weights["hybrid"])
    by_keywords = _weighted(signals, weights["keywords"])
    if not embedded.any():
        return by_keywords
    # The two sums are on different scales, so a turn with no vector takes the place that it has by keywords.
    hybrid = _weighted(signals, weights["hybrid"])
    borrowed = np.empty_like(hybrid)
    borrowed[np.argsort(by_keywords, kind="stable")] = np.sort(hybrid) + 1e-3
    return np.where(embedded, hybrid, borrowed)


def _weighted(signals: Signals, weights: Mapping[str, float]) -> Scores:
    return np.array(list(weights.values()), np.float32) @ np.array([signals[name] for name in weights], np.float32)


def retired_claim(view: View, query: Query, row: int) -> int | None:
    """The claim in History that cites a turn, if the query is about that and not about something else in the turn."""
    claims = view.citing(row)
    if not any(claim in view.successors for claim in claims):
        return None
    nearest = max(claims, key=lambda claim: (query.page_scores[claim], claim in view.successors))
    is_about_the_rest = not query.page_scores[nearest] and any(row in each.rows for each in query.matches)
    return nearest if nearest in view.successors and not is_about_the_rest else None


def successors_first(view: View, query: Query, rows: Iterable[int], allowed: Mask) -> Iterator[int]:
    """The same order, except that what replaced a turn comes just before it, if it has not come already."""
    seen: set[int] = set()
    for row in rows:
        chain = []
        later: int | None = row
        while later is not None and later not in seen and allowed[later]:
            seen.add(later)
            chain.append(later)
            retired = retired_claim(view, query, later)
            later = None if retired is None else view.successors[retired]
        yield from reversed(chain)
