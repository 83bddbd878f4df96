"""A folder of documents. Each paragraph or list item is a record."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from brain_pipeline.connectors.allowed import Entry
from brain_pipeline.connectors.interface import Query, Reading, Record
from brain_pipeline.errors import BrainError
from brain_pipeline.sessions import limits
from brain_pipeline.sessions.model import timestamp
from brain_pipeline.sessions.redaction import redact_all

MOST_ENTRIES = 100_000
LARGEST_FOLDER_BYTES = 20_000_000
LARGEST_DOCUMENT_BYTES = 1_000_000

_ENDINGS = (".md", ".markdown", ".txt", ".rst", ".org")
_PASSAGE_CHARACTERS = 4000
_NOT_PROSE = re.compile(r"\A---\n.*?\n---\n|^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_BREAK = re.compile(r"\n[ \t]*\n|\n(?=[ \t]{0,16}(?:[-*+] |\d{1,3}[.)] |#{1,6} |\|))")


def read_folder(entry: Entry, _: Query, home: Path) -> Reading:
    """Brain's `home` is left out, since it holds Brain's own text and that of other users."""
    root = Path(entry.target).expanduser().resolve()
    if root.is_relative_to(home):
        raise BrainError(f"{root} is inside Brain's home, and Brain's own text is never evidence")
    if not root.is_dir():
        raise BrainError(f"there is no folder {root}")
    documents = {path: path.stat() for path in _documents(root, home)}
    sizes = (status.st_size for status in documents.values() if status.st_size <= LARGEST_DOCUMENT_BYTES)
    limits.check(sum(sizes), LARGEST_FOLDER_BYTES, f"the text in {root}", "bytes")
    names = redact_all([str(path.relative_to(root)) for path in documents])
    reading, read = Reading(), []
    for (path, status), name in zip(documents.items(), names, strict=True):
        label = " ".join(["Document", *name.split()])
        try:
            limits.check(status.st_size, LARGEST_DOCUMENT_BYTES, "it", "bytes")
            read.append((label, timestamp(datetime.fromtimestamp(status.st_mtime, UTC)), _text(path)))
        except (BrainError, OSError, UnicodeDecodeError) as error:
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else error
            reading.unread[label] = f"{name} was left out: {cause}"
    # Whole documents are redacted, since a key may run over several paragraphs.
    for (label, written_at, _text_read), text in zip(read, redact_all([text for *_, text in read]), strict=True):
        reading.records += [Record(entry.name, passage, label, passage, written_at) for passage in _passages(text)]
    reading.records.sort(key=lambda record: record.date or "", reverse=True)
    return reading


def _documents(root: Path, home: Path) -> Iterator[Path]:
    """Hidden entries are passed over, and so is every symbolic link, which could lead out of the folder."""
    folders, seen = [root], 0
    while folders:
        for entry in sorted(os.scandir(folders.pop()), key=lambda entry: entry.name):
            seen += 1
            limits.check(seen, MOST_ENTRIES, str(root), "files")
            if entry.name.startswith(".") or entry.path == str(home):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(Path(entry.path))
            elif entry.is_file(follow_symlinks=False) and entry.name.lower().endswith(_ENDINGS):
                yield Path(entry.path)


def _text(path: Path) -> str:
    with open(path, encoding="utf-8-sig", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW)) as stream:
        return stream.read()


def _passages(text: str) -> Iterator[str]:
    for block in _BREAK.split(_NOT_PROSE.sub("\n\n", text)):
        for start in range(0, len(block), _PASSAGE_CHARACTERS):
            if passage := block[start : start + _PASSAGE_CHARACTERS].strip():
                yield passage
