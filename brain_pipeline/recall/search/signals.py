"""The evidence that a turn answers a query: a cheap look at every turn, then a close one at the likeliest."""

from dataclasses import dataclass

import numpy as np

from brain_pipeline.recall.search.corpus import Corpus, Mask, Scores, best, keyword_scores
from brain_pipeline.recall.search.query import Meaning, Query
from brain_pipeline.recall.search.rows import Kind, Trait
from brain_pipeline.recall.search.segment import Numbers
from brain_pipeline.recall.search.terms import FIRST_KEYWORD, Terms
from brain_pipeline.recall.search.view import View

CANDIDATES = 64
# The best by keywords alone are looked at too, whoever said them.
_KEYWORD_CANDIDATES = 12
# The turns around a candidate, and how much a match in each counts towards it.
_WINDOW = {-2: 0.8, -1: 1.0, 0: 1.0, 1: 0.8, 2: 0.7}

Signals = dict[str, Scores]


@dataclass(frozen=True)
class Candidates:
    rows: Numbers
    signals: Signals
    # Those that have the signals of meaning as well as those of keywords.
    embedded: Mask


@dataclass(frozen=True)
class _Surroundings:
    """The candidates and their neighbours in their sessions."""

    rows: Numbers
    # For each step from the candidates, places in `rows`. One past the end stands for no turn.
    places: dict[int, Numbers]

    def at(self, values: Scores, step: int) -> Scores:
        return np.concatenate([values, np.zeros((*values.shape[:-1], 1), values.dtype)], -1)[..., self.places[step]]

    def window(self, values: Scores) -> Scores:
        padded = np.concatenate([values, np.zeros((len(values), 1), np.float32)], 1)
        found: Scores = np.maximum.reduce([padded[:, self.places[step]] * share for step, share in _WINDOW.items()])
        return found


def find_candidates(view: View, query: Query, allowed: Mask, count: int, claims: Scores) -> Candidates:
    """`claims` has the keyword score of each row of the pages."""
    turns = view.turns
    keywords = keyword_scores(query.matches, len(turns))
    cosines = turns.similarities(query.meaning.vector) if query.meaning else np.zeros(len(turns), np.float32)
    said_then = _said_then(view, query)
    rows = _shortlist(view, query, allowed, max(count, CANDIDATES), keywords, cosines, said_then)
    embedded = turns.embedded[rows] & (query.meaning is not None)
    if not len(rows):
        return Candidates(rows, {}, embedded)
    around = _surroundings(turns, rows)
    strengths = _strengths(query, around.rows)
    summaries = turns.starts[turns.owner[rows] + 1] - 1
    signals = _turn_signals(view, query, rows, around)
    signals |= _keyword_signals(turns, query, rows, around, strengths)
    signals |= _wiki_signals(view, rows, claims)
    signals |= {"said_then": said_then[rows], "keywords_in_summary": keywords[summaries]}
    if query.meaning and embedded.any():
        signals |= _meaning_signals(turns, query.meaning, around, cosines, strengths)
        signals["meaning_of_summary"] = cosines[summaries]
    return Candidates(rows, signals, embedded)


def _shortlist(
    view: View, query: Query, allowed: Mask, count: int, keywords: Scores, cosines: Scores, said_then: Scores
) -> Numbers:
    turns = view.turns
    own = _standard(keywords, view.searchable) + 1.5 * _standard(cosines, view.searchable & turns.embedded)
    own[~view.searchable] = 0
    # An answer often shares no word with the query, though the question before it does.
    rough = own + 5 * said_then - 2 * (turns.kind != Kind.PERSON) * (not query.asks_assistant)
    rough[1:] += 0.4 * own[:-1]
    rough[2:] += 0.3 * own[:-2]
    if query.speaker is not None:
        rough += 3 * (view.speaker == query.speaker)
    matched = keywords > 0
    related = matched | (said_then > 0.5) | (turns.embedded & (query.meaning is not None))
    related[1:] |= matched[:-1] & view.searchable[:-1]
    return np.union1d(best(rough, allowed & related, count), best(keywords, allowed & matched, _KEYWORD_CANDIDATES))


def _standard(values: Scores, among: Mask) -> Scores:
    """How far above the usual each value is, and 0 for those that are not `among` the ones compared."""
    sample = values[among]
    if not len(sample):
        return np.zeros_like(values)
    standard: Scores = (values - sample.mean()) / (sample.std() + 0.02) * among
    return standard


def _said_then(view: View, query: Query) -> Scores:
    """1 within a period that the query names. It fades slowly afterwards, since people tell of things later."""
    nearness = np.zeros(len(view.day), np.float32)
    for first, last in query.periods[:4]:
        away = np.maximum(view.day - last, 0) / 7 + np.maximum(first - view.day, 0) / 2
        nearness = np.maximum(nearness, np.exp(-np.minimum(away, 30), dtype=np.float32))
    return nearness


def _surroundings(turns: Corpus, rows: Numbers) -> _Surroundings:
    owners = turns.owner[rows]
    near = rows + np.array(list(_WINDOW))[:, None]
    # The last row of a session is its summary.
    inside = (near >= turns.starts[owners]) & (near < turns.starts[owners + 1] - 1)
    pool = np.unique(near[inside])
    return _Surroundings(pool, dict(zip(_WINDOW, np.where(inside, pool.searchsorted(near), len(pool)), strict=True)))


def _strengths(query: Query, rows: Numbers) -> Scores:
    """BM25's value for each term in each of some rows."""
    found = np.zeros((len(query.matches), len(rows)), np.float32)
    for term, matches in enumerate(query.matches):
        if len(matches.rows):
            places = np.minimum(matches.rows.searchsorted(rows), len(matches.rows) - 1)
            found[term] = matches.strengths[places] * (matches.rows[places] == rows)
    return found


def _turn_signals(view: View, query: Query, rows: Numbers, around: _Surroundings) -> Signals:
    turns = view.turns
    own = turns.rows[rows]
    traits, by_person = own["traits"], own["kind"] == Kind.PERSON
    first, last = own["events"][..., 0], own["events"][..., 1]
    happened_then = np.zeros(len(rows), np.bool_)
    for start, end in query.periods[:4]:
        happened_then |= ((first <= end) & (last >= start) & (last - first <= max(31, end - start))).any(axis=1)
    signals = {
        "not_a_person": ~by_person,
        "assistant_asked_for": (own["kind"] == Kind.ASSISTANT) & query.asks_assistant,
        "speaker_named": own["speaker"] == (-1 if query.speaker is None else query.speaker),
        "length": np.log1p(own["terms"]) * by_person,
        "first_person": traits & Trait.FIRST_PERSON.value > 0,
        "ends_asking": traits & Trait.ENDS_ASKING.value > 0,
        "standing_rule": traits & Trait.STANDING.value > 0,
        "follows_question": around.at(turns.rows["traits"][around.rows] & Trait.ASKS.value > 0, -1),
        "opens_session": rows - turns.starts[turns.owner[rows]] < 2,
        "happened_then": happened_then,
        "date_asked_for": (first[:, 0] > 0) & query.asks_when,
        "amount_asked_for": (traits & Trait.NUMBER.value > 0) & query.asks_amount,
    }
    return {name: values.astype(np.float32) for name, values in signals.items()}


def _keyword_signals(turns: Corpus, query: Query, rows: Numbers, around: _Surroundings, strengths: Scores) -> Signals:
    weights = query.weights
    scores = weights @ strengths
    coverage = weights @ (around.at(strengths, 0) > 0)
    return {
        "keywords": around.at(scores, 0),
        "keywords_before": around.at(scores, -1),
        "keywords_two_before": around.at(scores, -2),
        "keywords_after": around.at(scores, 1),
        "keywords_two_after": around.at(scores, 2),
        "keywords_around": weights @ around.window(strengths),
        "coverage": coverage,
        "all_keywords": (coverage > 0.999).astype(np.float32),
        "word_pairs": _shared_pairs(turns, query.sequence, rows),
    }


def _shared_pairs(turns: Corpus, sequence: Terms, rows: Numbers) -> Scores:
    """The share of the query's neighbouring keywords that are neighbours in each row too."""
    asked = sequence[sequence >= FIRST_KEYWORD].astype(np.uint64)
    wanted = np.unique(asked[:-1] << 32 | asked[1:])
    if not len(wanted):
        return np.zeros(len(rows), np.float32)
    terms, starts = turns.runs("terms", rows)
    places = np.flatnonzero(terms >= FIRST_KEYWORD)
    said = terms[places].astype(np.uint64)
    pairs = said[:-1] << 32 | said[1:]
    which = np.minimum(wanted.searchsorted(pairs), len(wanted) - 1)
    shared = np.flatnonzero(wanted[which] == pairs)
    owner, next_owner = (starts.searchsorted(places[at], "right") - 1 for at in (shared, shared + 1))
    found = np.zeros((len(rows), len(wanted)), np.float32)
    found[owner[owner == next_owner], which[shared][owner == next_owner]] = 1
    shares: Scores = found.mean(axis=1)
    return shares


def _wiki_signals(view: View, rows: Numbers, claims: Scores) -> Signals:
    firsts, ends = view.cited_turns.searchsorted(rows), view.cited_turns.searchsorted(rows, "right")
    cited = ends > firsts
    claim, subject = np.zeros((2, len(rows)), np.float32)
    for place in np.flatnonzero(cited).tolist():
        citing = view.citing_claims[firsts[place] : ends[place]]
        claim[place] = claims[citing].max()
        subject[place] = claims[view.pages.starts[view.pages.owner[citing]]].max()
    return {"cited": cited.astype(np.float32), "keywords_in_claim": claim, "keywords_in_subject": subject}


def _meaning_signals(
    turns: Corpus, meaning: Meaning, around: _Surroundings, cosines: Scores, strengths: Scores
) -> Signals:
    embedded = turns.embedded[around.rows]
    vectors = np.zeros((len(around.rows) + 1, len(meaning.vector)), np.float32)
    vectors[:-1][embedded] = turns.vectors(around.rows[embedded])
    # A word that is there counts even where it lies beyond the part of the turn that was embedded.
    nearest = np.maximum(_nearest_tokens(turns, meaning, around.rows), 0.6 * meaning.term_shares @ (strengths > 0))
    tokens = meaning.weights @ nearest
    follows_question = around.at(turns.rows["traits"][around.rows] & Trait.ASKS.value > 0, -1)
    owners = turns.owner[around.rows]
    is_first = np.diff(owners, prepend=-1) > 0
    in_session = np.maximum.reduceat(nearest, np.flatnonzero(is_first), axis=1)[:, np.cumsum(is_first) - 1]
    return {
        "meaning": around.at(cosines[around.rows], 0),
        "meaning_before": around.at(cosines[around.rows], -1),
        "meaning_two_before": around.at(cosines[around.rows], -2),
        "tokens": around.at(tokens, 0),
        "tokens_before": around.at(tokens, -1),
        "tokens_in_question": around.at(tokens, -1) * follows_question,
        "tokens_around": meaning.weights @ around.window(nearest),
        "tokens_in_session": around.at(meaning.weights @ in_session, 0),
        "echoes": (vectors[around.places[0]] * vectors[around.places[-1]]).sum(axis=1),
    }


def _nearest_tokens(turns: Corpus, meaning: Meaning, rows: Numbers) -> Scores:
    """For each token of the query and each row, about the cosine with the row's nearest token."""
    nearest = np.zeros((len(meaning.tokens), len(rows)), np.float32)
    has_tokens = turns.embedded[rows] & (turns.rows["signs"][rows] > 0)
    if has_tokens.any():
        signs, starts = turns.runs("signs", rows[has_tokens])
        width = meaning.tokens.shape[1]
        bits = np.unpackbits(signs.view(np.uint8), axis=1, count=width).astype(np.float32)
        most = np.maximum.reduceat(bits @ meaning.tokens.T, starts[:-1], axis=0)
        # From bits to signs, and from the signs of a bell curve's values to the values.
        nearest[:, has_tokens] = (2 * most - meaning.tokens.sum(axis=1)).T * (np.pi / 2 / width) ** 0.5
    return nearest
