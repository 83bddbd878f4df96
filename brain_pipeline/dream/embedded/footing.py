"""Whether a sentence can head a claim: it stands alone, depends on what came before it, or is only chatter."""

from dataclasses import dataclass

from brain_pipeline.dream.embedded import labels, linear
from brain_pipeline.dream.embedded.reference import dangles, is_fragment, is_own, is_tentative, leans, points_back
from brain_pipeline.models.embeddings import Vectors

_SIGNS = (dangles, is_fragment, is_own, is_tentative, leans, points_back)


@dataclass(frozen=True, slots=True)
class Footing:
    """The probability of each."""

    alone: float = 1.0
    dependent: float = 0.0
    chatter: float = 0.0


def features(text: str) -> set[str]:
    return labels.features(text) | {f"<{sign.__name__}>" for sign in _SIGNS if sign(text)}


def footing_of(text: str, vector: Vectors | None) -> Footing:
    return Footing(**linear.load("footing-lexical" if vector is None else "footing").odds(features(text), vector))
