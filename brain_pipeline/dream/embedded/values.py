"""The values in a sentence that could change: dates, times, amounts, versions and choices."""

import re
from datetime import date
from functools import cache

from brain_pipeline.dream.embedded.words import stem, table, terms
from brain_pipeline.sessions.dates import find_dates

MARK = "¤"
DATE = "date"
# Choices that say by themselves what is being chosen.
DECISIVE = ("indentation", "units", "spelling", "seat", "packages")

_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()
_KINDS = {
    "clock": r"\b\d\d?(?::\d\d)? ?[ap]\.?m\b|\b\d\d?:\d\d\b",
    "money": r"[$£€¥] ?\d[\d,.]*k?(?<![,.])|\b\d[\d,.]{0,15} ?(?:dollars|euros|pounds|usd|eur|gbp)\b",
    "share": r"\b\d[\d.]{0,8} ?(?:%|percent)",
    "weekday": r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b",
    # The numbers in "sprint 2" and "a 404 error" tell one thing from another, and are no values.
    "number": r"(?<![\w.#])(?![1-5]\d\d (?:error|status|response))"
    + "".join(f"(?<!{word} )" for word in "sprint phase chapter step week module part".split())
    + rf"v?\d[\d,.]{{0,15}}(?:k|ms|mg|kg|gb)?\b|\b(?:{'|'.join(_NUMBERS)})\b(?!-)",
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _KINDS.items()}
_FORMERLY = re.compile(r"(?i)\b(?:from|instead of|rather than|not|never|over) (?:the |on |at )?$")
_DECORATION = re.compile(r"[ ,$£€¥]|:00|\.$|^v|(?<=day)s|\.(?=m)|dollars|euros|pounds|usd|eur|gbp")
# Undated text is read against any one day, which serves to tell two dates apart.
_ANY_DAY = date(2000, 6, 15)


def take_values(text: str, day: date | None) -> tuple[list[tuple[str, str]], str]:
    """The kind and plain form of each value, and the text with marks in their places.

    A value that the text turns away from, as in "from 3 May" or "not PNG", is marked but not listed.
    """
    values = []

    def take(kind: str, value: str, start: int, end: int) -> None:
        nonlocal text
        if not _FORMERLY.search(text[max(0, start - 20) : start]):
            values.append((kind, value))
        text = text[:start] + MARK * (end - start) + text[end:]

    for when in find_dates(text, day or _ANY_DAY):
        # "I moved it yesterday" gives the day of the change, and not a new date.
        is_occasion = when.relative and when.first <= (day or _ANY_DAY)
        take("occasion" if is_occasion else DATE, f"{when.first} {when.last}", when.start, when.end)
    for kind, pattern in _PATTERNS.items():
        for match in pattern.finditer(text):
            take(kind + (_unit(text, match) if kind == "number" else ""), _plain(match[0]), *match.span())
    for match in re.finditer(r"[A-Za-z]+", text):
        if choice := _choices().get(match[0].lower()):
            take(*choice, *match.span())
    return [value for value in values if value[0] != "occasion"], text


def _unit(text: str, number: re.Match[str]) -> str:
    """What a number counts, as in "14 days", or is a version of, as in "Python 3.13"."""
    before = re.search(r"\b([A-Z]\w+) $", text[max(0, number.start() - 30) : number.start()])
    after = re.match(r"[ -]([a-z]+)", text[number.end() : number.end() + 30])
    word = (before and before[1].lower()) or (after and after[1]) or ""
    return f" {stem(word)}" if terms(word) else ""


def _plain(wording: str) -> str:
    plain = _DECORATION.sub("", wording.lower())
    return str(_NUMBERS.index(plain) + 2) if plain in _NUMBERS else re.sub(r"(?<=\d)k$", "000", plain)


@cache
def _choices() -> dict[str, tuple[str, str]]:
    choices = table("alternatives").items()
    return {word: (kind, choice) for kind, options in choices for choice in options for word in choice.split("/")}
