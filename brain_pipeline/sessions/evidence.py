"""What a citation's address leads to."""

from dataclasses import dataclass

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import RECORD_SCHEME, parse_uri, turn_uri


@dataclass(frozen=True)
class Evidence:
    uri: str
    session: str
    turn: str
    date: str | None
    role: str
    speaker: str | None
    text: str
    retracted: bool


def find_evidence(store: Store, uri: str) -> Evidence:
    """The turn or the record's snapshot at `uri`. The error says which part of the address is wrong."""
    session, turn = parse_uri(uri) or (None, None)
    if session is None or turn is None:
        raise BrainError(f"{uri} is not the address of a turn, which looks like brain://sessions/<session>#<turn>")
    stored = store.turn(session, turn)
    if stored is None and uri.startswith(RECORD_SCHEME):
        raise BrainError(f"{uri} leads nowhere: no such record has been cited; `brain connector query` lists records")
    if stored is None:
        lacking = (
            f"session {session} has no turn {turn}" if store.session(session) else f"there is no session {session}"
        )
        raise BrainError(f"{uri} leads nowhere: {lacking}")
    found = stored.turn
    date = stored.said_at and stored.said_at[:10]
    return Evidence(
        turn_uri(stored.session, turn),
        stored.session,
        turn,
        date,
        found.role,
        found.speaker,
        found.text,
        stored.retracted,
    )
