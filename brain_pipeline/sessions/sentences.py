"""Where sentences begin and end, in any script."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_LINE = re.compile(r"[^\n]+")
_FENCE = re.compile(r"[ \t]*(?:```|~~~)")
_MARKER = re.compile(r"\s*(?:(?:[-*+•]|\d{1,3}[.)]|#{1,6})\s+)?")
# Scripts that have stops of their own need no space after them.
_STOP = re.compile(r"""[.!?…]{1,8}["'”’)\]*]{0,3}(?=\s)|[。！？؟۔।॥።။]{1,8}[」』”）]{0,3}""")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:(?i:mrs?|ms|dr|prof|st|mt|vs|approx|cf|fig|e\.g|i\.e|z\.b|sra?)|[A-HJ-Z]|(?:[A-Z]\.)+[A-Z])\.$"
)
# These end a sentence only when a capital follows.
_OPEN_ENDED = re.compile(r"(?i:\b(?:etc|no|inc|ltd|[ap]\.m|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec)\.)$")
_NEXT = re.compile(r"\s*(\S?)")


def sentence_spans(text: str, *, code: bool = True) -> list[Span]:
    """The start and end of each sentence, without list markers. Unless `code`, fenced blocks are left out."""
    return [span for line in _lines(text, code) for span in _split(text, *line)]


def sentences(text: str, *, code: bool = True) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, code=code)]


def _lines(text: str, code: bool) -> Iterator[Span]:
    """Lines, where one that was only wrapped runs on into the next."""
    fenced = False
    held: Span | None = None
    for line in _LINE.finditer(text):
        is_fence = bool(_FENCE.match(line[0]))
        fenced ^= is_fence and line[0].count("```") < 2
        if held and not fenced and not is_fence and _is_wrapped(text, held, line):
            held = (held[0], line.end())
            continue
        if held:
            yield held
        held = None if is_fence or fenced else line.span()
        if fenced and code and not is_fence:
            yield line.span()
    if held:
        yield held


def _is_wrapped(text: str, before: Span, line: re.Match[str]) -> bool:
    last = text[before[1] - 1]
    adjacent = line.start() == before[1] + 1
    return adjacent and before[1] - before[0] > 60 and (last.isalpha() or last == ",") and line[0][0].islower()


def _split(text: str, start: int, end: int) -> Iterator[Span]:
    if marker := _MARKER.match(text, start, end):
        start = marker.end()
    for stop in _STOP.finditer(text, start, end):
        if _ends_sentence(text, stop, end):
            yield from _trimmed(text, start, stop.end())
            start = stop.end()
    yield from _trimmed(text, start, end)


def _ends_sentence(text: str, stop: re.Match[str], end: int) -> bool:
    if stop[0][0] not in ".…!?" or stop[0][-1] in "!?":
        return True
    tail = text[max(0, stop.start() - 12) : stop.end()]
    if _ABBREVIATION.search(tail):
        return False
    is_plain_stop = stop[0] == "." and not _OPEN_ENDED.search(tail)
    following = match[1] if (match := _NEXT.match(text, stop.end(), end)) else ""
    return is_plain_stop or not (following.islower() or following.isdigit())


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    piece = text[start:end]
    if any(character.isalnum() for character in piece):
        yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
