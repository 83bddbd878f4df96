"""The deletion log. It knows a forgotten turn again, in any import, without holding a word of it."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from brain_pipeline.home import User
from brain_pipeline.sessions.model import CONTENT_ID_PREFIX, Session, Turn, now
from brain_pipeline.sessions.scope import without_turns
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import RECORD, record_identity

# What a mark is made from, before it is hashed.
Key = tuple[str, ...]

_ANY_TIME = "~"


def forget_epoch(user: User) -> int:
    with Store(user) as store:
        return int(store.db.execute("SELECT count(*) FROM deletions").fetchall()[0][0])


def session_key(session: Session, part: str = "all", session_id: str | None = None) -> Key:
    """Stands for a whole session, its `title` or its `project`. The start tells apart sessions that share an id."""
    return "session", part, session_id or session.id, session.started_at or ""


def turn_keys(session: Session, turn: Turn, *, this_wording: bool = False) -> Iterator[Key]:
    """The ways in which a turn may come back: in its session, a fork, a longer copy, or an export under other ids.

    Unless `this_wording`, they also stand for whatever the turn is edited into.
    """
    yield "wording", session.id, session.started_at or "", turn.id, turn.text
    if not this_wording:
        yield "turn", session.id, session.started_at or "", turn.id
    if turn.origin:
        yield "origin", turn.origin
    if session.id.startswith(CONTENT_ID_PREFIX):
        yield "id", session.started_at or "", turn.id, turn.text
    if turn.at:
        yield "said", turn.at, turn.text


def text_key(turn: Turn) -> Key:
    """Stands for these very words, wherever they were said before the deletion. Said afterwards, they are new."""
    return "text", turn.text


def record_key(snapshot: Session) -> Key:
    """Stands for a connector's record in every version, and for every occurrence of an event."""
    return RECORD, record_identity(snapshot.id)


class Deletions:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._log = db.execute("SELECT at, salt, since, until FROM deletions ORDER BY epoch").fetchall()
        self._salt: bytes = self._log[0][1] if self._log else os.urandom(16)

    def add(self, keys: Iterable[Key], turns: int, since: str | None, until: str | None) -> None:
        """Log one `forget`. With days given, whatever else was said in them stays out as well."""
        at = now()
        self._db.execute("INSERT INTO deletions VALUES (NULL, ?, ?, ?, ?, ?)", (at, self._salt, turns, since, until))
        self._db.executemany(
            "REPLACE INTO marks VALUES (?, ?)",
            [(self._mark(key), at if key[0] == "text" else _ANY_TIME) for key in keys],
        )
        self._log.append((at, self._salt, since, until))

    def admit(self, session: Session, ids: Sequence[str] = ()) -> Session | None:
        """What has not been forgotten of a session. `ids` are those that it had when it was shorter."""
        if not self._log:
            return session
        names = ids or [session.id]

        def marked(part: str) -> bool:
            return self._holds([session_key(session, part, name) for name in names], "")

        if marked("all"):
            return None
        gone = {place for place, turn in enumerate(session.turns) if self._covers(session, turn)}
        left = without_turns(session, gone, drop_title=marked("title"))
        return replace(left, project=None) if left and marked("project") else left

    def _covers(self, session: Session, turn: Turn) -> bool:
        if turn.role == RECORD and (
            self._holds([record_key(session)], "")
            or any((since or until) and within(session.started_at, since, until) for *_, since, until in self._log)
        ):
            return True
        said_at = session.said_at(turn) or ""
        if said_at and any(
            (since or until) and said_at <= at and within(said_at, since, until) for at, _, since, until in self._log
        ):
            return True
        return self._holds([*turn_keys(session, turn), text_key(turn)], said_at)

    def _holds(self, keys: Sequence[Key], said_at: str) -> bool:
        query = "SELECT 1 FROM marks WHERE mark = ? AND at > ?"
        return any(self._db.execute(query, (self._mark(key), said_at)).fetchall() for key in keys)

    def _mark(self, key: Key) -> bytes:
        return hashlib.blake2b("\x1f".join(key).encode(), key=self._salt, digest_size=16).digest()


def within(said_at: str | None, since: str | None, until: str | None) -> bool:
    """Whether a time falls on or between two days. An undated turn falls in no range."""
    if not since and not until:
        return True
    return said_at is not None and (since or "") <= said_at[:10] <= (until or _ANY_TIME)
