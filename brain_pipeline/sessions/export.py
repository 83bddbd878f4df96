"""The stored sessions as native JSON Lines, which another home reads back to the same sessions."""

from collections.abc import Iterator

import orjson

from brain_pipeline.home import User
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.store import Store

# Valid inside a JSON string, but many programs that split lines take them for a line's end.
_LINE_BREAKS = "\x85\u2028\u2029"


def export_lines(user: User) -> Iterator[str]:
    """One line for each session, oldest first, without its newline."""
    with Store(user) as store:
        for session in store.sessions():
            line = orjson.dumps(_native(session)).decode()
            for character in _LINE_BREAKS:
                line = line.replace(character, f"\\u{ord(character):04x}")
            yield line


def _native(session: Session) -> dict[str, object]:
    header = _known(
        updated_at=session.updated_at if session.updated_at != session.started_at else None,
        title=session.title,
        source=session.source,
        project=session.project,
        forked=session.forked,
    )
    turns = [
        _known(id=turn.id, role=turn.role, speaker=turn.speaker, at=turn.at, text=turn.text, origin=turn.origin)
        for turn in session.turns
    ]
    return {"id": session.id, "started_at": session.started_at, **header, "turns": turns}


def _known(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}
