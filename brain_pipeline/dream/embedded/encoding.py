"""Words as numbers, for the reader. Fitting and reading both go through here."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.dream.embedded.themes import is_theme_word
from brain_pipeline.dream.embedded.words import DATA, listed, specifics, stem

# The first two words of the vocabulary: any word that it lacks, and the mark before each text.
UNKNOWN, START = 0, 1
SHAPES = 9

_MOST_WORDS = 96
_WORD = re.compile(r"[^\W_]+|\S")

Arrays = dict[str, NDArray[Any]]


def spelling(word: str) -> str:
    return "0" * min(len(word), 4) if word.isdigit() else word.lower().replace("’", "'")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)[:_MOST_WORDS]


def encoded(texts: Sequence[str]) -> Arrays:
    """The words of several texts one after another, and the rows that each text's words are in."""
    words: list[tuple[int, ...]] = []
    rows = []
    for text in texts:
        found = list(map(_word, words_of(text)))
        rows.append(range(len(words) + 1, len(words) + 1 + len(found)) or [len(words)])
        words += [(START, *[0] * SHAPES), *found]
    table = np.array(words, np.int64)
    return {"ids": table[:, 0].copy(), "shapes": table[:, 1:].astype(np.float32), "rows": padded(rows)}


def padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int64]:
    """Lists of rows as one table, in which -1 is no row."""
    table = np.full((len(rows), max(map(len, rows))), -1, np.int64)
    for at, each in enumerate(rows):
        table[at, : len(each)] = each
    return table


@cache
def vocabulary() -> dict[str, int]:
    return {word: place for place, word in enumerate((DATA / "vocabulary.txt").read_text("utf-8").split())}


@lru_cache(maxsize=50_000)
def _word(word: str) -> tuple[int, ...]:
    """Its place in the vocabulary, and then its shape."""
    lower = word.lower()
    return (
        vocabulary().get(spelling(word), UNKNOWN),
        word[0].isupper(),
        len(word) > 1 and not word[1:].islower() and word.isalpha(),
        word[0].isdigit(),
        bool(specifics(word)) and len(word) > 1,
        lower in listed("function"),
        lower in listed("calendar"),
        is_theme_word(word),
        lower.endswith("ed") and stem(lower) != lower,
        lower.endswith("ing"),
    )
