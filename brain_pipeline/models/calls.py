"""The record of every call to a language model, and the budgets that it enforces. It holds no text."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.sessions.database import connect, transaction
from brain_pipeline.sessions.model import now
from brain_pipeline.settings import ModelSettings

Purpose = Literal["read", "update", "verify", "ask", "recall", "doctor", "judge", "tune"]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS model_calls (
    id TEXT PRIMARY KEY, run TEXT NOT NULL, started_at TEXT NOT NULL, purpose TEXT NOT NULL, model TEXT NOT NULL,
    status TEXT NOT NULL, input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL, milliseconds INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS model_calls_by_time ON model_calls (started_at);
CREATE INDEX IF NOT EXISTS model_calls_by_run ON model_calls (run);
"""

_shared_runs: ContextVar[set[str] | None] = ContextVar("shared_runs", default=None)


class BudgetError(BrainError):
    """The next call might not fit in what is left of a budget."""


@dataclass(frozen=True)
class Usage:
    # Including those that the provider read from its prompt cache.
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Call:
    id: str
    run: str
    started_at: str
    purpose: str
    model: str
    # `ok`, a `Fault`, or `started` while it lasts and if its process died.
    status: str
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    milliseconds: int


@dataclass(frozen=True)
class Spend:
    # None with the embedded editor.
    model: str | None
    calls: int
    tokens: int
    tokens_today: int
    tokens_per_day: int | None


@contextmanager
def one_budget() -> Iterator[None]:
    """Count the runs that start inside, such as the batches of one `brain dream`, against one run's budget."""
    token = _shared_runs.set(set())
    try:
        yield
    finally:
        _shared_runs.reset(token)


class CallLog:
    """Threads may share it: each operation has its own connection."""

    def __init__(self, user: User, run: str | None = None) -> None:
        self.user = user
        self.run = run or os.urandom(5).hex()
        shared = _shared_runs.get()
        self._runs = set() if shared is None else shared
        self._runs.add(self.run)

    def calls(self) -> list[Call]:
        with self._open() as db:
            return [Call(*row) for row in db.execute("SELECT * FROM model_calls ORDER BY rowid").fetchall()]

    def spend(self) -> Spend:
        settings = self.user.home.settings().model
        with self._open() as db:
            calls = db.execute("SELECT count(*) FROM model_calls").fetchall()[0][0]
            tokens, today = _tokens_since(db, ""), _tokens_since(db, now()[:10])
        if settings is None:
            return Spend(None, calls, tokens, today, None)
        return Spend(settings.name, calls, tokens, today, settings.tokens_per_day)

    def reserve(self, settings: ModelSettings, purpose: Purpose, model: str, most: Usage) -> str:
        """Record a call at the most that it can cost, before it is made, so that no other process spends that too."""
        self.user.create()
        call, started_at = os.urandom(8).hex(), now()
        with self._open() as db, transaction(db):
            in_run = sum(_tokens(db, "run = ?", run) for run in list(self._runs))
            limits = [
                ("tokens_per_day", settings.tokens_per_day, _tokens_since(db, started_at[:10]), "after midnight UTC"),
                ("tokens_per_run", settings.tokens_per_run, in_run, "again"),
            ]
            for name, limit, spent, when in limits:
                if spent + most.total > limit:
                    go_on = f"run {when} to go on, or raise it" if most.total <= limit else "raise it"
                    raise BudgetError(
                        f"the budget model.{name} in brain.toml is {limit:,}, {spent:,} tokens are spent, and the "
                        f"next call may take {most.total:,}; nothing paid for is lost: {go_on}"
                    )
            db.execute(
                "INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, 'started', ?, 0, ?, 0)",
                (call, self.run, started_at, purpose, model, most.input_tokens, most.output_tokens),
            )
        return call

    def settle(self, call: str, status: str, usage: Usage, seconds: float) -> None:
        with self._open() as db:
            db.execute(
                "UPDATE model_calls SET status = ?, input_tokens = ?, cached_tokens = ?, output_tokens = ?,"
                " milliseconds = ? WHERE id = ?",
                (status, usage.input_tokens, usage.cached_tokens, usage.output_tokens, round(seconds * 1000), call),
            )

    def _open(self) -> "closing[Connection]":
        return closing(connect(self.user.records if self.user.exists() else None, _SCHEMA))


def _tokens_since(db: Connection, day: str) -> int:
    return _tokens(db, "started_at >= ?", day)


def _tokens(db: Connection, condition: str, value: str) -> int:
    query = f"SELECT total(input_tokens + output_tokens) FROM model_calls WHERE {condition}"
    return int(db.execute(query, (value,)).fetchall()[0][0])
