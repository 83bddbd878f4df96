"""What happens to every session before it is stored: limits, clean-up and redaction."""

from dataclasses import replace

from brain_pipeline.files import digest
from brain_pipeline.sessions import limits
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.readers.fields import opening_tags, without_tags
from brain_pipeline.sessions.redaction import redact_all

_LABEL_CHARACTERS = 500
_BOUND = "="
_RECALLED = opening_tags("brain-memory")


def admit(session: Session) -> Session:
    """The session as it may be stored. One that is past a limit is refused whole."""
    turns = session.turns
    limits.check(len(turns), limits.SESSION_TURNS, "the session", "turns")
    limits.check(max((len(t.text) for t in turns), default=0), limits.TURN_CHARACTERS, "a turn", "characters")
    ids = [session.id, *(turn.id for turn in turns)]
    limits.check(max(map(len, ids)), limits.ID_CHARACTERS, "an id", "characters")
    labels = list({session.title, session.project, session.source, *(turn.speaker for turn in turns)})

    cleaned = iter(redact_all([*ids, *(label or "" for label in labels), *map(_without_recall, turns)]))
    # An id that held a secret must still differ from the others.
    session_id, *turn_ids = [given if given == next(cleaned) else digest(ascii(given)) for given in ids]
    label = {given: " ".join(next(cleaned).split())[:_LABEL_CHARACTERS].rstrip() or None for given in labels}
    return replace(
        session,
        id=session_id,
        title=label[session.title],
        project=label[session.project],
        source=label[session.source] or "native",
        turns=tuple(
            Turn(turn_id, turn.role, text, turn.at, label[turn.speaker], turn.origin and _bound(turn.origin, text))
            for turn, turn_id, text in zip(turns, turn_ids, cleaned, strict=True)
            if text
        ),
    )


def _without_recall(turn: Turn) -> str:
    """What Brain told an agent comes back in transcripts, and must not be learned a second time."""
    return without_tags(turn.text, _RECALLED) if "</brain-memory>" in turn.text else turn.text


def _bound(origin: str, text: str) -> str:
    """Tie an origin to the words, so that a source which reuses an id cannot make one turn hide another."""
    if origin.startswith(_BOUND) and len(origin) == 17 and origin[1:].isalnum():
        return origin
    return _BOUND + digest(ascii(origin), text)
