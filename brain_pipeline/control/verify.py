"""Looking for forgotten text in every file of a user's, with Git objects, Parquet and archives decoded."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from brain_pipeline.gate.own_words import without_stamps
from brain_pipeline.home import User
from brain_pipeline.sessions.limits import Unpacked
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.readers.streams import Stream, decompressed, is_zip, opened, zip_members
from brain_pipeline.wiki.published import stream_objects

# A shorter phrase turns up by chance among the bytes of vectors and indexes, or of a database's hashes.
_SHORTEST_IN_BINARY = 6
_SHORTEST_IN_DATABASE = 4
_PIECE = 1_000_000
_OVERLAP = 4096


def files_holding(user: User, texts: list[str], *, partial: bool = False) -> list[Path]:
    """The files under the user's folder and inbox that hold any of `texts`, in their path or content."""
    search = Search(user, texts, partial=partial)
    files = [path for root in (user.path, user.inbox) for path in root.rglob("*") if texts and path.is_file()]
    return [path for path in files if path != user.forgetting and search.finds(path)]


class Search:
    def __init__(self, user: User, texts: list[str], *, partial: bool = False) -> None:
        self._user = user
        # As a file of JSON may spell them, too.
        spellings = {*texts, *(json.dumps(text)[1:-1] for text in texts)}
        self._at_least = {
            size: Phrases([text for text in spellings if len(text.encode()) >= size], partial=partial)
            for size in (0, _SHORTEST_IN_DATABASE, _SHORTEST_IN_BINARY)
        }
        self._seeks_stamp = any(without_stamps(text) != text for text in texts)

    def finds(self, path: Path) -> bool:
        return self.names(path) or any(self._is_in(piece, path) for piece in _pieces(self._user, path))

    def names(self, path: Path) -> bool:
        """Whether the name of a file holds the text, or that of a folder of the owner's round it does."""
        root = next((root for root in (self._user.inbox, self._user.knowledge) if path.is_relative_to(root)), None)
        if root and ".git" in path.relative_to(root).parts:
            return False
        return self._is_in(str(path.relative_to(root or path.parent).with_suffix("")).encode(errors="replace"), path)

    def _is_in(self, piece: bytes, path: Path) -> bool:
        binary = _SHORTEST_IN_DATABASE if path.suffix == ".db" or path.name == "HEAD" else _SHORTEST_IN_BINARY
        phrases = self._at_least[binary if b"\0" in piece else 0]
        text = piece.decode(errors="replace")
        return phrases.found_in(text) and (self._seeks_stamp or phrases.found_in(without_stamps(text)))


def _pieces(user: User, path: Path) -> Iterator[bytes]:
    if path == user.knowledge / ".git" / "HEAD":
        yield from _overlapping(stream_objects(user, _PIECE))
    elif path.suffix == ".parquet" and path.is_relative_to(user.derived):
        with path.open("rb") as stream:
            cells = pl.read_parquet(stream).select(pl.col(pl.String))
        yield from ("\n".join(column.drop_nulls()).encode() for column in cells)
    else:
        with opened(path) as stream:
            yield from _chunks(stream)
        # Decompressors raise errors of many classes. What a damaged archive gave up before that has been searched.
        with opened(path) as stream, suppress(Exception):
            unpacked = Unpacked(path.stat().st_size)
            if is_zip(path.name, stream):
                for name, member in zip_members(stream, unpacked, ("",)):
                    yield name.encode()
                    yield from _chunks(member)
            elif (content := decompressed(stream, unpacked)) is not stream:
                yield from _chunks(content)


def _chunks(stream: Stream) -> Iterator[bytes]:
    return _overlapping(iter(lambda: stream.read(_PIECE), b""))


def _overlapping(pieces: Iterator[bytes]) -> Iterator[bytes]:
    tail = b""
    for piece in pieces:
        yield tail + piece
        tail = piece[-_OVERLAP:]
