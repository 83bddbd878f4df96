"""Finding a phrase in a person's text, and the replies that repeat what they said."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from brain_pipeline.sessions.model import Turn

# Scripts that put no space between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SPACED_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WORD = re.compile(rf"{_SPACED_LETTER}+|\d+|(?=([{_UNSPACED}]{{2}}))")
# A place inside a word, or inside a number such as 11,500.
_INSIDE = re.compile(rf"(?<={_SPACED_LETTER}){_SPACED_LETTER}|(?<=\d)[.,]?\d|(?<=\d[.,])\d")
_PLURAL = re.compile(rf"(?:(?<=[sxzo])|(?<=[cs]h))es|(?<={_SPACED_LETTER})s")
# One gap between words stands for another: "Dr Okafor" is also "Dr. Okafor", and "dr-okafor" in a file's name.
_GAP = re.compile(r"(?<=\w)(?:\. |[ -])(?=\w)")
_COMMON_WORDS = """about after again also been before being could does from good have here into just know like make more
much need only other over really should some sure than thanks that their them then there these they thing think this
time very want well were what when where which while will with would your"""
_COMMON = frozenset(_COMMON_WORDS.split())


def folded(text: str) -> str:
    """Text without differences of case, width, apostrophe or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


class Phrases:
    """Literal phrases. Unless `partial`, "Ann" is found in "Ann's" and "ann_file", but not in "planning"."""

    def __init__(self, phrases: Iterable[str], *, partial: bool = False) -> None:
        parts = [_GAP.split(folded(phrase)) for phrase in phrases if phrase.strip()]
        self._patterns = [(max(each, key=len), re.compile(r"\.?[ _-]".join(map(re.escape, each)))) for each in parts]
        self._partial = partial

    def found_in(self, *texts: str | None) -> bool:
        return bool(self._patterns) and any(
            # The plain search is far faster, and rules out nearly every text.
            longest in text and self._is_in(pattern, text)
            for text in map(folded, filter(None, texts))
            for longest, pattern in self._patterns
        )

    def _is_in(self, pattern: re.Pattern[str], text: str) -> bool:
        at = 0
        while match := pattern.search(text, at):
            if self._partial or _stands_alone(match):
                return True
            at = match.start() + 1
        return False


def _stands_alone(match: re.Match[str]) -> bool:
    text, end = match.string, match.end()
    ends = [end, plural.end()] if (plural := _PLURAL.match(text, end)) else [end]
    return not _INSIDE.match(text, match.start()) and not all(_INSIDE.match(text, at) for at in ends)


def words(text: str) -> set[str]:
    """The words and numbers of a text; in scripts without spaces, each pair of characters."""
    return {match[0] or match[1] for match in _WORD.finditer(folded(text))}


def telling_words(text: str) -> set[str]:
    """The words that could give away what a text was about."""
    return {word for word in words(text) if (len(word) > 3 and word not in _COMMON) or not word.isascii()}


def with_echoes(turns: Sequence[Turn], chosen: set[int]) -> set[int]:
    """The places in `chosen`, and those of the replies to them that repeat two or more of their words."""
    found = set(chosen)
    said: set[str] = set()
    for place, turn in enumerate(turns):
        if turn.role == "user":
            said = telling_words(turn.text) if place in chosen else set()
        elif said and len(said & telling_words(turn.text)) >= min(2, len(said)):
            found.add(place)
    return found
