"""What a query asks for. It is plain text: no character in it is an operator."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.models.embeddings import Embedder, Vectors, unit
from brain_pipeline.recall.search.corpus import Matches, Scores, keyword_scores
from brain_pipeline.recall.search.rows import is_telling
from brain_pipeline.recall.search.terms import FIRST_KEYWORD, Terms, identifiers, keywords, terms
from brain_pipeline.recall.search.view import View
from brain_pipeline.sessions.dates import find_dates

# Of a longer query, such as a pasted stack trace, the rarest terms count.
_TERMS = 48
_PERIODS = 4
# An identifier that more turns have than this is a subject like any other.
_RARE_TURNS = 10

_ASKS_WHEN = re.compile(r"(?i)^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date)\b|\bhow many days\b")
_ASKS_AMOUNT = re.compile(r"(?i)\bhow (?:many|much|long|old|often)\b")
_ASKS_ASSISTANT = re.compile(
    r"(?i)\b(?:did|have|had) you\b|\byour\b|\b(?:assistant|agent)\b"
    r"|\byou(?:'ve| had| have)? (?:\w+[^e\W]ed|said|told|gave|wrote|made|found|ran|built|sent)\b"
)
_ASKS_ADVICE = re.compile(
    r"(?i)\b(?:should I|(?:how|what) (?:can|do|could|would) I|(?:help|show) me|suggest|recommend|advice|tips|ideas)\b"
)
_ASKS_PAST = re.compile(
    r"(?i)\b(?:used? to|before|previous(?:ly)?|(?:original|initial|former)(?:ly)?|earlier|at first|old|past)\b"
)


@dataclass(frozen=True)
class Meaning:
    vector: Vectors
    # A unit vector for each token that matters, and how far it belongs to each of the query's terms.
    tokens: Vectors
    term_shares: Scores
    # The tokens' importance, which adds up to 1.
    weights: Scores


@dataclass(frozen=True)
class Query:
    # Every term in order, then the ones that are looked up and what each finds.
    sequence: Terms
    terms: list[int]
    matches: list[Matches]
    # The keyword score of each row of the pages.
    page_scores: Scores
    has_identifier: bool
    # Places in `terms`.
    rare_identifiers: list[int]
    # The speakers that it names, in order.
    speakers: list[int]
    # The first and last day of each date that it names, as ordinals.
    periods: list[tuple[int, int]]
    asks_when: bool
    asks_amount: bool
    asks_assistant: bool
    asks_advice: bool
    asks_past: bool
    meaning: Meaning | None

    @cached_property
    def weights(self) -> Scores:
        rarities = np.array([each.rarity for each in self.matches], np.float32)
        shares: Scores = rarities / rarities.sum()
        return shares


def read_query(text: str, view: View) -> Query:
    corpus, speakers, embedder = view.turns, view.speakers, view.embedder
    sequence = terms(text)
    distinct = list(dict.fromkeys(sequence.tolist()))
    telling = [term for term in distinct if term >= FIRST_KEYWORD]
    # A speaker's name is in the other side's greetings, not in what they say of themselves.
    wanted = [term for term in telling if term not in speakers] or telling or distinct
    found = {term: corpus.matches(term) for term in wanted}
    kept = sorted(found, key=lambda term: len(found[term].rows) or len(corpus))[:_TERMS]
    matches = [found[term] for term in kept]
    # Pages are named after people, so for them the speakers' names count too.
    page_terms = dict.fromkeys([*kept, *(term for term in telling if term in speakers)])
    exact = set(identifiers(text))
    today = datetime.now(UTC).date()
    periods = _periods(text, today, view.newest_day or today)
    return Query(
        sequence,
        kept,
        matches,
        page_scores=keyword_scores([view.pages.matches(term) for term in page_terms], len(view.pages)),
        has_identifier=bool(exact),
        rare_identifiers=[n for n, term in enumerate(kept) if term in exact and len(matches[n].rows) <= _RARE_TURNS],
        speakers=list(dict.fromkeys(speakers[term] for term in telling if term in speakers)),
        periods=periods,
        asks_when=bool(_ASKS_WHEN.search(text)),
        asks_amount=bool(_ASKS_AMOUNT.search(text)),
        asks_assistant=bool(_ASKS_ASSISTANT.search(text)),
        asks_advice=bool(_ASKS_ADVICE.search(text)),
        asks_past=bool(_ASKS_PAST.search(text)) or any(last < today.toordinal() for _, last in periods),
        meaning=_meaning(text, kept, matches, embedder) if embedder and text.strip() else None,
    )


def _periods(text: str, today: date, newest: date) -> list[tuple[int, int]]:
    """Last week is counted from today, but a bare March is a March that the sessions cover."""
    found = find_dates(text, today)
    if found and newest != today:
        found = [when for when in found if when.relative] + [w for w in find_dates(text, newest) if not w.relative]
    return [(when.first.toordinal(), when.last.toordinal()) for when in found[:_PERIODS]]


def _meaning(text: str, wanted: list[int], matches: list[Matches], embedder: Embedder) -> Meaning:
    words = text.split()
    token_ids, vectors = embedder.tokens(" ".join(words))
    places = {term: place for place, term in enumerate(wanted)}
    shares: NDArray[np.float32] = np.zeros((len(token_ids), len(wanted)), np.float32)
    # The first token is the model's own mark for the start.
    first = 1
    for word in words:
        own = [places[term] for term in keywords(word) if term in places]
        end = first + embedder.token_count(word)
        shares[first:end, own] = 1 / max(len(own), 1)
        first = end
    weights = shares @ np.array([each.rarity for each in matches], np.float32)
    kept = (weights > 0) & [is_telling(embedder, token) for token in token_ids]
    return Meaning(unit(vectors.sum(axis=0)), unit(vectors[kept]), shares[kept], weights[kept] / weights[kept].sum())
