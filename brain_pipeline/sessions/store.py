"""The stored sessions: what everything else reads as evidence. `intake` is their only writer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from brain_pipeline.home import User
from brain_pipeline.sessions.database import connect
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.uri import RECORD_SCHEME

if TYPE_CHECKING:
    from brain_pipeline.sessions.scope import Scope

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, started_at TEXT, updated_at TEXT, title TEXT, source TEXT NOT NULL, project TEXT,
    forked INTEGER NOT NULL, stored_at TEXT NOT NULL,
    digest TEXT NOT NULL, turns INTEGER NOT NULL, characters INTEGER NOT NULL);
-- One row per wording of a turn. `position` is null once it is retracted; `copied` marks a fork's copy.
CREATE TABLE IF NOT EXISTS turns (
    session TEXT NOT NULL, digest TEXT NOT NULL, position INTEGER, copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL, role TEXT NOT NULL, at TEXT, speaker TEXT, origin TEXT, text TEXT NOT NULL);
CREATE UNIQUE INDEX IF NOT EXISTS turns_by_session ON turns (session, id, digest);
CREATE INDEX IF NOT EXISTS turns_by_origin ON turns (origin, copied) WHERE origin IS NOT NULL;
-- The copies of a session that no other copy extends. The newest of them is the live one.
CREATE TABLE IF NOT EXISTS copies (session TEXT PRIMARY KEY, copies BLOB NOT NULL);
-- For a session whose id comes from its content: the id that each shorter copy of it has.
CREATE TABLE IF NOT EXISTS earlier_ids (id TEXT NOT NULL, session TEXT NOT NULL, PRIMARY KEY (id, session))
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS revision (number INTEGER NOT NULL);
-- The deletion log: one row per `forget`, and salted hashes by which what it erased is known again.
CREATE TABLE IF NOT EXISTS deletions (epoch INTEGER PRIMARY KEY, at TEXT NOT NULL, salt BLOB NOT NULL,
    turns INTEGER NOT NULL, since TEXT, until TEXT);
CREATE TABLE IF NOT EXISTS marks (mark BLOB PRIMARY KEY, at TEXT NOT NULL) WITHOUT ROWID;
"""
TURN_COLUMNS = "id, role, text, at, speaker, origin"


@dataclass(frozen=True, slots=True)
class SessionInfo:
    id: str
    # Changes whenever `Store.session(id)` would return something else.
    digest: str
    started_at: str | None
    updated_at: str | None
    title: str | None
    source: str
    project: str | None
    turns: int
    characters: int
    stored_at: str


@dataclass(frozen=True, slots=True)
class StoredTurn:
    session: str
    turn: Turn
    said_at: str | None
    retracted: bool


class Store:
    """One user's sessions. A user who has stored nothing reads as empty, and nothing is created for them."""

    def __init__(self, user: User) -> None:
        self.user = user
        self.db = connect(user.records if user.exists() else None, _SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @cached_property
    def scope(self) -> "Scope":
        from brain_pipeline.sessions.scope import load_scope

        return load_scope(self.user)

    def revision(self) -> int:
        """A number that grows with every change to the sessions: the cheap way to learn that there was none."""
        return int(self.db.execute("SELECT coalesce(max(number), 0) FROM revision").fetchall()[0][0])

    def catalogue(self) -> list[SessionInfo]:
        """Every session that has a turn of its own, oldest first and undated ones before all. Snapshots are none."""
        rows = self.db.execute(
            "SELECT id, digest, started_at, updated_at, title, source, project, turns, characters, stored_at"
            f" FROM sessions WHERE turns AND id NOT GLOB '{RECORD_SCHEME}*' ORDER BY started_at, id"
        )
        return [SessionInfo(*row) for row in rows.fetchall()]

    def session(self, session_id: str) -> Session | None:
        """A session with its own live turns: none that is retracted, and none that it copied from another."""
        rows = self.db.execute(
            "SELECT s.started_at, s.updated_at, s.title, s.source, s.project, s.forked,"
            " t.id, t.role, t.text, t.at, t.speaker, t.origin FROM sessions s JOIN turns t ON t.session = s.id"
            " WHERE s.id = ? AND position IS NOT NULL AND NOT copied ORDER BY position",
            (session_id,),
        ).fetchall()
        if not rows:
            return None
        started_at, updated_at, title, source, project, forked = rows[0][:6]
        turns = tuple(Turn(*row[6:]) for row in rows)
        return Session(session_id, turns, started_at, updated_at, title, source, project, bool(forked))

    def sessions(self) -> Iterator[Session]:
        return filter(None, (self.session(info.id) for info in self.catalogue()))

    def current_id(self, session_id: str) -> str:
        """The id under which a session is stored now. One named by its content gets a new id when it grows."""
        rows = self.db.execute("SELECT min(session) FROM earlier_ids WHERE id = ?", (session_id,)).fetchall()
        return str(rows[0][0] or session_id)

    def turn(self, session_id: str, turn_id: str) -> StoredTurn | None:
        """What a citation points at: the live wording of a turn if there is one, else the retracted one."""
        session_id = self.current_id(session_id)
        rows = self.db.execute(
            f"SELECT {TURN_COLUMNS}, position, (SELECT started_at FROM sessions WHERE sessions.id = session)"
            " FROM turns WHERE session = ? AND id = ? ORDER BY position IS NULL LIMIT 1",
            (session_id, turn_id),
        ).fetchall()
        if not rows:
            return None
        *fields, position, started_at = rows[0]
        turn = Turn(*fields)
        return StoredTurn(session_id, turn, turn.at or started_at, retracted=position is None)

    def wordings(self, session_id: str, turn_id: str) -> list[str]:
        """Every text that a turn has had."""
        query = "SELECT text FROM turns WHERE session = ? AND id = ?"
        return [text for (text,) in self.db.execute(query, (self.current_id(session_id), turn_id)).fetchall()]

    def earlier_ids(self, session_id: str) -> list[str]:
        return [
            row[0] for row in self.db.execute("SELECT id FROM earlier_ids WHERE session = ?", (session_id,)).fetchall()
        ]

    def owned_turn(self, session_id: str, turn_id: str) -> StoredTurn | None:
        """A live turn, in the session that owns it now: another one, if this session only holds a copy."""
        found = self.turn(session_id, turn_id)
        if found and found.turn.origin:
            owners = self.db.execute(
                "SELECT session, id FROM turns WHERE origin = ? AND position IS NOT NULL AND NOT copied",
                (found.turn.origin,),
            ).fetchall()
            found = self.turn(*owners[0]) if owners else None
        return None if found is None or found.retracted else found
