"""How sure the reader must be of a statement for it to head a claim, or to follow in one."""

from dataclasses import dataclass

from brain_pipeline.dream.embedded.reference import is_about_listener, is_tentative
from brain_pipeline.dream.embedded.selection import Passage

# No probability reaches it.
NEVER = 2.0
_DOUBTFUL = 0.5


@dataclass(frozen=True, slots=True)
class Bars:
    # Its `standing`, to head a claim at once, and to do so if no claim can take it in.
    headline: float
    minor: float
    # What a minor detail counts for in that.
    detail: float
    # Its worth: to follow in a claim, to do so as the best of a turn that has no better, and to be a tentative fact.
    follows: float
    slight: float
    tentative: float
    # The probability that it is on a claim's matter: to follow in it though it could head its own, to follow in it,
    # and to do so even in a claim that begins later.
    merged: float
    linked: float
    loosely: float
    # What being on the same theme adds to that probability.
    by_theme: float
    # The probability that it needs the other side's question, at which it follows in a claim together with that.
    answers: float
    # The mean worth of a claim's words, below which nothing more is added to it.
    substance: float = 0.55

    def standing(self, passage: Passage, clear: float) -> float:
        """How well it would head a claim, where `clear` is the probability that it would be understood."""
        doubt = _DOUBTFUL if passage.unit.turn.speaker and _is_for_the_other(passage.text) else 1.0
        return (passage.weight + self.detail * (passage.worth - passage.weight)) * clear * doubt


def _is_for_the_other(text: str) -> bool:
    """Between friends, a maybe or a word about the listener is mostly politeness."""
    return is_about_listener(text) or is_tentative(text)


# Friends tell one story over many turns.
BETWEEN_PEOPLE = Bars(
    headline=0.5,
    minor=0.25,
    detail=0.65,
    follows=0.3,
    slight=0.015,
    tentative=NEVER,
    merged=0.7,
    linked=0.15,
    loosely=0.15,
    by_theme=0.8,
    answers=0.3,
)
# What is told to an assistant stays one fact to a claim, so that it can change.
TO_ASSISTANT = Bars(
    headline=0.58,
    minor=0.5,
    detail=0.5,
    follows=0.5,
    slight=NEVER,
    tentative=0.05,
    merged=NEVER,
    linked=0.65,
    loosely=NEVER,
    by_theme=0.0,
    answers=0.6,
)
