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
from brain_pipeline.models.embeddings import Vectors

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
# The tuned model is asked only where the table gives this share of the probability that is wanted.
_WORTH_ASKING = 0.3
# The tuned model's share in a verdict. It is right more often, but sees less, than the table.
_TRUST = 0.7
# The tuned model is apt to miss a change that is put in other words, so this much of the table's odds always count.
_TABLE_ALONE = 0.7
# The probability of a change, whole or in part, at which two statements are put together, and together across pages.
_NEAR, _RIVAL = 0.08, 0.5
# What a worthless tentative statement needs beyond `_NEAR`, and the most words of a claim that one can change.
_TENTATIVE, _TERSE = 0.45, 13
# The probability that all of the earlier is out of date at which it is retired, and that with one of these differences.
_SURE, _SURE_WITH_VALUE = 0.9, 0.7
_OTHER_VALUES = {"<another value, announced>", "<another value, stated>", "<another name, announced>"}
_MAY_REPLACE = {_ANNOUNCED, *_PLAIN_SIGNS, *_OTHER_VALUES, "<announced>"}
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


def replaces(new: Side, old: Side, models: Models) -> bool:
    """Whether the earlier can be retired. This is asked of many pairs, so the cheap reasons against come first."""
    after, before = stance(*new), stance(*old)
    if not loses_little(after, before) or not (found := _differences(new, old)) & _MAY_REPLACE:
        return False
    if _ANNOUNCED in found:
        return True
    odds = _rough(new, old)
    if found & _PLAIN_SIGNS and odds[:2].sum() >= _SUPPORT:
        return True
    # With no word in common, two sums may well be of different things.
    if not after.words & before.words and "<another money>" in found:
        return False
    sure = _SURE_WITH_VALUE if found & _OTHER_VALUES else _SURE
    return bool(odds[0] >= _WORTH_ASKING * sure and _refined(odds, new, old, models)[0] >= sure)


def rivalry(new: Side, old: Side, models: Models) -> Verdict:
    likely, possible = _odds_of_change(new, old, models, _NEAR)
    return Verdict.RIVAL if likely >= _RIVAL else Verdict.NEAR if possible >= _NEAR else Verdict.APART


def confirms(new: Side, old: Side, models: Models, worth: float) -> bool:
    """Whether a tentative statement changes a claim. The lower its worth, the surer that must be."""
    least = _NEAR + _TENTATIVE * (1 - worth)
    return len(old.text.split()) <= _TERSE and _odds_of_change(new, old, models, least)[1] >= least


def _odds_of_change(new: Side, old: Side, models: Models, wanted: float) -> tuple[float, float]:
    """The likeliest odds, whole or in part, and the highest that are plausible."""
    found, are_brief = _differences(new, old), is_brief(new.text) and is_brief(old.text)
    if _ANNOUNCED in found:
        return 1.0, 1.0
    if not (are_brief or found & _DIFFERENCES):
        return 0.0, 0.0
    rough = _rough(new, old)
    odds = _refined(rough, new, old, models) if rough[:2].sum() >= _WORTH_ASKING * wanted else rough
    return float(odds[:2].sum()), float(max(odds[:2].sum(), rough[:2].sum() * _TABLE_ALONE * are_brief))


def _rough(new: Side, old: Side) -> Vectors:
    """The probability of each of `OUTCOMES` by the table."""
    return linear.softmax(linear.load("changes").scores(features(new, old), None))


def _refined(rough: Vectors, new: Side, old: Side, models: Models) -> Vectors:
    tuned = models.tuned("changes")
    return blended(rough, linear.softmax(tuned.scores(*marked(old.text, new.text))), _TRUST) if tuned else rough


def is_brief(text: str) -> bool:
    return len(text.split()) <= _BRIEF


def marked(old: str, new: str) -> tuple[str, str]:
    """The two with a mark before each word that they share, which a model so small would not notice by itself."""
    shared = terms(old) & terms(new)

    def mark(word: re.Match[str]) -> str:
        return f"# {word[0]}" if stem(word[0].lower()) in shared else word[0]

    return _WORD.sub(mark, old), _WORD.sub(mark, new)


def features(new: Side, old: Side) -> set[str]:
    return {"<bias>", *_differences(new, old), *_wording("later", new.text), *_wording("earlier", old.text)}


@lru_cache(maxsize=8)
def _differences(new: Side, old: Side) -> frozenset[str]:
    return frozenset(f"<{name}>" for name in compare(stance(*new), stance(*old)))


@lru_cache(maxsize=2_000)
def _wording(side: str, text: str) -> frozenset[str]:
    words = ["0" if word[0].isdigit() else word for word in tokens(text)]
    return frozenset(f"{side}: {each}" for each in (*words, *map(" ".join, pairwise(["<start>", *words]))))
