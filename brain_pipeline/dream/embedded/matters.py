"""Whether a statement gives a value that could later change, and of what."""

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.labels import features
from brain_pipeline.models.embeddings import Vectors

# Two statements on one of these need share no word: "I'm a line cook" and "They made me sous chef".
NAMED = ("home", "job", "preference")
# Any other value, such as a date, an amount, a tool or who is in charge.
VALUE = "value"
# A story, an opinion, a request or small talk.
NONE = "none"

_LIKELY = 0.12


def matter_odds(text: str, vector: Vectors | None) -> dict[str, float]:
    return linear.load("matters-lexical" if vector is None else "matters").odds(features(text), vector)


def matters_of(text: str, vector: Vectors | None) -> list[str]:
    """The matters that it may be on, the likeliest first."""
    odds = matter_odds(text, vector)
    return sorted((matter for matter in odds if odds[matter] >= _LIKELY), key=lambda matter: -odds[matter])


def value_odds(text: str, vector: Vectors | None) -> float:
    return 1 - matter_odds(text, vector)[NONE]
