"""What happened to a user's memory and cannot be worked out again: runs, their checks, and suppressed evidence."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from typing import Literal, Self

from brain_pipeline.home import User
from brain_pipeline.sessions.database import connect, transaction
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import parse_uri, turn_uri

_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, writer TEXT NOT NULL, dagster_run TEXT, started_at TEXT NOT NULL, finished_at TEXT NOT NULL,
    status TEXT NOT NULL, sessions INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS checks (run TEXT NOT NULL, name TEXT NOT NULL, problems INTEGER NOT NULL,
    PRIMARY KEY (run, name));
CREATE TABLE IF NOT EXISTS suppressed (uri TEXT NOT NULL, quote TEXT NOT NULL, PRIMARY KEY (uri, quote));
"""


@dataclass(frozen=True)
class Run:
    """One attempt to publish. Its id is in the commit's message, and so outlives a rewrite of the history."""

    id: str
    writer: str
    dagster_run: str | None
    started_at: str
    finished_at: str
    status: Literal["published", "unchanged", "rejected", "failed"]
    sessions: int


class Ledger:
    def __init__(self, user: User) -> None:
        self._user = user
        self.db = connect(user.records if user.exists() else None, _SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def record(self, run: Run, problems_by_check: Mapping[str, int]) -> None:
        with transaction(self.db):
            self.db.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", astuple(run))
            self.db.executemany(
                "REPLACE INTO checks VALUES (?, ?, ?)", [(run.id, *result) for result in problems_by_check.items()]
            )

    def runs(self, limit: int = -1) -> list[Run]:
        """Newest first."""
        rows = self.db.execute("SELECT * FROM runs ORDER BY rowid DESC LIMIT ?", (limit,)).fetchall()
        return [Run(*row) for row in rows]

    def checks(self) -> list[tuple[str, str, int]]:
        """The run, the check and how many problems it found."""
        return self.db.execute("SELECT run, name, problems FROM checks").fetchall()

    def suppress(self, quotes: Iterable[tuple[str, str]]) -> None:
        """Record addresses of evidence, each with words found there, from which nothing is to be learned again."""
        with transaction(self.db):
            self.db.executemany("INSERT OR IGNORE INTO suppressed VALUES (?, ?)", quotes)

    def allow(self, quotes: Iterable[tuple[str, str]]) -> None:
        with transaction(self.db):
            self.db.executemany("DELETE FROM suppressed WHERE uri = ? AND quote = ?", quotes)

    def suppressions(self) -> "Suppressions":
        by_uri: dict[str, list[str]] = {}
        with Store(self._user) as store:
            for uri, quote in self.suppressed():
                session, turn = parse_uri(uri) or (None, None)
                # It follows a turn into the fork or the longer copy that has taken the turn over.
                owner = store.owned_turn(session, turn) if session and turn else None
                by_uri.setdefault(turn_uri(owner.session, owner.turn.id) if owner else uri, []).append(quote)
        return Suppressions(by_uri)

    def suppressed(self) -> list[tuple[str, str]]:
        return self.db.execute("SELECT uri, quote FROM suppressed ORDER BY uri, quote").fetchall()


@dataclass(frozen=True)
class Suppressions:
    by_uri: Mapping[str, list[str]]

    def cover(self, uri: str, quote: str) -> bool:
        """Whether a quote is part of a suppressed one or holds one, since another editor may cut it elsewhere."""
        if uri not in self.by_uri:
            return False
        words = _words(quote)
        return any(words in other or other in words for other in map(_words, self.by_uri[uri]))


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower())) or text
