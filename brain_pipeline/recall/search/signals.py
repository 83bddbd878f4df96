"""The evidence that a shortlisted turn answers a query. `weights.json` says how much each signal counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.models.embeddings import unit
from brain_pipeline.recall.search.corpus import Corpus, Mask, Scores
from brain_pipeline.recall.search.query import Meaning, Query
from brain_pipeline.recall.search.rows import Kind, Trait
from brain_pipeline.recall.search.segment import Numbers
from brain_pipeline.recall.search.shortlist import Shortlist, said_then, shortlist, standard
from brain_pipeline.recall.search.terms import FIRST_KEYWORD, Terms
from brain_pipeline.recall.search.view import View

# The cosine that a word's being there stands for, even beyond the part of the turn that was embedded.
_SAME_WORD = 0.6
# A good match has this share of the keywords, or this sum of its own cosine and its tokens'.
_GOOD_COVERAGE = 0.6
_GOOD_MEANING = 0.85
# Tokens are compared this many at a time, which keeps their bits in the processor's cache.
_TOKENS_AT_ONCE = 256

Signals = dict[str, Scores]


@dataclass(frozen=True)
class Candidates:
    rows: Numbers
    signals: Signals
    # Those that have the signals of meaning as well as those of keywords.
    embedded: Mask
    # Those that hold the query word for word, or a rare identifier from it.
    exact: Mask
    has_good_match: bool


def find_candidates(view: View, query: Query, allowed: Mask, count: int) -> Candidates:
    turns = view.turns
    short = shortlist(view, query, allowed, count)
    rows = short.rows
    embedded = turns.embedded[rows] & (query.meaning is not None)
    if not len(rows):
        return Candidates(rows, {}, embedded, embedded, has_good_match=False)
    strengths = _strengths(query, short.pool)
    signals = _turn_signals(view, query, short) | _keyword_signals(turns, query, short, strengths)
    signals |= {"keywords_in_claim": short.claims[rows], "keywords_in_subject": short.subjects[rows]}
    exact = _exact(turns, query, rows, short.at(strengths, 0) > 0)
    is_good = exact.any() or signals["coverage"].max() >= _GOOD_COVERAGE or signals["said_then"].max() == 1
    if query.meaning and embedded.any():
        nearest = _nearest_tokens(turns, query.meaning, short.pool)
        nearest = np.maximum(nearest, _SAME_WORD * query.meaning.term_shares @ (strengths > 0))
        around = query.meaning.weights @ short.around(nearest)
        is_good |= (short.cosines[rows] + around).max() >= _GOOD_MEANING
        signals |= _meaning_signals(view, query.meaning, rows) | {"tokens_around": standard(around, embedded)}
        signals |= _token_signals(turns, query.meaning, short, nearest, signals["follows_question"])
    return Candidates(rows, signals, embedded, exact, bool(is_good))


def _strengths(query: Query, rows: Numbers) -> Scores:
    """BM25's value for each term in each of some rows."""
    found = np.zeros((len(query.matches), len(rows)), np.float32)
    for term, matches in enumerate(query.matches):
        if len(matches.rows):
            places = np.minimum(matches.rows.searchsorted(rows), len(matches.rows) - 1)
            found[term] = matches.strengths[places] * (matches.rows[places] == rows)
    return found


def _exact(turns: Corpus, query: Query, rows: Numbers, present: Mask) -> Mask:
    exact: Mask = present[query.rare_identifiers].sum(axis=0) > 0
    # One ordinary word is a topic, and turns that put it otherwise may be the better ones.
    if query.terms and (len(query.sequence) > 1 or query.has_identifier):
        for place in np.flatnonzero(present.all(axis=0)).tolist():
            exact[place] |= query.sequence.tobytes() in turns.runs("terms", rows[place : place + 1])[0].tobytes()
    return exact


def _turn_signals(view: View, query: Query, short: Shortlist) -> Signals:
    turns, rows = view.turns, short.rows
    own = turns.rows[rows]
    by_person = own["kind"] == Kind.PERSON
    first, last = own["events"][..., 0], own["events"][..., 1]
    happened_then = np.zeros(len(rows), np.bool_)
    for start, end in query.periods:
        happened_then |= ((first <= end) & (last >= start) & (last - first <= max(31, end - start))).any(axis=1)
    by_first_named = view.speaker[rows].astype(np.int64) == (query.speakers[0] if query.speakers else -1)

    def has(trait: Trait) -> Mask:
        return np.array(turns.traits[rows] & trait.value, np.bool_)

    signals = {
        "not_a_person": ~by_person,
        "assistant_asked_for": (own["kind"] == Kind.ASSISTANT) & query.asks_assistant,
        "speaker_named_alone": by_first_named & (len(query.speakers) == 1),
        "speaker_named_first": by_first_named & (len(query.speakers) > 1),
        "length": np.log1p(own["terms"]) * by_person,
        "first_person": has(Trait.FIRST_PERSON),
        "follows_question": short.at((turns.traits[short.pool] & Trait.ASKS.value > 0).astype(np.float32), -1),
        "opens_session": rows - turns.starts[turns.owner[rows]] < 2,
        "standing_and_advice_asked_for": has(Trait.STANDING) & query.asks_advice,
        "number_and_amount_asked_for": has(Trait.NUMBER) & query.asks_amount,
        "date_and_time_asked_for": (first[:, 0] > 0) & query.asks_when,
        "said_then": said_then(query, view.day[rows]),
        "happened_then": happened_then,
    }
    return {name: values.astype(np.float32) for name, values in signals.items()}


def _keyword_signals(turns: Corpus, query: Query, short: Shortlist, strengths: Scores) -> Signals:
    weights, rows = query.weights, short.rows
    scores = short.keywords[short.pool]
    present = short.at(strengths, 0) > 0
    unsaid = np.array([not (turns.kind[each.rows] == Kind.PERSON).any() for each in query.matches], np.bool_)
    return {
        "coverage": weights @ present,
        "words_no_person_said": (weights * unsaid) @ present,
        "word_pairs": _shared_pairs(turns, query.sequence, rows, present.sum(axis=0) > 1),
        "keywords_two_before": short.at(scores, -2),
        "keywords_after": short.at(scores, 1),
        "keywords_around": weights @ short.around(strengths),
        "keywords_in_summary": short.summaries[rows],
    }


def _shared_pairs(turns: Corpus, sequence: Terms, rows: Numbers, possible: Mask) -> Scores:
    """The share of the query's neighbouring keywords that are neighbours in each row too."""
    shares = np.zeros(len(rows), np.float32)
    if not possible.any() or not len(wanted := np.sort(_pairs(sequence[sequence >= FIRST_KEYWORD]))):
        return shares
    terms, starts = turns.runs("terms", rows[possible])
    places = np.flatnonzero(terms >= FIRST_KEYWORD)
    pairs = _pairs(terms[places])
    which = np.minimum(wanted.searchsorted(pairs), len(wanted) - 1)
    shared = np.flatnonzero(wanted[which] == pairs)
    owner, next_owner = (starts.searchsorted(places[at], "right") - 1 for at in (shared, shared + 1))
    found = np.zeros((len(starts) - 1, len(wanted)), np.float32)
    found[owner[owner == next_owner], which[shared][owner == next_owner]] = 1
    shares[possible] = found.mean(axis=1)
    return shares


def _pairs(terms: NDArray[np.unsignedinteger]) -> Numbers:
    wide = terms.astype(np.int64)
    return wide[:-1] << 32 | wide[1:]


def _meaning_signals(view: View, meaning: Meaning, rows: Numbers) -> Signals:
    turns = view.turns
    embedded = turns.embedded[rows]
    vectors = turns.vectors(rows, len(meaning.vector))
    # What all the candidates have in common cannot tell them apart.
    common = vectors.sum(axis=0) / np.count_nonzero(embedded)
    moment = view.day[rows].astype(np.int64) << 32 | rows
    by_person = turns.kind[rows] == Kind.PERSON
    earlier = (moment < moment[:, None]) & by_person & by_person[:, None]
    return {
        "meaning": standard(unit(vectors - common) @ unit(meaning.vector - common), embedded),
        "repeats": ((vectors @ vectors.T) * earlier).max(axis=1),
    }


def _token_signals(
    turns: Corpus, meaning: Meaning, short: Shortlist, nearest: Scores, follows_question: Scores
) -> Signals:
    embedded = turns.embedded[short.rows]
    tokens = meaning.weights @ nearest
    before = standard(short.at(tokens, -1), embedded)
    is_first = np.diff(turns.owner[short.pool], prepend=-1) > 0
    in_session = meaning.weights @ np.maximum.reduceat(nearest, np.flatnonzero(is_first), axis=1)
    return {
        "tokens": standard(short.at(tokens, 0), embedded),
        "tokens_before": before,
        "tokens_in_question": before * follows_question,
        "tokens_in_session": standard(short.at(in_session[np.cumsum(is_first) - 1], 0), embedded),
    }


def _nearest_tokens(turns: Corpus, meaning: Meaning, rows: Numbers) -> Scores:
    """For each token of the query and each row, about the cosine with the row's nearest token."""
    nearest = np.zeros((len(meaning.tokens), len(rows)), np.float32)
    has_tokens = turns.embedded[rows] & (turns.rows["signs"][rows] > 0)
    if has_tokens.any():
        signs, starts = turns.runs("signs", rows[has_tokens])
        width, asked = meaning.tokens.shape[1], meaning.tokens.T.copy()
        blocks = (signs[at : at + _TOKENS_AT_ONCE].view(np.uint8) for at in range(0, len(signs), _TOKENS_AT_ONCE))
        sums = np.concatenate([np.unpackbits(each, axis=1, count=width).astype(np.float32) @ asked for each in blocks])
        most = np.maximum.reduceat(sums, starts[:-1], axis=0)
        # From bits to signs, and from the signs of a bell curve's values to the values.
        nearest[:, has_tokens] = (2 * most - asked.sum(axis=0)).T * (np.pi / 2 / width) ** 0.5
    return nearest
