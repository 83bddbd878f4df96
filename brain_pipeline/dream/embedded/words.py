"""The words of a sentence, and which of them say what it is about."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"

_LEXICON: dict[str, Any] = tomllib.loads((DATA / "lexicon.toml").read_text("utf-8"))
_TOKEN = re.compile(r"\d+(?:[.,:/]\d+)*\w*|[^\W\d]\w*(?:'\w+)?")
_ENDINGS = re.compile(r"(?:(?<=\w{3})(?:ing|(?<!e)ed)|(?<=\w\w[^su])s)$")
_DOUBLED = re.compile(r"([b-df-hj-km-rt])\1$")


@cache
def listed(name: str) -> frozenset[str]:
    """One of the lexicon's lists."""
    return frozenset(word.replace("_", " ") for word in _LEXICON[name].split())


@cache
def table(name: str) -> dict[str, list[str]]:
    return {key: words.split() for key, words in _LEXICON[name].items()}


def any_of(words: frozenset[str]) -> str:
    """A pattern for any of `words`, the longest first."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) + ")"


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower().replace("’", "'"))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """A rough stem, the same for "hike", "hikes" and "hiking"."""
    word = _DOUBLED.sub(r"\1", _ENDINGS.sub("", _ENDINGS.sub("", word.removesuffix("'s"))))
    word = word.removesuffix("e") if len(word) > 3 else word
    return word[:-1] + "i" if word.endswith("y") and len(word) > 3 else word


def terms(text: str) -> set[str]:
    """The stems of all but the words of grammar."""
    return {stem(word) for word in tokens(text) if word not in listed("function")}


@lru_cache(maxsize=512)
def specifics(text: str) -> set[str]:
    """The terms that say what a text is about, unlike "amazing", "trying" or "thing"."""
    return terms(text) - _bland()


@cache
def _bland() -> frozenset[str]:
    return frozenset(map(stem, listed("bland")))


def is_foreign(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    if sum(character > "\u024f" for character in letters) * 3 > len(letters):
        return True
    words = tokens(text)
    english = sum(word in listed("function") and len(word) > 1 for word in words)
    # A single letter is as likely to be algebra.
    foreign = sum(word in listed("foreign") and len(word) > 1 for word in words) + (not "".join(letters).isascii())
    return foreign >= 2 and foreign > english


def shortened(text: str, characters: int) -> str:
    if len(text) <= characters:
        return text
    cut = text[:characters]
    return (cut.rpartition(" ")[0] or cut).rstrip(",;:-– ") + "…"
