"""From one file to its sessions: unpack it, find the reader that knows its structure, and say what went wrong."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions import limits
from brain_pipeline.sessions.ingest_report import Failure
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.readers.interface import Refused, Skipped
from brain_pipeline.sessions.readers.registry import reader_for
from brain_pipeline.sessions.readers.source import Source
from brain_pipeline.sessions.readers.streams import Stream, decompressed, head, is_zip, opened, zip_members
from brain_pipeline.sessions.walk import FoundFile

_NOTE_SUFFIXES = (".md", ".markdown", ".txt")
# A file with such a name is meant to be read, so damage in it is a failure even when its format cannot be told.
_TRANSCRIPT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".zip", ".zst", ".gz")
_OPENS_AS_JSON = re.compile(rb"\s*(?:\{\s*\"|\[\s*\{)")
_OPENS_AS_LOG = re.compile(rb'\{"(?:parentUuid|sessionId|type|timestamp)"')
_UNKNOWN = (
    "no sessions in a known format: Brain reads Claude Code, Codex and Gemini CLI transcripts, ChatGPT and Claude.ai "
    'exports, JSON with "turns" or "messages", and .md or .txt notes that are not zipped'
)


@dataclass(frozen=True)
class Located:
    path: str
    line: int | None
    # A number counts the damaged records that a log was read without.
    item: Session | Skipped | Failure | int


def read_file(file: FoundFile) -> Iterator[Located]:
    """Everything that `file` holds, and at least one thing. It never raises for what is in the file."""
    name, anything = str(file.path), False
    try:
        limits.check(file.status.st_size, limits.FILE_BYTES, "the file", "bytes")
        with opened(file.path) as stream:
            for located in _read(file, name, stream, limits.Unpacked(file.status.st_size), depth=0):
                anything = True
                yield located
    except (OSError, BrainError) as error:
        yield Located(name, None, Failure.of(name, error))
        return
    if anything:
        return
    if not file.named:
        yield Located(name, None, Skipped("not a transcript"))
    elif file.status.st_size == 0:
        yield Located(name, None, Failure(name, None, "the file is empty"))
    else:
        yield Located(name, None, Failure(name, None, _UNKNOWN))


def _read(file: FoundFile, name: str, stream: Stream, unpacked: limits.Unpacked, depth: int) -> Iterator[Located]:
    expected = name.lower().endswith(_TRANSCRIPT_SUFFIXES) or (file.named and depth == 0)
    try:
        if expected:
            stream = decompressed(stream, unpacked)
        if expected and is_zip(name, stream):
            limits.check(depth + 1, limits.ARCHIVE_DEPTH, "the nesting", "zips")
            for member, content in zip_members(stream, unpacked, _TRANSCRIPT_SUFFIXES):
                yield from _read(file, f"{name}/{member}", content, unpacked, depth + 1)
        elif depth == 0 and name.lower().endswith(_NOTE_SUFFIXES):
            yield from _read_text(file, stream)
        elif name.lower().endswith(_TRANSCRIPT_SUFFIXES) or _OPENS_AS_JSON.match(head(stream)):
            yield from _read_json(Source(name, stream, file.path if depth == 0 else None), expected)
    # Decompressors raise errors of many classes, and so may an outside reader.
    except Exception as error:
        yield Located(name, None, Failure.of(name, error))


def _read_text(file: FoundFile, stream: Stream) -> Iterator[Located]:
    """A note, unless it is a transcript that an editor saved as text."""
    from brain_pipeline.sessions.readers.notes import read_note

    if not file.may_be_note:
        return
    name = str(file.path)
    limits.check(file.status.st_size, limits.NOTE_BYTES, "the note", "bytes")
    is_json, content = _OPENS_AS_JSON.match(head(stream)), stream.read(limits.NOTE_BYTES)
    if is_json:
        yield from _read_json(Source(name, io.BufferedReader(io.BytesIO(content)), file.path), expected=True)
    elif note := read_note(PurePath(file.real_path), content, file.status.st_mtime):
        yield Located(name, None, note)


def _read_json(source: Source, expected: bool) -> Iterator[Located]:
    name = source.name
    reader = reader_for(source.opening())
    if reader is None:
        if name.endswith(".jsonl") and source.only_unfinished() and _OPENS_AS_LOG.match(source.head):
            yield Located(name, None, Skipped("still being written"))
        elif expected and (damage := source.first_damage()):
            yield Located(name, damage.line, Failure(name, damage.line, damage.cause))
        return
    try:
        for item in reader.read(source):
            if isinstance(item, Refused):
                yield Located(name, item.line, Failure(name, item.line, item.cause))
            else:
                yield Located(name, source.line, item)
    except BrainError as error:
        yield Located(name, source.line, Failure.of(name, error, source.line))
    if source.bad_records:
        yield Located(name, None, source.bad_records)
