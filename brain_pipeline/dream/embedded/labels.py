"""What kind of statement a sentence is, and whether it is worth keeping."""

import re
from itertools import pairwise

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.words import listed, specifics, tokens
from brain_pipeline.models.embeddings import Vectors

# Each kind of statement that lasts, with its folder in `notes/`.
DURABLE = {
    "identity": "about",
    "relation": "people",
    "preference": "preferences",
    "instruction": "preferences",
    "decision": "decisions",
    "plan": "plans",
    "event": "events",
    "detail": "details",
    "learning": "learnings",
    "opinion": "opinions",
    "outcome": "work-done",
}

_SHAPES = {
    "figure": re.compile(r"\d"),
    "money": re.compile(r"[$£€¥%]"),
    "name": re.compile(r"[a-z,] [A-Z][a-z]"),
    "code": re.compile(r"[_/=`]|\w\.\w\w"),
    "question": re.compile(r"\?\W*$"),
    "past": re.compile(r"(?i)\b(?:i|we)(?:'ve)? (?:\w+ )?\w+ed\b"),
    "own": re.compile(r"(?i)\b(?:i|my|we|our|me)\b"),
}


def features(text: str) -> set[str]:
    words = ["0" if word[0].isdigit() else "<day>" if word in listed("calendar") else word for word in tokens(text)]
    telling = len(specifics(text))
    return {
        "<bias>",
        *words,
        *(f"{a} {b}" for a, b in pairwise(["<start>", *words])),
        *(f"<{name}>" for name, shape in _SHAPES.items() if shape.search(text)),
        *(f"<specifics over {count}>" for count in range(5) if telling > count),
    }


def label_odds(text: str, vector: Vectors | None) -> dict[str, float]:
    return linear.load("labels-lexical" if vector is None else "labels").odds(features(text), vector)
