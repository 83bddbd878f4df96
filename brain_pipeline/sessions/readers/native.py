"""Brain's own format, one session a record. People write it by hand, so the obvious synonyms are taken."""

from collections.abc import Iterator

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.model import Role, Session, Turn
from brain_pipeline.sessions.readers.fields import joined, records, text_parts
from brain_pipeline.sessions.readers.interface import Item, Record, Skipped
from brain_pipeline.sessions.readers.source import Source
from brain_pipeline.sessions.readers.times import typed_moment

ROLES: dict[str, Role] = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "bot", "model", "agent", "gpt"], "assistant"),
    **dict.fromkeys(["tool", "function", "ipython", "observation"], "tool"),
    **dict.fromkeys(["context", "system", "developer"], "context"),
    "edit": "edit",
}
_TIMES = ("at", "timestamp", "created_at", "time", "date")


def recognises(record: Record) -> bool:
    fields = _lowered(record)
    if "turns" in fields:
        # Other programs keep a count of turns under this name.
        return not isinstance(fields["turns"], int | float)
    return "messages" in fields and (
        "started_at" in fields or any("text" in turn and "role" in turn for turn in records(fields["messages"])[:1])
    )


def read(source: Source) -> Iterator[Item]:
    openings: dict[str, int] = {}

    def distinct_session(record: Record) -> Item:
        # Stored as it is, the second conversation would pass for a newer copy of the first, and retract it.
        session = _session(record)
        if isinstance(session, Session) and session.id:
            opening = hash(session.turns[0].text)
            if openings.setdefault(session.id, opening) != opening:
                raise BrainError(f"an earlier session in this file has the id {session.id!r}: give this one another")
        return session

    return source.each(distinct_session)


def _session(record: Record) -> Session | Skipped:
    fields = _lowered(record)
    given = _first(fields, "turns", "messages")
    if not isinstance(given, list):
        raise BrainError('a session needs "turns", a list of objects with "role" and "text"')
    turns = []
    for number, turn in enumerate(given, 1):
        try:
            turns.append(_turn(turn))
        except BrainError as error:
            raise BrainError(f"turn {number}: {error}") from error
    if not (turns := [turn for turn in turns if turn.text.strip()]):
        return Skipped("no speech")
    return Session(
        id=_label(fields, "id", "session_id") or "",
        turns=tuple(turns),
        started_at=typed_moment(_first(fields, "started_at", "startedat", "start", *_TIMES)),
        updated_at=typed_moment(fields.get("updated_at")),
        title=_label(fields, "title"),
        source=_label(fields, "source") or "native",
        project=_label(fields, "project"),
        forked=fields.get("forked") is True,
    )


def _turn(record: object) -> Turn:
    if not isinstance(record, dict):
        raise BrainError('it should be an object with "role" and "text"')
    fields = _lowered(record)
    role = known_role(_label(fields, "role"))
    if fields.keys().isdisjoint(["text", "content", "message"]):
        raise BrainError('it has no "text"')
    return Turn(
        id=_label(fields, "id") or "",
        role=role,
        text=_text(_first(fields, "text", "content", "message")),
        at=typed_moment(_first(fields, *_TIMES)),
        speaker=_label(fields, "speaker", "name"),
        origin=_label(fields, "origin"),
    )


def known_role(role: str | None) -> Role:
    if not role:
        raise BrainError('it has no "role"')
    if known := ROLES.get(role.strip().lower()):
        return known
    shown = repr(role) if len(role) < 100 else "given"
    raise BrainError(f'the role {shown} is not user, assistant, tool or context; a name goes in "speaker"')


def _text(value: object) -> str:
    if isinstance(value, list):
        return joined(text_parts(value))
    if isinstance(value, dict | bool):
        raise BrainError('its "text" should be a string')
    return "" if value is None else str(value)


def _label(fields: Record, *names: str) -> str | None:
    value = _first(fields, *names)
    if isinstance(value, dict | list | bool):
        raise BrainError(f'"{names[0]}" should be a string')
    return None if value is None else str(value).strip() or None


def _first(fields: Record, *names: str) -> object:
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def _lowered(record: Record) -> Record:
    return {key.strip().lower(): value for key, value in record.items()}
