"""Which files have been read, so that one that has not changed is not opened again."""

import stat
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import orjson

from brain_pipeline.files import digest
from brain_pipeline.sessions.database import connect, transaction
from brain_pipeline.sessions.readers.registry import readers_version
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.walk import FoundFile

# A path can name a person or a project, and forgetting would not find it here, so only its hash is kept.
_SCHEMA = """CREATE TABLE IF NOT EXISTS read_files (
    path_hash TEXT PRIMARY KEY, stamp TEXT NOT NULL, sessions INTEGER NOT NULL, skipped BLOB NOT NULL) WITHOUT ROWID;"""


@dataclass
class FileTally:
    """What one file held."""

    file: FoundFile
    sessions: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    failures: int = 0


class FileCache:
    def __init__(self, store: Store) -> None:
        self._db = connect(store.user.records, _SCHEMA)
        # A wider scope lets in what was left out before.
        self._version = digest(readers_version(), ascii(store.scope))

    def close(self) -> None:
        self._db.close()

    def get(self, file: FoundFile) -> FileTally | None:
        rows = self._db.execute(
            "SELECT sessions, skipped FROM read_files WHERE path_hash = ? AND stamp = ?", self._key(file)
        ).fetchall()
        return FileTally(file, rows[0][0], Counter(orjson.loads(rows[0][1]))) if rows else None

    def put(self, tallies: Iterable[FileTally]) -> None:
        """A file with a failure is left out, so that it is tried and reported again."""
        rows = [
            (*self._key(tally.file), tally.sessions, orjson.dumps(tally.skipped))
            for tally in tallies
            if not tally.failures and stat.S_ISREG(tally.file.status.st_mode)
        ]
        with transaction(self._db):
            self._db.executemany("REPLACE INTO read_files VALUES (?, ?, ?, ?)", rows)

    def _key(self, file: FoundFile) -> tuple[str, str]:
        # What a folder skips, naming it reads or fails, so each way of coming to a file has its own row.
        path_hash = digest(ascii(file.real_path), f"{file.named} {file.may_be_note}")
        status = file.status
        # The change time catches a rewrite that restored the modification time.
        return path_hash, f"{self._version} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
