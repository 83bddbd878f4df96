"""What friends tell each other. One story runs over many turns, among much that only keeps the talk going."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.clauses import is_question
from brain_pipeline.dream.embedded.episode import MOST_WORDS, Episode, joined, opens_topic, same_voice
from brain_pipeline.dream.embedded.questions import is_brief_question
from brain_pipeline.dream.embedded.reference import (
    dangles,
    depends,
    is_about_listener,
    is_anchored,
    is_own,
    is_tentative,
    leans,
    points_back,
)
from brain_pipeline.dream.embedded.selection import FOREIGN, Passage, Question
from brain_pipeline.dream.embedded.themes import areas_named, theme_words
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.dream.embedded.worth import CERTAIN, POSSIBLE
from brain_pipeline.sessions.phrases import Phrases

# The `_substance` that the best statement of a turn needs, and that any other does.
_BEST_OF_TURN = 0.1
_REST_OF_TURN = 3.2
# With this much, one that fits no story well and cannot stand alone still goes with the likeliest.
_TOO_GOOD_TO_LOSE = 1.0
# What being about the speaker adds to a statement's odds, and what each sign of being unclear takes from them.
_PERSONAL = 0.2
_DOUBT = 0.25
# Past this probability of chatter, only what speakers say of themselves is kept.
_CHATTER = 0.8
# Past this probability of being dependent, a statement heads no story.
_DEPENDENT = 0.35
# The `_headline` at which a statement begins a story, and at which it may when no story can take it in.
_HEADLINE = 2.4
_MINOR_HEADLINE = 1.7
# The likeness at which a statement is on a story's topic, and at which one that could head a story joins it instead.
_SAME_TOPIC = 0.15
_SAME_STORY = 0.42
# The likeness that a shared word adds, and the further likeness asked of a statement on another area of life.
_PER_SHARED_WORD = 0.045
_APART = 0.08
# How many statements away a story can be taken up, and for how many turns it is still being told.
_REACH = 20
_STILL_TOLD = 4
_ON_ADVICE = re.compile(r"I (?:\w+ ){1,2}your ")


@dataclass(frozen=True)
class _Remark:
    # A statement, after the sentence to which it points where that was not kept for its own sake.
    parts: tuple[Passage, ...]
    # The place of its turn in the session.
    place: int
    question: Question | None

    @cached_property
    def passage(self) -> Passage:
        return reduce(joined, self.parts)

    def quoted(self, answers: Question | None = None) -> list[Passage]:
        """Each part is quoted by itself, since words may have been cut from between them."""
        first = replace(self.parts[0], label=self.passage.label, vector=self.passage.vector, answers=answers)
        return [first, *self.parts[1:]]


def stories(turns: Sequence[tuple[list[Passage], Question | None]], favoured: Phrases) -> list[Episode]:
    """Each piece of news heads a story. Whatever else is worth keeping then joins one, or stands alone if it can."""
    remarks = [
        _Remark(parts, place, None if at else question)
        for place, (passages, question) in enumerate(turns)
        for at, parts in enumerate(_telling(passages, favoured))
    ]
    # The story that each remark is in.
    told: list[Episode | None] = [None] * len(remarks)
    for at, remark in enumerate(remarks):
        passage = remark.passage
        if _headline(passage) >= _HEADLINE or favoured.found_in(passage.text):
            story = None if opens_topic(passage) else _closest(passage, told[max(0, at - _REACH) : at], _SAME_STORY)
            told[at] = _added(story, remark) if story else Episode(remark.quoted())
    for at, remark in enumerate(remarks):
        if not told[at]:
            before = slice(max(0, at - _REACH), at)
            story = _continued(remark, remarks[before], told[before])
            told[at] = _added(story, remark) if story else _placed(remark, told[before.start : at + _REACH])
    places = {turn: place for place, turn in enumerate(dict.fromkeys(each.passage.turn.id for each in remarks))}
    found = list(dict.fromkeys(filter(None, told)))
    for story in found:
        story.passages[1:] = sorted(story.passages[1:], key=lambda each: (places[each.turn.id], each.start))
    return found


def _telling(passages: list[Passage], favoured: Phrases) -> Iterator[tuple[Passage, ...]]:
    """The statements of a turn that are worth keeping, each with the sentence to which it points."""
    own = [each for each in passages if _is_of_speaker(each)]
    best = max(own, key=_substance, default=None)
    passed = None
    for passage in own:
        least = _BEST_OF_TURN if passage is best else _REST_OF_TURN
        if _substance(passage) >= least or _headline(passage) >= _HEADLINE or favoured.found_in(passage.text):
            is_needed = passed and points_back(passage.text) and passage.sentence - passed.sentence <= 1
            yield (passed, passage) if passed and is_needed else (passage,)
            passed = None
        else:
            passed = passage if specifics(passage.text) and passage.footing.chatter < 0.9 else None


def _is_of_speaker(passage: Passage) -> bool:
    # "I took your advice and joined a gym" is not about the listener.
    is_news = passage.footing.chatter < 0.2 and passage.worth > CERTAIN and bool(_ON_ADVICE.match(passage.text))
    return is_news or not (is_about_listener(passage.text) or passage.label == "instruction")


def _detail(text: str) -> int:
    return min(len(specifics(text)), 4) + is_anchored(text) + bool(theme_words(text))


def _substance(passage: Passage) -> float:
    """How much it tells of the speaker, whether or not it can be understood alone."""
    if passage.label == FOREIGN or says_who(passage.text):
        return _REST_OF_TURN * bool(passage.worth)
    if passage.footing.chatter > _CHATTER and not is_own(passage.text):
        return 0.0
    is_personal = is_own(passage.text) or points_back(passage.text)
    return (passage.worth + 1 - passage.footing.chatter + _PERSONAL * is_personal) / 2 * _detail(passage.text)


def _headline(passage: Passage) -> float:
    """How well it would head a claim, by being sure, particular and clear alone."""
    text = passage.text
    if passage.label == FOREIGN or says_who(text):
        return _HEADLINE
    if depends(text) or passage.footing.dependent > _DEPENDENT:
        return 0.0
    doubts = dangles(text) + 2 * (not is_own(text)) + is_tentative(text) + (leans(text) and not is_anchored(text))
    sureness = max(0.0, min(passage.footing.alone, passage.worth + _PERSONAL) - _DOUBT * doubts)
    return sureness**2 * (_detail(text) + 2)


def _placed(remark: _Remark, near: list[Episode | None]) -> Episode | None:
    passage = remark.passage
    if story := _closest(passage, near, _SAME_TOPIC * (1 + _could_stand(passage))):
        return _added(story, remark)
    if minor := _minor_story(remark):
        return minor
    story = _closest(passage, near, 0.0) if _substance(passage) >= _TOO_GOOD_TO_LOSE else None
    return _added(story, remark) if story else None


def _could_stand(passage: Passage) -> bool:
    return _headline(passage) >= _MINOR_HEADLINE and not leans(passage.text)


def _minor_story(remark: _Remark) -> Episode | None:
    """Small news stands if it is clear, and an answer if its question makes it so."""
    passage, question = remark.passage, remark.question
    if _headline(passage) >= _MINOR_HEADLINE:
        return Episode(remark.quoted())
    is_answer = passage.footing.chatter < 0.5 and passage.worth >= POSSIBLE and passage.sentence <= 2
    if (
        question
        and is_question(question.text)
        and is_answer
        and (theme_words(f"{question.text} {passage.text}") or is_anchored(passage.text))
    ):
        return Episode(remark.quoted(question))
    return None


def _continued(remark: _Remark, before: list[_Remark], told: list[Episode | None]) -> Episode | None:
    """The story that the speaker was telling just now, if this goes on with it."""
    passage = remark.passage
    is_dependent = depends(passage.text) or passage.footing.dependent > 0.5
    for earlier, story in zip(reversed(before), reversed(told), strict=True):
        if story and same_voice(earlier.passage, passage):
            age = (remark.place - earlier.place) / _STILL_TOLD
            least = _SAME_TOPIC * (age + _could_stand(passage) - is_dependent)
            return _closest(passage, [story], least) if age <= 1 else None
    return None


def _closest(passage: Passage, told: list[Episode | None], least: float) -> Episode | None:
    """The speaker's story that is most like a statement, if it has room and is not of another area of life."""
    areas, room = areas_named(passage.text), MOST_WORDS - len(passage.text.split())
    likeness = {
        story: _likeness(story, passage)
        for story in dict.fromkeys(told)
        if story and same_voice(story.lead, passage) and len(story.text.split()) <= room
    }
    for story in sorted(likeness, key=likeness.__getitem__, reverse=True):
        is_apart = areas and (named := areas_named(story.text)) and not areas & named
        if likeness[story] >= least + _APART * bool(is_apart):
            return story
    return None


def _likeness(story: Episode, passage: Passage) -> float:
    shared = _PER_SHARED_WORD * min(3, len(specifics(story.text) & specifics(passage.text)))
    vector = story.vector
    return shared * 4 if vector is None or passage.vector is None else float(vector @ passage.vector) + shared


def _added(story: Episode, remark: _Remark) -> Episode:
    passage, question = remark.passage, remark.question
    if specifics(passage.text) - specifics(story.text):
        is_answer = question and is_brief_question(question.text) and depends(passage.text) and passage.sentence <= 1
        story.passages += remark.quoted(question if is_answer else None)
    return story
