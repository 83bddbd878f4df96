"""What an outside agent has read. Its commits record a session as any Dream's do, under a key of this form."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from brain_pipeline.files import digest
from brain_pipeline.sessions.model import Turn
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki import history

_AGENT = ".agent."
# More than one, since the last turns may be rewound or forgotten.
_TURNS_MARKED = 8


def agent_key(content: str | None, read: Sequence[Turn]) -> str:
    """`content` is the session's digest, or None if only its start was read. The last turns tell how far that was."""
    spoken = [turn for turn in read if turn.role in ("user", "assistant")]
    return (content or "part") + _AGENT + ".".join(map(_mark, spoken[-_TURNS_MARKED:]))


def read_by_agent(key: str | None, content: str) -> bool:
    return key is not None and key.startswith(content + _AGENT)


def _mark(turn: Turn) -> str:
    return digest(turn.id)[:8]


def turns_read(store: Store, head: str | None) -> Callable[[str], set[str]]:
    """For each session, the ids of the turns that an agent has read."""
    marks: dict[str, set[str]] = defaultdict(set)
    for commit in history.commits(store.user, head):
        for name, key in commit.inputs.items():
            if _AGENT in key:
                marks[name].update(key.partition(_AGENT)[2].split("."))

    @cache
    def read(session_id: str) -> set[str]:
        names = [session_id, *store.earlier_ids(session_id)] if marks else []
        marked = {mark for name in names for mark in marks.get(history.input_id(name), ())}
        if not marked or not (session := store.session(session_id)):
            return set()
        end = max((place for place, turn in enumerate(session.turns, 1) if _mark(turn) in marked), default=0)
        # A turn that has been reworded may say something that the agent never saw.
        return {turn.id for turn in session.turns[:end] if len(store.wordings(session_id, turn.id)) == 1}

    return read
