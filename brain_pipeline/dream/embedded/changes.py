"""Whether a later statement takes the place of an earlier one. When unsure, it does not.

A table weighs how the two differ, and the tuned model reads them together. `training/changes.py` fits both.
"""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.comparison import compare, loses_little
from brain_pipeline.dream.embedded.models import Models, blended
from brain_pipeline.dream.embedded.stance import stance
from brain_pipeline.dream.embedded.words import stem, terms, tokens

# How a later statement can stand to an earlier one.
OUTCOMES = ("change", "partial change", "look-alike", "repeat", "another fact")

# Most of what was fitted to is brief. Longer statements are judged only where they differ in one of these ways.
_BRIEF = 18
_DIFFERENCES = {"<another value>", "<attribute differs>", "<denies it>", "<later replaces>"}
# These differences are seldom anything but a change. The first needs no more, the others some support from the table.
_ANNOUNCED = "<attribute differs, announced>"
_PLAIN_SIGNS = {
    "<exact attribute differs, stated>",
    "<denies it, announced>",
    "<only the value differs, announced>",
    "<only the value differs, stated>",
}
_SUPPORT = 0.35
# The table's probability of a change below which the tuned model is not asked.
_WORTH_ASKING = 0.02
# The tuned model is apt to miss a change that is put in other words, so this much of the table's odds always count.
_TABLE_ALONE = 0.7
# The probability of a change, whole or in part, at which two statements are put together, and together across pages.
_NEAR, _RIVAL = 0.08, 0.5
# What a worthless tentative statement needs beyond `_NEAR`, and the most words of a claim that one can change.
_TENTATIVE, _TERSE = 0.45, 13
# The probability that all of the earlier is out of date at which it is retired, and that with one of these differences.
_SURE, _SURE_WITH_VALUE = 0.975, 0.88
_OTHER_VALUES = {"<another value, announced>", "<another value, stated>", "<another name, announced>"}
_WORD = re.compile(r"\w+(?:[.,:/]\d+)*")


class Side(NamedTuple):
    """One of two statements that are compared."""

    text: str
    said_on: str | None


class Verdict(IntEnum):
    APART = 0
    # The later may be a change to the earlier, or probably is, so a reader should meet it first.
    NEAR = 1
    RIVAL = 2
    REPLACES = 3


def judge(new: Side, old: Side, models: Models, worth: float | None = None) -> Verdict:
    """A tentative statement comes with its `worth`. The lower that is, the surer the change must be for it to count."""
    found, are_brief = features(new, old), is_brief(new.text) and is_brief(old.text)
    if not (are_brief or found & _DIFFERENCES) or (worth is not None and len(old.text.split()) > _TERSE):
        return Verdict.APART
    odds = linear.softmax(linear.load("changes").scores(found, None))
    rough, is_whole = odds[:2].sum(), loses_little(stance(*new), stance(*old))
    if is_whole and (_ANNOUNCED in found or (found & _PLAIN_SIGNS and rough >= _SUPPORT)):
        return Verdict.REPLACES if worth is None else Verdict.RIVAL
    if rough >= _WORTH_ASKING and (tuned := models.tuned("changes")):
        odds = blended(odds, tuned.scores(*marked(old.text, new.text)))
    possible = max(odds[:2].sum(), rough * _TABLE_ALONE * are_brief)
    if worth is not None:
        return Verdict.RIVAL if possible >= _NEAR + _TENTATIVE * (1 - worth) else Verdict.APART
    if odds[0] >= (_SURE_WITH_VALUE if is_whole and found & _OTHER_VALUES else _SURE):
        return Verdict.REPLACES
    return Verdict.RIVAL if odds[:2].sum() >= _RIVAL else Verdict.NEAR if possible >= _NEAR else Verdict.APART


def is_brief(text: str) -> bool:
    return len(text.split()) <= _BRIEF


def marked(old: str, new: str) -> tuple[str, str]:
    """The two with a mark before each word that they share, which a model so small would not notice by itself."""
    shared = terms(old) & terms(new)

    def mark(word: re.Match[str]) -> str:
        return f"# {word[0]}" if stem(word[0].lower()) in shared else word[0]

    return _WORD.sub(mark, old), _WORD.sub(mark, new)


def features(new: Side, old: Side) -> set[str]:
    differences = (f"<{name}>" for name in compare(stance(*new), stance(*old)))
    return {"<bias>", *differences, *_wording("later", new.text), *_wording("earlier", old.text)}


@lru_cache(maxsize=2_000)
def _wording(side: str, text: str) -> frozenset[str]:
    words = ["0" if word[0].isdigit() else word for word in tokens(text)]
    return frozenset(f"{side}: {each}" for each in (*words, *map(" ".join, pairwise(["<start>", *words]))))
