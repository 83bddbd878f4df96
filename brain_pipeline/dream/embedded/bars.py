"""How sure the reader must be of a statement for it to head a claim, or to follow in one."""

from dataclasses import dataclass

from brain_pipeline.dream.embedded.reference import hedges, is_about_listener, shows_picture
from brain_pipeline.dream.embedded.selection import Passage
from brain_pipeline.dream.embedded.themes import likeliest_area

# No probability reaches it.
NEVER = 2.0
# What is left of a friend's standing for a maybe or a word about the listener, and for pointing at a picture.
_POLITE, _POINTING = 0.6, 0.6
# The powers to which two probabilities count: that a friend's statement is understood, and that it is of one area.
_CLARITY, _DEFINITENESS = 0.6, 0.3


@dataclass(frozen=True, slots=True)
class Bars:
    # Its `standing`, to head a claim at once, and to do so if no claim can take it in.
    headline: float
    minor: float
    # Its worth: to follow in a claim, to do so as the best of a turn that has no better, and to be a tentative fact.
    follows: float
    slight: float
    tentative: float
    # The probability that it is on a claim's matter: to follow in it though it would head its own at once, or though it
    # could; to follow in it; and to do so even in a claim that begins later.
    merged: float
    rather: float
    linked: float
    loosely: float
    # What being on the same theme adds to that probability, for a statement that is likely worth keeping.
    by_theme: float
    # The probability that it needs the other side's question, at which it follows in a claim together with that.
    answers: float
    # The mean worth of a claim's words, below which nothing more is added to it.
    substance: float = 0.4


def standing(passage: Passage, clear: float) -> float:
    """How well it would head a claim, where `clear` is the probability that it would be understood."""
    # A minor detail counts for half.
    value = (passage.weight + passage.worth) / 2
    if not passage.unit.turn.speaker:
        return value * clear
    value *= _POLITE if is_about_listener(passage.text) or hedges(passage.text) else 1.0
    value *= _POINTING if shows_picture(passage.text) else 1.0
    # "I've been working on something" is of no area. On words alone, too much is.
    value *= 1.0 if passage.has_own_page or passage.vector is None else likeliest_area(passage.themes) ** _DEFINITENESS
    return float(value * clear**_CLARITY)


# Friends tell one story over many turns.
BETWEEN_PEOPLE = Bars(
    headline=0.6,
    minor=0.25,
    follows=0.35,
    slight=0.015,
    tentative=NEVER,
    merged=0.8,
    rather=0.35,
    linked=0.15,
    loosely=0.25,
    by_theme=0.8,
    answers=0.3,
)
# What is told to an assistant stays one fact to a claim, so that it can change.
TO_ASSISTANT = Bars(
    headline=0.58,
    minor=0.5,
    follows=0.5,
    slight=NEVER,
    tentative=0.05,
    merged=NEVER,
    rather=0.65,
    linked=0.65,
    loosely=NEVER,
    by_theme=0.0,
    answers=0.6,
)
