"""Text as keywords. A term is the hash of a word's stem, of a whole identifier, or of one or two CJK characters."""

import re
import unicodedata
import zlib
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

Terms = NDArray[np.uint32]

_STOP_WORDS = """
a about am an and any are as at be been being but by can could d did do does for from had has have he her him his how i
if in is it its ll m me my no not of on or our re s she should so some t that the their them there these they this those
to ve was we were what when where which who whom why will with would you your
"""
_STOP_TERMS = {word: number for number, word in enumerate(_STOP_WORDS.split())}
# Stop words are the terms below this number, so that one comparison sets them aside.
FIRST_KEYWORD = len(_STOP_TERMS)

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: no spaces between words, or endings joined on to them.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
# The vowel signs of Indic scripts are part of a word, though `\w` leaves them out.
_LETTERS = r"[\w\u0900-\u0963\u0966-\u0dff]+"
_WORD = re.compile(rf"{_LETTERS}(?:(?:[.-]|::){_LETTERS})*")
_JOINTS = (re.compile(r"[.-]|::"), re.compile(r"_+|(?<=[a-z])(?=[A-Z])"))
_IDENTIFIER = re.compile(r"_|[a-z][A-Z]|[A-Z]{5}|\w\w(?:\.|::)\w|[A-Za-z]-?\d|\d\.\d+\.\d")
_ACCENT = re.compile("[\u0300-\u036f]")


def terms(text: str) -> Terms:
    """Every term, in the order of the text."""
    if not text.isascii():
        plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        # The parts at odd places are the unspaced runs.
        parts = enumerate(_UNSPACED_RUN.split(plain))
        found = (_character_terms(part) if place % 2 else _spaced_terms(part) for place, part in parts)
        return np.fromiter(chain.from_iterable(found), np.uint32)
    return np.array(_spaced_terms(text), np.uint32)


def keywords(text: str) -> list[int]:
    """The distinct terms that are not stop words."""
    return [term for term in dict.fromkeys(terms(text).tolist()) if term >= FIRST_KEYWORD]


def identifiers(text: str) -> list[int]:
    """The terms of words such as `max_size`, `ECONNRESET`, `TS2345` and `main.py`, which are meant exactly."""
    return [term for word in _WORD.findall(text) if _IDENTIFIER.search(word) for term in _word_terms(word)[-1:]]


def _spaced_terms(text: str) -> list[int]:
    return list(chain.from_iterable(map(_word_terms, _WORD.findall(text))))


def _character_terms(run: str) -> list[int]:
    grams = chain.from_iterable((first, first + second) for first, second in pairwise(run))
    return [*map(_hashed, grams), _hashed(run[-1])]


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[int, ...]:
    """`maxPoolSize` and `pool.max_size` are found whole, and by each of their parts."""
    for joint in _JOINTS:
        parts = [part for part in joint.split(word) if part]
        if parts != [word]:
            whole = [_hashed(word.casefold())] if len(parts) > 1 else []
            return (*chain.from_iterable(map(_word_terms, parts)), *whole)
    return (_stem_term(word.casefold()),)


def _stem_term(word: str) -> int:
    # A stemmer may not be shared between threads, and one without a cache is cheap to make.
    return _STOP_TERMS[word] if word in _STOP_TERMS else _hashed(Stemmer("english", 0).stemWord(word))


def _hashed(text: str) -> int:
    return max(zlib.crc32(text.encode()), FIRST_KEYWORD)
