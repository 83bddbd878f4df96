"""Finding a phrase in a person's text, and the replies that repeat what they said."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from brain_pipeline.sessions.model import Turn

# Scripts that put no space between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SPACED_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WORD = re.compile(rf"{_SPACED_LETTER}+|\d+|(?=([{_UNSPACED}]{{2}}))")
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
        patterns = [_pattern(folded(phrase), partial) for phrase in phrases if phrase.strip()]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def found_in(self, *texts: str | None) -> bool:
        pattern = self._pattern
        return pattern is not None and any(pattern.search(folded(text)) for text in texts if text)


def _pattern(phrase: str, partial: bool) -> str:
    # A hyphen or an underscore stands for a space in the name of a page or a file.
    literal = "[ _-]".join(map(re.escape, phrase.split(" ")))
    if partial:
        return literal

    def kind(character: str) -> str | None:
        return next((pattern for pattern in (_SPACED_LETTER, r"\d") if re.match(pattern, character)), None)

    first, last = kind(phrase[0]), kind(phrase[-1])
    plural = "(?:e?s)?" if last == _SPACED_LETTER else ""
    return (f"(?<!{first})" if first else "") + literal + (f"{plural}(?!{last})" if last else "")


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
