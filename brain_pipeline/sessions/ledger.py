"""What happened to a user's memory and cannot be worked out again: runs, their checks, and suppressed evidence."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from typing import Literal, Self

from brain_pipeline.home import User
from brain_pipeline.sessions.database import connect, transaction

_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, writer TEXT NOT NULL, dagster_run TEXT, started_at TEXT NOT NULL, finished_at TEXT NOT NULL,
    status TEXT NOT NULL, sessions INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS checks (run TEXT NOT NULL, name TEXT NOT NULL, problems INTEGER NOT NULL,
    PRIMARY KEY (run, name));
-- Keyed by turn and words, not by session, so that it holds for a fork's copy of the turn too.
CREATE TABLE IF NOT EXISTS suppressed (turn TEXT NOT NULL, quote TEXT NOT NULL, PRIMARY KEY (turn, quote));
CREATE TABLE IF NOT EXISTS epoch (number INTEGER NOT NULL);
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

    def epoch(self) -> int:
        """How often something has been forgotten. A stage from an earlier epoch is void."""
        return int(self.db.execute("SELECT coalesce(max(number), 0) FROM epoch").fetchall()[0][0])

    def suppress(self, quotes: Iterable[tuple[str, str]]) -> None:
        """Record turn ids, each with words of that turn, from which nothing is to be learned again."""
        with transaction(self.db):
            self.db.executemany("INSERT OR IGNORE INTO suppressed VALUES (?, ?)", quotes)

    def suppressions(self) -> "Suppressions":
        by_turn: dict[str, list[str]] = {}
        for turn, quote in self.db.execute("SELECT turn, quote FROM suppressed ORDER BY turn, quote").fetchall():
            by_turn.setdefault(turn, []).append(quote)
        return Suppressions(by_turn)


@dataclass(frozen=True)
class Suppressions:
    by_turn: Mapping[str, list[str]]

    def cover(self, turn: str, quote: str) -> bool:
        """Whether a quote is part of a suppressed one or holds one, since another editor may cut it elsewhere."""
        if turn not in self.by_turn:
            return False
        words = _words(quote)
        return any(words in other or other in words for other in map(_words, self.by_turn[turn]))


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower())) or text
