"""What a statement that cannot stand alone must be quoted with."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import takewhile
from operator import itemgetter

from brain_pipeline.dream.embedded.antecedents import lacks_person, person_meant
from brain_pipeline.dream.embedded.clauses import caption, is_question
from brain_pipeline.dream.embedded.reference import dangles, is_elliptical, is_fragment, points_back
from brain_pipeline.dream.embedded.selection import FOREIGN, Passage
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.sentences import sentences

_LONGEST_QUESTION = 120
_LONGEST_ANTECEDENT = 220
_SAME_MATTER = 0.5
# Context that is less likely than this to be what a statement lacks is left out.
_NEEDLESS = 0.15
# What is left of the help of a question that itself points to something: "Where did you get them?"
_VAGUE = 0.4
# The power to which a friend's sentence counts by its worth as context, since it may be only a pleasantry.
_APTNESS = 0.4
# How likely the speaker's own question is to be understood.
_ASKED = 0.9
# How many sentences before a statement may be quoted to explain it.
_DEEPEST = 2
# To an assistant, and between people.
_BENEFIT_OF_DOUBT = (0.65, 0.85)
_SHOWS = re.compile(r"(?i)\b(?:this|these|here|pic|photo|picture)\b|^(?:it|they)['’]")


def explained(
    passage: Passage, among: Sequence[Passage], taken: Container[int], embedder: Embedder | None, depth: int = _DEEPEST
) -> tuple[float, list[Passage]]:
    """The probability that a statement is understood with the context that suits it best, and the two together.

    `taken` has the places of the passages that are in a claim already.
    """
    footing, answer = passage.footing, with_question(passage, among)
    choices = [
        (footing.other_side * (_VAGUE if any(map(_is_asked_vaguely, answer)) else 1), answer),
        (footing.earlier, _with_picture(passage)),
        (1 - footing.alone, _with_person(passage, among, embedder)),
    ]
    if depth and (before := antecedent(passage, among)) and before.at not in taken:
        is_stated = before.unit.is_statement
        clear, opening = explained(before, among, taken, embedder, depth - 1) if is_stated else (_ASKED, [before])
        apt = before.worth**_APTNESS if passage.unit.turn.speaker else 1.0
        choices.append(((1 - footing.alone - footing.other_side * bool(answer)) * clear * apt, [*opening, passage]))
    odds, best = max((choice for choice in choices if choice[1]), key=itemgetter(0), default=(0.0, []))
    if odds >= _NEEDLESS:
        return footing.alone + odds, best
    # "The cut-over is on 10 May" may lack something, but is too much to lose where nothing could explain it.
    benefit = 0.0 if points_away(passage.text) else _BENEFIT_OF_DOUBT[bool(passage.unit.turn.speaker)]
    return footing.alone ** (1 - benefit * min(passage.weight, 1)), [passage]


def points_away(text: str) -> bool:
    """Whether its wording shows that it needs something else."""
    return any(sign(text) for sign in (points_back, dangles, is_fragment, is_elliptical, lacks_person))


def last_named(passage: Passage, among: Sequence[Passage]) -> Passage | None:
    """The last thing of any substance in its own turn, if that can be quoted with it."""
    before = next(iter(_earlier_in_turn(passage, among)), None)
    return before if before and before.label != FOREIGN and len(before.text) <= _LONGEST_ANTECEDENT else None


def antecedent(passage: Passage, among: Sequence[Passage]) -> Passage | None:
    """What was last named, if it is on the statement's matter."""
    before = last_named(passage, among)
    return before if before and passage.links[before.at] >= _SAME_MATTER else None


def with_question(passage: Passage, among: Sequence[Passage]) -> list[Passage]:
    """With what the other side had just asked, and the sentence before that if the question alone names nothing."""
    unit = passage.unit
    theirs = [each for each in among if each.unit.place == unit.place - 1 and each.unit.voice != unit.voice]
    asked = [each for each in theirs if is_question(_sentence(each)) and passage.links[each.at] >= _SAME_MATTER]
    if not asked or any(each.worth > _SAME_MATTER for each in _earlier_in_turn(passage, among)):
        return []
    question = max(asked, key=lambda each: (bool(specifics(_sentence(each))), each.at))
    start, end = question.unit.around
    is_unclear = not specifics(_sentence(question)) or points_back(_sentence(question))
    if is_unclear and (before := antecedent(question, among)):
        start = before.unit.span[0]
    quoted = replace(question, unit=replace(question.unit, span=(start, end)))
    return [replace(passage, answers=quoted)] if end - start <= _LONGEST_QUESTION else []


def _is_asked_vaguely(passage: Passage) -> bool:
    asked = sentences(passage.answers.unit.text, code=False) if passage.answers else []
    return not any(specifics(each) and not points_back(each) and not dangles(each) for each in asked)


def _with_picture(passage: Passage) -> list[Passage]:
    """Before the caption of the picture that its turn shows."""
    span = caption(passage.unit.turn.text)
    if not span or not _SHOWS.search(passage.text):
        return []
    unit = replace(passage.unit, span=span, around=span)
    return [passage, replace(passage, unit=unit, text=unit.text, worth=0.0)]


def _with_person(passage: Passage, among: Sequence[Passage], embedder: Embedder | None) -> list[Passage]:
    """With whom its "he" or "she" means."""
    if not lacks_person(passage.text) or _earlier_in_turn(passage, among) or passage.unit.turn.speaker:
        return []
    own = (each.unit for each in among[: passage.at] if each.unit.voice == passage.unit.voice)
    earlier = list({unit.place: unit.turn for unit in own if unit.place < passage.unit.place}.values())
    person = person_meant(passage.text, earlier, embedder)
    return [replace(passage, about=person)] if person else []


def _earlier_in_turn(passage: Passage, among: Sequence[Passage]) -> list[Passage]:
    """The nearest first, and only those that name something."""
    same = takewhile(lambda each: each.unit.place == passage.unit.place, reversed(among[: passage.at]))
    return [each for each in same if _names_something(each)]


def _names_something(passage: Passage) -> bool:
    """A statement can, and so can a question put to an assistant. "Thanks, Mel!" cannot."""
    if passage.unit.is_statement:
        return bool(specifics(passage.text)) and " " in passage.text
    return is_question(_sentence(passage)) and not passage.unit.turn.speaker and len(specifics(passage.text)) > 1


def _sentence(passage: Passage) -> str:
    return passage.unit.turn.text[slice(*passage.unit.around)]
