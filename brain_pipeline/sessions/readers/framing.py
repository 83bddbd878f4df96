"""Cutting JSON into records without holding the file in memory: JSON Lines, arrays and indented objects."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from brain_pipeline.sessions import limits
from brain_pipeline.sessions.readers.streams import Stream, head

_CHUNK = 1 << 22
_WRAPPER = re.compile(r'\{\s*"(?:conversations|sessions)"\s*:\s*\[')
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
# Not strict, since people type real tabs and line breaks into strings.
_DECODER = json.JSONDecoder(strict=False)


class Damage(NamedTuple):
    cause: str
    # It is a last line without its newline, which a running program may yet complete.
    unfinished: bool = False
    # Nothing after it can be read.
    final: bool = False


# The line on which a value starts, the number of the top-level array that holds it, and the value or its `Damage`.
Entry = tuple[int, int, Any]


def entries(stream: Stream) -> Iterator[Entry]:
    if head(stream).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return iter([(1, 0, Damage("the text is UTF-16: save the file as UTF-8"))])
    return _Document(stream).entries() if _is_document(head(stream).lstrip()) else _lines(stream)


def _is_document(start: bytes) -> bool:
    """As opposed to JSON Lines, whose first line may be damaged."""
    if start.startswith(b"[") or _WRAPPER.match(start[:100].decode(errors="replace")):
        return True
    first, _, rest = start.partition(b"\n")
    if not first.startswith(b"{") or not rest.strip() or not isinstance(_leniently(first), Damage):
        return False
    return first.rstrip().endswith((b"[", b"},")) or not rest.lstrip(b"\r\n").startswith(b"{")


def _lines(stream: Stream) -> Iterator[Entry]:
    number = last_read = 0
    while line := stream.readline(limits.RECORD_BYTES + 1):
        number += 1
        limits.check(len(line), limits.RECORD_BYTES, "a line", "bytes")
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            limits.check(number - last_read, limits.EMPTY_LINES, "a run of blank or damaged lines", "lines")
            if not line.removeprefix(codecs.BOM_UTF8).strip():
                continue
            value = _leniently(line)
        if not isinstance(value, Damage):
            last_read = number
        yield number, 0, value


def _leniently(line: bytes) -> Any:
    """The standard library takes what orjson does not: a byte-order mark, lone surrogates and NaN."""
    try:
        return _DECODER.decode(line.decode("utf-8-sig").rstrip())
    except (ValueError, RecursionError) as error:
        column = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        return Damage(_cause(error) + column, unfinished=not line.endswith(b"\n"))


def _cause(error: Exception) -> str:
    """Never the error's own text, which can quote the file."""
    if isinstance(error, UnicodeDecodeError):
        return "not UTF-8 text: save the file as UTF-8"
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting').lower()}"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else "a number in the JSON is too long"


def _at_the_end(error: json.JSONDecodeError) -> json.JSONDecodeError:
    is_cut = error.msg.startswith("Unterminated") or not error.doc[error.pos :].rstrip().endswith(("]", "}"))
    return json.JSONDecodeError("it ends too early" if is_cut else error.msg, error.doc, error.pos)


class _Document:
    """Values that may span lines. The elements of a top-level array are decoded one at a time from a moving window."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._text, self._position, self._line = "", 0, 1

    def entries(self) -> Iterator[Entry]:
        try:
            yield from self._values()
        except json.JSONDecodeError as error:
            line = self._line + self._text.count("\n", self._position, error.pos)
            yield line, 0, Damage(f"{_cause(error)}; nothing after this point was read", final=True)
        except UnicodeDecodeError as error:
            line = self._line + self._text.count("\n", self._position) + error.object.count(b"\n", 0, error.start)
            yield line, 0, Damage(_cause(error), final=True)
        except (ValueError, RecursionError) as error:
            yield self._line, 0, Damage(_cause(error), final=True)

    def _values(self) -> Iterator[Entry]:
        arrays = 0
        while character := self._next_character():
            wrapper = _WRAPPER.match(self._text, self._position)
            if character != "[" and not wrapper:
                yield self._line, 0, self._value()
                continue
            arrays += 1
            self._advance(wrapper.end() if wrapper else self._position + 1)
            while self._next_character() != "]":
                yield self._line, arrays, self._value()
            self._advance(self._position + 1)
            if wrapper:
                self._skip_other_members()

    def _skip_other_members(self) -> None:
        while (character := self._next_character()) != "}":
            if character == ":":
                self._advance(self._position + 1)
            else:
                self._value()
        self._advance(self._position + 1)

    def _next_character(self) -> str:
        while True:
            gap = _BETWEEN_VALUES.match(self._text, self._position)
            self._advance(gap.end() if gap else self._position)
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                # The window may have cut a string, a number or an escape in two.
                if error.pos < len(self._text) - 16 and not error.msg.startswith("Unterminated"):
                    raise
                if not self._read_more():
                    raise _at_the_end(error) from error
            else:
                self._advance(end)
                return value

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """At least doubles the window, so that a large record is decoded only a few times."""
        waiting = len(self._text) - self._position
        limits.check(waiting, limits.RECORD_BYTES, "a record", "bytes")
        chunk = self._stream.read(min(max(_CHUNK, waiting), limits.RECORD_BYTES + 1 - waiting))
        if chunk:
            self._text, self._position = self._text[self._position :] + self._decoder.decode(chunk), 0
        return bool(chunk)
