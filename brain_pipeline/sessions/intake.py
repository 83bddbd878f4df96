"""Putting a session into the store, so that neither the order nor the repetition of imports matters."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

import orjson

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.sessions.database import transaction
from brain_pipeline.sessions.deletions import Deletions
from brain_pipeline.sessions.model import CONTENT_ID_PREFIX, Session, Turn, now
from brain_pipeline.sessions.store import TURN_COLUMNS, Store

# `grown` covers every newer copy, edits and rewinds too; `unchanged` covers every older one.
Outcome = Literal["new", "grown", "unchanged", "forgotten", "out of scope"]


@dataclass(frozen=True)
class _Copy:
    """A session as one file had it."""

    updated_at: str
    saved_at: float
    header: list[str | bool | None]
    turns: list[str]

    def rank(self) -> tuple[str, float, list[str], str]:
        return self.updated_at, self.saved_at, self.turns, repr(self.header)

    def covers(self, other: "_Copy") -> bool:
        """Whether `other` is this copy as it was at some earlier point."""
        if self.turns[: len(other.turns)] != other.turns or self.updated_at < other.updated_at:
            return False
        return len(self.turns) > len(other.turns) or self.updated_at > other.updated_at or self.header == other.header


def put(store: Store, session: Session, saved_at: float = 0.0) -> Outcome:
    """Store a redacted session, whole or not at all. The caller holds the user's `write` lock.

    `saved_at`, the file's modification time, decides between copies that differ and whose own times do not tell.
    Call it inside `transaction(store.db)` to store many sessions in one commit: a refusal comes before any write.
    """
    session = replace(session, turns=_with_ids(session), started_at=session.started_at or _first_time(session))
    digests = {t.id: digest(t.id, t.role, t.text, t.at or "", t.speaker or "") for t in session.turns}
    # Ids are settled before any turn is left out, so that leaving one out renames nothing.
    ids = [session.id] if session.id else _content_ids(session, digests.values())
    if not (in_scope := store.scope.admit(replace(session, id=ids[-1]))):
        return "out of scope"
    with transaction(store.db):
        if not (admitted := Deletions(store.db).admit(in_scope, ids)):
            return "forgotten"
        kept = [digests[turn.id] for turn in admitted.turns]
        return _put_copy(store, admitted, kept, saved_at) if session.id else _put_unnamed(store, admitted, kept, ids)


def _first_time(session: Session) -> str | None:
    return min((turn.at for turn in session.turns if turn.at), default=None)


def _with_ids(session: Session) -> tuple[Turn, ...]:
    turns: dict[str, Turn] = {}
    previous = ""
    for turn in session.turns:
        named = turn if turn.id else replace(turn, id=digest(previous, turn.role, turn.text)[:12])
        if turns.setdefault(named.id, named) != named:
            raise BrainError(f"two different turns have the id {named.id!r}")
        previous = named.id
    # A named copy without turns says that, as of its time, all of them were withdrawn.
    if not turns and not (session.id and session.updated_at):
        raise BrainError("the session has no turns")
    return tuple(turns.values())


def _content_ids(session: Session, digests: Iterable[str]) -> list[str]:
    """The id of a session that has none, after each of its turns. All of it counts, since two chats may open alike."""
    return [CONTENT_ID_PREFIX + chain for chain in accumulate(digests, digest, initial=session.started_at or "")][1:]


def _put_unnamed(store: Store, session: Session, digests: list[str], ids: list[str]) -> Outcome:
    """Store a session that is named by its content, in place of its shorter copies."""
    db = store.db
    if db.execute("SELECT 1 FROM earlier_ids WHERE id = ?", ids[-1:]).fetchall():
        return "unchanged"
    shorter = db.execute(
        "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?))", (_json(ids[:-1]),)
    ).fetchall()
    outcome = _put_copy(store, session, digests, 0.0)
    for (session_id,) in shorter:
        remove(store, session_id)
    db.executemany("INSERT OR IGNORE INTO earlier_ids VALUES (?, ?)", [(earlier, ids[-1]) for earlier in ids[:-1]])
    return "grown" if shorter else outcome


def _put_copy(store: Store, session: Session, digests: list[str], saved_at: float) -> Outcome:
    db = store.db
    updated_at = max(session.updated_at or "", session.started_at or "", *(turn.at or "" for turn in session.turns))
    incoming = _Copy(updated_at, saved_at, _header(session), digests)
    copies = _copies(store, session.id)
    if any(copy.covers(incoming) for copy in copies):
        return "unchanged"
    before = max(copies, key=_Copy.rank, default=None)
    if before:
        _refuse_another_conversation(store, session, before, incoming)
    copies = [copy for copy in copies if not incoming.covers(copy)] + [incoming]
    live = max(copies, key=_Copy.rank)

    db.execute("REPLACE INTO copies VALUES (?, ?)", (session.id, orjson.dumps(copies)))
    db.executemany(
        f"INSERT OR IGNORE INTO turns (session, digest, position, {TURN_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (session.id, turn_digest, None if before else position, t.id, t.role, t.text, t.at, t.speaker, t.origin)
            for position, (t, turn_digest) in enumerate(zip(session.turns, digests, strict=True))
        ],
    )
    if live is before:
        return "unchanged"
    if before:
        positions = {turn_digest: position for position, turn_digest in enumerate(live.turns)}
        stored = db.execute("SELECT rowid, digest, position FROM turns WHERE session = ?", (session.id,)).fetchall()
        db.executemany(
            "UPDATE turns SET position = ? WHERE rowid = ?",
            [(positions.get(key), rowid) for rowid, key, position in stored if positions.get(key) != position],
        )
    was = _digest_of(store, session.id)
    db.execute(
        "REPLACE INTO sessions (id, started_at, title, source, project, forked, updated_at, stored_at, digest, turns,"
        " characters) VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', 0, 0)",
        (session.id, *live.header, live.updated_at or None, now()),
    )
    refresh(store, {session.id, *_share_turns(store, session.id, is_new=not before)})
    if not before:
        return "new"
    return "unchanged" if _digest_of(store, session.id) == was else "grown"


def _digest_of(store: Store, session_id: str) -> object:
    return store.db.execute("SELECT digest FROM sessions WHERE id = ?", (session_id,)).fetchall()


def _header(session: Session) -> list[str | bool | None]:
    return [session.started_at, session.title, session.source, session.project, session.forked]


def _copies(store: Store, session_id: str) -> list[_Copy]:
    rows = store.db.execute("SELECT copies FROM copies WHERE session = ?", (session_id,)).fetchall()
    return [_Copy(**fields) for fields in orjson.loads(rows[0][0])] if rows else []


def _refuse_another_conversation(store: Store, session: Session, stored: _Copy, incoming: _Copy) -> None:
    """An id that two files happen to share must not make one conversation retract the other."""
    if session.source != "native" or stored.header[0] == incoming.header[0]:
        return
    texts = {text for (text,) in store.db.execute("SELECT text FROM turns WHERE session = ?", (session.id,)).fetchall()}
    if texts.isdisjoint(turn.text for turn in session.turns):
        raise BrainError(
            f"another conversation is already stored as session {session.id!r} "
            "(a different start, and no turn in common): give this one another id"
        )


def _share_turns(store: Store, session_id: str, *, is_new: bool = False) -> set[str]:
    """Give each turn that this session shares with others one owner. Returns the sessions whose share changed."""
    # A newcomer can only take a turn from its owner, so the other copies need no look, however many there are.
    rivals = "copied = 0" if is_new else "1"
    rows = store.db.execute(
        f"SELECT rowid, origin, session, copied FROM turns WHERE position IS NOT NULL AND {rivals} AND origin IN"
        " (SELECT origin FROM turns WHERE session = ?)",
        (session_id,),
    ).fetchall()
    holders = {holder for _, _, holder, _ in rows}
    seniority = {holder: _seniority(store, holder) if len(holders) > 1 else () for holder in holders}
    order = {holder: place for place, holder in enumerate(sorted(holders, key=lambda h: (seniority[h], h)))}
    owners: dict[str, str] = {}
    changed = set()
    for rowid, origin, holder, copied in sorted(rows, key=lambda row: order[row[2]]):
        if (owners.setdefault(origin, holder) != holder) != copied:
            store.db.execute("UPDATE turns SET copied = NOT copied WHERE rowid = ?", (rowid,))
            changed.add(holder)
    return changed


def _seniority(store: Store, session_id: str) -> tuple[object, ...]:
    """An original comes before a fork; otherwise the session that went on first after the shared part does."""
    forked = store.db.execute("SELECT forked FROM sessions WHERE id = ?", (session_id,)).fetchall()
    times = store.db.execute(
        "SELECT coalesce(at, '') FROM turns WHERE session = ? AND position IS NOT NULL ORDER BY position", (session_id,)
    ).fetchall()
    return forked, times


def remove(store: Store, session_id: str) -> None:
    """Delete a session. Turns that it owned pass to the sessions that copied them."""
    db = store.db
    db.execute("UPDATE turns SET position = NULL WHERE session = ?", (session_id,))
    heirs = _share_turns(store, session_id)
    for table in ("turns", "copies", "earlier_ids"):
        db.execute(f"DELETE FROM {table} WHERE session = ?", (session_id,))
    db.execute("DELETE FROM sessions WHERE id = ?", (session_id,))
    refresh(store, heirs)


def cut(store: Store, session: Session, erased: set[str]) -> None:
    """Delete the turns with these digests from a session and every copy of it, and give it the header of `session`."""
    db = store.db
    db.executemany("DELETE FROM turns WHERE session = ? AND digest = ?", [(session.id, key) for key in erased])
    copies = [
        replace(copy, header=_header(session), turns=[key for key in copy.turns if key not in erased])
        for copy in _copies(store, session.id)
    ]
    db.execute("REPLACE INTO copies VALUES (?, ?)", (session.id, orjson.dumps(copies)))
    db.execute("UPDATE sessions SET title = ?, project = ? WHERE id = ?", (session.title, session.project, session.id))
    refresh(store, [session.id])


def refresh(store: Store, session_ids: Iterable[str]) -> None:
    """Bring digests, counts and the store's revision up to date after turns have changed."""
    db = store.db
    for session_id in session_ids:
        header = db.execute("SELECT id, started_at, title, source, project FROM sessions WHERE id = ?", (session_id,))
        rows = db.execute(
            "SELECT digest, length(text) FROM turns WHERE session = ? AND position IS NOT NULL AND NOT copied"
            " ORDER BY position",
            (session_id,),
        ).fetchall()
        content = digest(_json(header.fetchall()), *(row[0] for row in rows))
        db.execute(
            "UPDATE sessions SET digest = ?, turns = ?, characters = ? WHERE id = ?",
            (content, len(rows), sum(row[1] for row in rows), session_id),
        )
    db.execute("REPLACE INTO revision (rowid, number) VALUES (1, ?)", (store.revision() + 1,))


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
