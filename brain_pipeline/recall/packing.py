"""Fitting what a search found into a budget: the telling sentences of many turns, each dated and with its address."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from brain_pipeline.errors import BrainError
from brain_pipeline.recall.budget import clip, tokens
from brain_pipeline.recall.search.results import Hit, SearchResult
from brain_pipeline.recall.search.searcher import NO_GOOD_MATCH
from brain_pipeline.recall.search.terms import keywords
from brain_pipeline.sessions.sentences import sentences
from brain_pipeline.settings import RecallSettings
from brain_pipeline.wiki.markup import one_line

NOTHING = "Nothing in memory matches this well."

_LINE_TOKENS = 140
_QUESTION_TOKENS = 40
# The budget at which `passage_tokens` is meant. A larger one buys both more turns and more of each.
_USUAL_BUDGET = 500
# A turn's best sentence is shown up to this length, whatever its share.
_SENTENCE_TOKENS = 60
# No line is shorter than its date and address.
_LEAST_LINE_TOKENS = 30
# Of a longer turn, only the stretch that search chose is looked at.
_WHOLE_CHARACTERS = 1500
_WORTH_SHOWING = 0.15
_FIRST_PERSON = re.compile(r"(?i)\b(?:i|me|my|we|our)\b")


@dataclass(frozen=True)
class _Sentence:
    text: str
    words: frozenset[int]
    tokens: int


def pack(need: str, found: SearchResult, settings: RecallSettings) -> str:
    """The turns' own words, so it cannot invent and needs no model. It never exceeds `settings.tokens`."""
    notes = [clip(f"Note: {note}.", settings.tokens // 4) for note in found.notes]
    room = settings.tokens - sum(tokens(note) + 1 for note in notes)
    hits = [(hit, said) for hit in found.hits if hit.role != "context" and (said := _sentences(hit))]
    asked = _rarities(need, hits)
    # Search also doubts many questions that memory answers in other words. Its note says so, and the reader decides,
    # unless the need is not about the person and has no word in common with any hit.
    is_doubted = any(note.startswith(NO_GOOD_MATCH) for note in found.notes)
    if not hits or (is_doubted and not asked and not _FIRST_PERSON.search(need)):
        return NOTHING
    lines: list[str] = []
    seen: set[str] = set()
    for hit, said in hits:
        if room < _LEAST_LINE_TOKENS:
            break
        share = settings.passage_tokens * math.sqrt(settings.tokens / _USUAL_BUDGET) / math.cbrt(len(lines) + 1)
        passage = _passage(said, _worth(said, hit, asked, settings), int(share))
        question = _question_answered(hit, said, asked, settings.question_tokens)
        is_small_talk = len(words := _words(passage)) < 2 and not question and words.isdisjoint(asked)
        if not lines:
            passage = clip(passage, max(1, room - tokens(_line(hit, "", question)) - 2))
        line = _line(hit, passage, question)
        if passage.casefold() not in seen and not (lines and is_small_talk) and tokens(line) < room:
            seen.add(passage.casefold())
            lines.append(line)
            room -= tokens(line) + 1
    return "\n".join([*lines, *notes])


def within(settings: RecallSettings, budget: int | None) -> RecallSettings:
    try:
        return settings if budget is None else replace(settings, tokens=budget)
    except ValueError as error:
        raise BrainError(str(error)) from error


def hit_line(hit: Hit) -> str:
    """A hit of a search that has no budget: its whole excerpt."""
    question = hit.before.text if hit.before and hit.before.text.endswith(("?", "？")) else ""
    return _line(hit, clip(one_line(hit.excerpt), _LINE_TOKENS), clip(one_line(question), _QUESTION_TOKENS))


def _line(hit: Hit, said: str, question: str) -> str:
    """A turn on one line, so that its text cannot pose as another: when, who, what, and its address."""
    outdated = f" [superseded{f' by {hit.superseded_by}' if hit.superseded_by else ''}]" if hit.superseded else ""
    asked = f'(to "{question}") ' if question else ""
    return f"- {hit.date or 'undated'}, {one_line(hit.speaker or hit.role)}{outdated}: {asked}{said} {hit.uri}"


def _words(text: str) -> frozenset[int]:
    return frozenset(keywords(text))


def _sentences(hit: Hit) -> Sequence[_Sentence]:
    return _split(hit.text if len(hit.text) <= _WHOLE_CHARACTERS else hit.excerpt)


@lru_cache(maxsize=4096)
def _split(text: str) -> Sequence[_Sentence]:
    return [_Sentence(each, _words(each), tokens(each)) for each in map(one_line, sentences(text))]


def _rarities(need: str, hits: Sequence[tuple[Hit, Sequence[_Sentence]]]) -> dict[int, float]:
    """The need's words, weighted by how well they tell the sentences apart. A speaker's name is mostly a greeting."""
    wanted = _words(need) - _words(" ".join({hit.speaker or "" for hit, _ in hits}))
    every = [sentence.words for hit, said in hits for sentence in [*said, *_question_before(hit)]]
    counts = Counter(word for words in every for word in words & wanted)
    rarities = {word: math.log(2 + len(every) / count) for word, count in counts.items()}
    return {word: rarity / sum(rarities.values()) for word, rarity in rarities.items()}


def _worth(said: Sequence[_Sentence], hit: Hit, asked: Mapping[int, float], settings: RecallSettings) -> list[float]:
    """A sentence counts for matching the need, for stating something, and for having been kept by the wiki."""
    kept = _words(" ".join(claim.text for claim in hit.claims))
    return [
        sum(asked.get(word, 0) for word in sentence.words)
        + settings.length_weight * min(len(sentence.words) / 10, 1)
        + 0.1 * bool(_FIRST_PERSON.search(sentence.text))
        - 0.3 * sentence.text.endswith(("?", "？"))
        + settings.claim_weight * len(sentence.words & kept) / (len(sentence.words) + 1)
        for sentence in said
    ]


def _passage(said: Sequence[_Sentence], worth: Sequence[float], share: int) -> str:
    """The best sentences that fit, in their own order, with a mark where one between them is left out."""
    first, *others = sorted(range(len(said)), key=lambda place: -worth[place])
    if said[first].tokens >= share:
        return clip(said[first].text, max(share, _SENTENCE_TOKENS))
    chosen, room = {first}, share - said[first].tokens
    for place in others:
        if said[place].tokens <= room and worth[place] > _WORTH_SHOWING:
            chosen.add(place)
            room -= said[place].tokens
    gaps = {place for place in chosen if place - 1 not in chosen} - {min(chosen)}
    return " ".join("… " * (place in gaps) + said[place].text for place in sorted(chosen))


def _question_answered(hit: Hit, said: Sequence[_Sentence], asked: Mapping[int, float], limit: int) -> str:
    """The question before a turn, where only that ties the turn to the need."""
    own = sum(asked.get(word, 0) for word in frozenset[int]().union(*(sentence.words for sentence in said)))
    for question in _question_before(hit) if limit else ():
        if sum(asked.get(word, 0) for word in question.words) > own:
            return clip(question.text, limit)
    return ""


def _question_before(hit: Hit) -> Sequence[_Sentence]:
    return _split(hit.before.text)[-1:] if hit.before and hit.before.text.endswith(("?", "？")) else []
