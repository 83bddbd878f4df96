"""Each session's summary and facts, kept under a key of its content and the recipe, so that neither is made twice."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, Self

import orjson

from brain_pipeline.dream.editor import Fact, Subject, Summary
from brain_pipeline.home import User
from brain_pipeline.sessions.database import connect, transaction
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.uri import turn_uri

Step = Literal["transcript", "summary", "summary file", "facts", "notes", "retired record"]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS done (step TEXT, session TEXT, key TEXT NOT NULL, PRIMARY KEY (step, session)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS summaries (session TEXT PRIMARY KEY, title TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS facts (number INTEGER PRIMARY KEY, session TEXT NOT NULL, fact BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS facts_by_session ON facts (session);
CREATE TABLE IF NOT EXISTS mentions (folded TEXT, name TEXT, kind TEXT, session TEXT, fact INTEGER,
    PRIMARY KEY (folded, name, kind, session, fact)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mentions_by_session ON mentions (session);
-- Pages that lost claims outside a Dream, for the next one to look at.
CREATE TABLE IF NOT EXISTS weakened (path TEXT PRIMARY KEY);
"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class Work:
    """Facts that the owner has suppressed are stored, and never handed out."""

    def __init__(self, user: User) -> None:
        self.db = connect(user.derived / "work.db" if user.exists() else None, _SCHEMA)
        with Ledger(user) as ledger:
            self.suppressions = ledger.suppressions()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def keys(self, step: Step) -> dict[str, str]:
        """The key under which each session last went through `step`."""
        return dict(self.db.execute("SELECT session, key FROM done WHERE step = ?", (step,)).fetchall())

    def mark(self, step: Step, keys: Mapping[str, str]) -> None:
        with transaction(self.db):
            self.db.executemany("REPLACE INTO done VALUES (?, ?, ?)", [(step, *item) for item in keys.items()])

    def unmark(self, step: Step, session_ids: Iterable[str]) -> None:
        self.db.execute(f"DELETE FROM done WHERE step = ? AND session {_AMONG}", (step, _json(session_ids)))

    def put_summaries(self, keys: Mapping[str, str], summaries: Iterable[Summary]) -> None:
        with transaction(self.db):
            self._delete(keys, "summaries")
            self.db.executemany(
                "REPLACE INTO summaries VALUES (?, ?, ?)", [(s.session, s.title, s.text) for s in summaries]
            )
            self.mark("summary", keys)

    def put_facts(self, keys: Mapping[str, str], facts: Iterable[Fact]) -> None:
        with transaction(self.db):
            self._delete(keys, "facts", "mentions")
            for fact in facts:
                row = self.db.execute(
                    "INSERT INTO facts VALUES (NULL, ?, ?)", (fact.session, orjson.dumps(fact).decode())
                )
                self.db.executemany(
                    "INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?, ?)",
                    [(s.name.casefold(), s.name, s.kind, fact.session, row.lastrowid) for s in fact.subjects],
                )
            self.mark("facts", keys)

    def drop(self, session_ids: Sequence[str]) -> None:
        """Discard summaries and facts. The files written from them go when those are next brought up to date."""
        with transaction(self.db):
            self._delete(session_ids, "summaries", "facts", "mentions")
            self.unmark("summary", session_ids)
            self.unmark("facts", session_ids)

    def _delete(self, session_ids: Iterable[str], *tables: str) -> None:
        for table in tables:
            self.db.execute(f"DELETE FROM {table} WHERE session {_AMONG}", (_json(session_ids),))

    def weakened(self) -> list[str]:
        return [path for (path,) in self.db.execute("SELECT path FROM weakened ORDER BY path").fetchall()]

    def set_weakened(self, paths: Iterable[str]) -> None:
        with transaction(self.db):
            self.db.execute("DELETE FROM weakened")
            self.db.execute("INSERT OR IGNORE INTO weakened SELECT value FROM json_each(?)", (_json(paths),))

    def summaries(self) -> dict[str, Summary]:
        return {row[0]: Summary(*row) for row in self.db.execute("SELECT * FROM summaries").fetchall()}

    def of_sessions(self, session_ids: Sequence[str], *, tentative: bool = False) -> list[Fact]:
        return [fact for fact in self._facts(f"session {_AMONG}", session_ids) if tentative or not fact.is_tentative]

    def about(self, names: Sequence[str]) -> list[Fact]:
        return self._facts(
            f"number IN (SELECT fact FROM mentions WHERE folded {_AMONG})", [n.casefold() for n in names]
        )

    def subjects(self) -> list[tuple[Subject, int, int]]:
        rows = self.db.execute(
            "SELECT name, kind, count(*), count(DISTINCT session) FROM mentions GROUP BY folded, name, kind"
        ).fetchall()
        return [(Subject(name, kind), facts, sessions) for name, kind, facts, sessions in rows]

    def _facts(self, condition: str, values: Sequence[str]) -> list[Fact]:
        query = f"SELECT fact FROM facts WHERE {condition} ORDER BY session, number"
        rows = (orjson.loads(row[0]) for row in self.db.execute(query, (_json(values),)).fetchall())
        facts = (Fact(**row | {"subjects": _subjects(row["subjects"])}) for row in rows)
        return [fact for fact in facts if not self.suppressions.cover(turn_uri(fact.session, fact.turn), fact.quote)]


def _subjects(stored: list[dict[str, str]]) -> tuple[Subject, ...]:
    return tuple([_subject(each["name"], each["kind"]) for each in stored])


# Thousands of facts share each subject.
_subject = lru_cache(maxsize=50_000)(Subject)


def _json(values: Iterable[str]) -> str:
    return orjson.dumps(list(values)).decode()
