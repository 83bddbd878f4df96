"""Compressed files and zips as streams. Nothing is unpacked to disk, where secrets would lie unredacted."""

import codecs
import io
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.limits import Unpacked

Stream = io.BufferedReader
_BUFFER = 1 << 17


def opened(path: Path) -> Stream:
    return io.BufferedReader(io.FileIO(path), _BUFFER)


def head(stream: Stream) -> bytes:
    """The first bytes of the text, which stay in the stream."""
    return stream.peek(_BUFFER).removeprefix(codecs.BOM_UTF8)


def is_zip(name: str, stream: Stream) -> bool:
    start = head(stream)
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06")) or (
        name.lower().endswith(".zip") and start.lstrip()[:1] not in (b"{", b"[", b"")
    )


def decompressed(stream: Stream, unpacked: Unpacked) -> Stream:
    """The content of a Zstandard or gzip stream. Any other stream is returned as it is."""
    start = head(stream)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return io.BufferedReader(_Bounded(zstd.ZstdFile(stream), unpacked), _BUFFER)
    if start.startswith(b"\x1f\x8b"):
        import gzip

        return io.BufferedReader(_Bounded(gzip.GzipFile(fileobj=stream), unpacked), _BUFFER)
    return stream


def zip_members(stream: Stream, unpacked: Unpacked, suffixes: tuple[str, ...]) -> Iterator[tuple[str, Stream]]:
    """The members with one of `suffixes`. The sizes that a zip declares can be trusted: `zipfile` stops at them."""
    import zipfile

    try:
        archive = zipfile.ZipFile(stream)
    except zipfile.BadZipFile as error:
        raise BrainError("not a complete zip: download or copy it again") from error
    with archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(suffixes)
            and not PurePosixPath(member.filename).name.startswith(".")
            and "/tool-results/" not in member.filename
        ]
        unpacked.add(sum(member.file_size for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise BrainError("the zip is encrypted: unpack it, and name the folder")
        for member in members:
            with archive.open(member) as content:
                raw: Any = content
                yield member.filename, io.BufferedReader(raw, _BUFFER)


class _Bounded(io.RawIOBase):
    """Counts what comes out of a stream that does not declare its size."""

    def __init__(self, content: io.BufferedIOBase, unpacked: Unpacked) -> None:
        self._content, self._unpacked = content, unpacked

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._content.readinto(buffer)
        self._unpacked.add(count)
        return count
