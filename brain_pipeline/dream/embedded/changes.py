"""Whether a later statement takes the place of an earlier one. When unsure, it does not.

A table weighs how the two differ, and the tuned model reads them together. `training/changes.py` fits both.
"""

import re
from base64 import b64decode, b64encode
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.attributes import attributes, says_who
from brain_pipeline.dream.embedded.comparison import compare, loses_little
from brain_pipeline.dream.embedded.episode import Episode
from brain_pipeline.dream.embedded.models import Models, blended
from brain_pipeline.dream.embedded.selection import FOREIGN
from brain_pipeline.dream.embedded.stance import stance
from brain_pipeline.dream.embedded.themes import THEMES, likely_themes
from brain_pipeline.dream.embedded.words import specifics, stem, terms, tokens
from brain_pipeline.models.embeddings import Vectors, unit

# How a later statement can stand to an earlier one.
OUTCOMES = ("change", "partial change", "look-alike", "repeat", "another fact")

# The table's probability of a change below which the tuned model is not asked.
_WORTH_ASKING = 0.04
# The probability of a change, whole or in part, at which two statements are put together, and together across pages.
_NEAR = 0.08
_RIVAL = 0.5
_TENTATIVE = 0.4
# The probability that all of the earlier is out of date, at which it is retired.
_SURE = 0.975
# The same where the later gives another value of the same kind, and nothing explains that away.
_SURE_WITH_VALUE = 0.88
_OTHER_VALUES = {"<another value, announced>", "<another value, stated>", "<another name, announced>"}
# The table's probability is enough at this, where the two differ in a way that is seldom anything but a change.
_SURE_WITH_SIGN = 0.35
_PLAIN_SIGNS = {
    "<attribute differs, announced>",
    "<exact attribute differs, stated>",
    "<denies it, announced>",
    "<only the value differs, announced>",
    "<only the value differs, stated>",
}
_DIFFERENCES = {"<another value>", "<attribute differs>", "<denies it>", "<later replaces>"}
_BRIEF = 18
_WORD = re.compile(r"\w+(?:[.,:/]\d+)*")
# A longer claim is about too much to be compared.
_LONGEST = 50
_STEM = 6
_ON_THEME = 0.15
_AREA_OF = {"home": "Home and garden", "address": "Home and garden", "job": "Work", "employer": "Work"}
_DECISIVE = " (attribute)"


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


def keywords(episode: Episode) -> list[str]:
    """Words under which to look for the statements that it could replace or be replaced by."""
    text, label = episode.text, episode.core.label
    if label == FOREIGN or len(text.split()) > _LONGEST:
        return []
    # "I'm a line cook" and "They made me sous chef" share no word, but they share a theme.
    kinds = {_AREA_OF.get(name, name) for _, name, _ in attributes(text)}
    kinds |= {THEMES[name].area for name, share in likely_themes(episode.themes).items() if share >= _ON_THEME}
    kinds |= {"self"} if label == "identity" or says_who(text) else set()
    kinds |= {"liking"} if label in ("instruction", "preference") else set()
    words = {word[:_STEM] for word in specifics(text) if not word[0].isdigit()}
    return sorted(words | {kind + _DECISIVE for kind in kinds})


def is_decisive(keyword: str) -> bool:
    """Whether two statements that share just this keyword may be about the same thing."""
    return keyword.endswith(_DECISIVE)


def judge(new: Side, old: Side, models: Models, *, is_tentative: bool = False) -> Verdict:
    """A tentative statement needs to be surer to count at all, and retires nothing."""
    found = features(new, old)
    # Most of what the two were fitted to is brief. On the rest they are trusted only where a value plainly differs.
    if not (found & _DIFFERENCES or _is_brief(new, old)):
        return Verdict.APART
    odds = linear.softmax(linear.load("changes").scores(found, None))
    if found & _PLAIN_SIGNS and odds[:2].sum() >= _SURE_WITH_SIGN and _loses_little(new, old):
        return Verdict.RIVAL if is_tentative else Verdict.REPLACES
    if odds[:2].sum() >= _WORTH_ASKING and (tuned := models.tuned("changes")):
        odds = blended(odds, tuned.scores(*marked(old.text, new.text)))
    whole, partial, *_ = odds.tolist()
    if is_tentative:
        return Verdict.RIVAL if whole + partial >= _TENTATIVE else Verdict.APART
    if whole >= (_SURE_WITH_VALUE if found & _OTHER_VALUES and _loses_little(new, old) else _SURE):
        return Verdict.REPLACES
    if whole + partial >= _RIVAL:
        return Verdict.RIVAL
    return Verdict.NEAR if whole + partial >= _NEAR else Verdict.APART


def marked(old: str, new: str) -> tuple[str, str]:
    """The two with a mark before each word that they share, which a model so small would not notice by itself."""
    shared = terms(old) & terms(new)

    def mark(word: re.Match[str]) -> str:
        return f"# {word[0]}" if stem(word[0].lower()) in shared else word[0]

    return _WORD.sub(mark, old), _WORD.sub(mark, new)


def features(new: Side, old: Side) -> set[str]:
    differences = (f"<{name}>" for name in compare(stance(*new), stance(*old)))
    return {"<bias>", *differences, *_wording("later", new.text), *_wording("earlier", old.text)}


def packed(vector: Vectors) -> str:
    """A vector as text, a byte to a dimension. A fact keeps it, so that only a likely pair is embedded again."""
    return b64encode(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()).decode()


def unpacked(text: str) -> Vectors:
    return unit(np.frombuffer(b64decode(text), np.int8).astype(np.float32))


def _is_brief(*sides: Side) -> bool:
    return all(len(side.text.split()) <= _BRIEF for side in sides)


def _loses_little(new: Side, old: Side) -> bool:
    return loses_little(stance(*new), stance(*old))


@lru_cache(maxsize=2_000)
def _wording(side: str, text: str) -> frozenset[str]:
    words = ["0" if word[0].isdigit() else word for word in tokens(text)]
    return frozenset(f"{side}: {each}" for each in (*words, *map(" ".join, pairwise(["<start>", *words]))))
