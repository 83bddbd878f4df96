"""Opening Brain's SQLite files, all in the same way."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_BUSY_SECONDS = 120


def connect(path: Path | None, schema: str) -> sqlite3.Connection:
    """Open `path`, or an empty database in memory, and create whatever of `schema` it lacks.

    The journal is SQLite's default and not a write-ahead log, which would keep erased text and cannot be shared
    between machines. A reader therefore holds up a writer: fetch rows at once, and keep no cursor open.
    """
    if path and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite would make it without the right to write that a shared home gives its group.
        path.touch()
    db = sqlite3.connect(path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    # Without spilling, a writer shuts readers out only for the moment of its commit.
    db.executescript(f"PRAGMA secure_delete = ON; PRAGMA cache_spill = OFF; {schema}")
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. Inside another transaction it joins that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
