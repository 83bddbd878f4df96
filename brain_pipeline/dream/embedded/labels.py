"""What kind of statement a sentence is, and whether it is worth keeping."""

import re
from functools import lru_cache
from itertools import pairwise

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.themes import theme_words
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
    "when": re.compile(r"(?i)\b(?:yesterday|ago|recently|lately|tomorrow|(?:last|next) (?:week|month|year|\w+day))"),
    "own": re.compile(r"(?i)\b(?:i|my|we|our|me)\b"),
}
_RULE = re.compile(
    r"(?i)(?:^|, so |: )(?:please )?(?:always|never|don['’]?t ever) "
    r"(?!mind|thought|been|had|\w+ed\b|\w+ing\b|an? |the )"
    r"|^don['’]?t [^,.]{3,60} ever\b"
    r"|^(?!(?:i|we|my|the)\b).*\bfrom (?:now|here) on\b"
)
_LOOSE_RULE = re.compile(
    r"(?i)\b(?:always|never|must|should|from (?:now|here) on|in future|going forward|whenever|every time|by default)\b"
    r"|^(?:please|just|don['’]?t|do not|stop|keep|use|call|give|write|avoid|answer|reply|no|only|when|if|run|put)\b"
)
_CHOICE = re.compile(
    r"(?i)\b(?:go(?:ing)? with|decided|chose|picked|settled on|stick(?:ing)? (?:to|with)|let['’]s use)\b"
)
_REASON = re.compile(r"(?i)\b(?:because|since|rather than|instead of|over)\b")
_LESSON = re.compile(
    r"(?i)\b(?:turn(?:s|ed) out|learn(?:ed|t)|lesson|finding|the (?:real )?(?:problem|cause|trick|fix)|root cause|"
    r"(?:didn|doesn)['’]t (?:work|help)|failed|flop|dead end|assumed|mistake)\b"
)
_OWN_HABIT = re.compile(r"(?i)I(?:['’]ve| have| had|['’]m| always| never| can| want to)\b")
_LIKING = re.compile(
    r"(?i)\b(?:i|we)(?:(?:['’]d| would)(?! (?:like|love))|['’]ve always)? (?:\w+ly |also |do |still |just |much )?"
    r"(?:prefer|like|love|enjoy|hate|dislike|adore|avoid|rather|can['’]t stand|don['’]t (?:like|eat|drink)"
    r"|always|never)"
    r"\b(?! (?:to know|to see|how|that|all the|the (?:idea|way)|it|this|\w+ed|thought|knew|had))"
    r"|\b(?:my|our) (?:\w+ )?(?:favou?rite|fave|preferred)\b|\bfan of\b"
)


@lru_cache(maxsize=64)
def features(text: str) -> set[str]:
    words = ["0" if word[0].isdigit() else "<day>" if word in listed("calendar") else word for word in tokens(text)]
    telling = len(specifics(text))
    return {
        "<bias>",
        *words,
        *(f"{a} {b}" for a, b in pairwise(["<start>", *words])),
        *(f"<{name}>" for name, shape in _SHAPES.items() if shape.search(text)),
        *(["<theme word>"] if theme_words(text) else []),
        *(["<own theme word>"] if theme_words(text) and _SHAPES["own"].search(text) else []),
        *(f"<specifics over {count}>" for count in range(5) if telling > count),
    }


def label_odds(text: str, vector: Vectors | None) -> dict[str, float]:
    return linear.load("labels-lexical" if vector is None else "labels").odds(features(text), vector)


def is_instruction(text: str, *, is_likely: bool) -> bool:
    """Whether it is worded as a rule. Looser wording counts only where the classifier finds a rule likely."""
    return is_rule(text) or bool(is_likely and _LOOSE_RULE.search(text) and not _OWN_HABIT.match(text))


def is_rule(text: str) -> bool:
    return bool(_RULE.search(text))


def is_decision(text: str) -> bool:
    """A choice together with its reason, or with what it was chosen over."""
    return bool(_CHOICE.search(text) and _REASON.search(text))


def is_lesson(text: str) -> bool:
    return bool(_LESSON.search(text))


def is_preference(text: str) -> bool:
    return bool(_LIKING.search(text))
