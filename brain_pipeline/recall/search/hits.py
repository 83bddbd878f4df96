"""From ranked rows to what a reader gets. All text comes from the store, so what has left it cannot be returned."""

import re
from collections.abc import Sequence

import numpy as np

from brain_pipeline.recall.search.corpus import Mask, best
from brain_pipeline.recall.search.query import Query
from brain_pipeline.recall.search.ranking import retired_claim
from brain_pipeline.recall.search.results import Hit, Neighbour, PageHit
from brain_pipeline.recall.search.terms import terms
from brain_pipeline.recall.search.view import View
from brain_pipeline.sessions.store import Store, StoredTurn
from brain_pipeline.sessions.uri import turn_uri

_EXCERPT_CHARACTERS = 480
_NEIGHBOUR_CHARACTERS = 240
_PAGES = 5
# A page is listed if it scores this much (twice that if no turn matches well), and half as much as the best.
_PAGE_SCORE = 0.6

_BREAK = re.compile(r"[\n.!?。！？]\s*(?=\w)|\n")


def read_hit(view: View, store: Store, query: Query, row: int) -> Hit | None:
    if not (stored := _stored(view, store, row)):
        return None
    turn, info = stored.turn, view.sessions[view.address(row)[0]]
    retired = retired_claim(view, query, row)
    successor = None if retired is None else view.successors[retired]
    return Hit(
        session=stored.session,
        turn=turn.id,
        date=stored.said_at and stored.said_at[:10],
        role=turn.role,
        text=turn.text,
        excerpt=_excerpt(view, query, row, turn.text),
        uri=turn_uri(stored.session, turn.id),
        speaker=turn.speaker,
        project=info.project,
        source=info.source,
        before=_neighbour(view, store, row - 1),
        after=_neighbour(view, store, row + 1),
        claims=[view.claim(claim) for claim in view.citing(row)],
        superseded=retired is not None,
        superseded_by=None if successor is None or successor == row else turn_uri(*view.address(successor)),
    )


def _stored(view: View, store: Store, row: int) -> StoredTurn | None:
    stored = store.turn(*view.address(row))
    return None if stored is None or stored.retracted else stored


def _neighbour(view: View, store: Store, row: int) -> Neighbour | None:
    # A summary's row lies between any two sessions, and is not searchable.
    if not view.searchable[row] or not (stored := _stored(view, store, row)):
        return None
    turn = stored.turn
    return Neighbour(turn.id, turn.role, turn.speaker, _cut(turn.text, 0, _NEIGHBOUR_CHARACTERS))


def _cut(text: str, start: int, length: int) -> str:
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", start, end), end - 30)
    return ("…" if start else "") + text[start:end].strip() + ("…" if end < len(text) else "")


def _excerpt(view: View, query: Query, row: int, text: str) -> str:
    """The stretch of a long turn in which the query's rarer terms lie closest together."""
    if len(text) <= _EXCERPT_CHARACTERS:
        return text
    said, _ = view.turns.runs("terms", np.array([row]))
    which, places = np.nonzero(said == np.array(query.terms, np.uint32)[:, None])
    if not len(places):
        return _cut(text, 0, _EXCERPT_CHARACTERS)
    span = max(1, _EXCERPT_CHARACTERS * len(said) // len(text) // 4)
    present = np.zeros((len(query.terms), len(said) // span + 2), np.bool_)
    present[which, places // span] = True
    stretch = int(np.argmax(query.weights @ (present[:, :-1] | present[:, 1:])))
    at = _character_of(text, int(places[places >= stretch * span].min()))
    earliest = max(0, at - _EXCERPT_CHARACTERS // 3)
    starts = [found.end() for found in _BREAK.finditer(text, earliest, at + 1)]
    start = starts[0] if starts else text.find(" ", earliest, at) + 1 or earliest
    return _cut(text, start if earliest else 0, _EXCERPT_CHARACTERS)


def _character_of(text: str, place: int) -> int:
    """About where the term at `place` is, since the index keeps no offsets."""
    start = 0
    for step in (2000, 100):
        while start < len(text):
            end = text.find(" ", start + step, start + step + 50)
            end = end if end > 0 else start + step
            if (count := len(terms(text[start:end]))) > place:
                break
            start, place = end, place - count
    return min(start + 50, len(text))


def best_pages(view: View, query: Query, hit_rows: Sequence[int], allowed: Mask | None) -> list[PageHit]:
    """Pages by their names and summary, their best claim and the hits they cite. Filters pass those citing a turn."""
    pages = view.pages
    if not pages.count:
        return []
    heads, claims = pages.starts[:-1], query.page_scores
    scores = claims[heads] + np.maximum.reduceat(claims, heads)
    if query.meaning:
        scores += 2 * np.maximum(pages.similarities(query.meaning.vector)[heads] - 0.25, 0)
    support = np.zeros_like(scores)
    for rank, row in enumerate(hit_rows[:10]):
        support[pages.owner[view.citing(row)]] += 0.8 / (rank + 1)
    scores += np.minimum(support, 1)
    listed = pages.live[heads]
    if allowed is not None:
        listed &= np.bincount(pages.owner[view.citing_claims[allowed[view.cited_turns]]], minlength=len(heads)) > 0
    listed &= scores >= max(_PAGE_SCORE if hit_rows else 2 * _PAGE_SCORE, scores[listed].max(initial=0) / 2)
    chosen = [pages.documents[number] for number in sorted(best(scores, listed, _PAGES), key=lambda n: -scores[n])]
    return [PageHit(page.id, page.details["title"], page.details["summary"]) for page in chosen]
