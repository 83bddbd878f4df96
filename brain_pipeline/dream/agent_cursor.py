"""What an outside agent has read. Its commits record a session as any Dream's do, under a key of this form."""

from collections.abc import Callable, Sequence
from functools import cache

from brain_pipeline.dream.editor import Fact, FactSource, Subject
from brain_pipeline.files import digest
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki import history

_MARK = ".agent."


def agent_key(content: str, last_turn: str) -> str:
    """`content` is the session's digest. The last turn tells the part that was read, should the session grow."""
    return f"{content}{_MARK}{digest(last_turn)[:8]}"


def read_by_agent(key: str | None, content: str) -> bool:
    return key is not None and key.startswith(content + _MARK)


class UnreadFacts:
    """The facts of the turns that no agent has read. An editor would file the others a second time."""

    def __init__(self, facts: FactSource, store: Store, head: str | None) -> None:
        self._facts, self._store = facts, store
        inputs = (item for commit in reversed(history.commits(store.user, head)) for item in commit.inputs.items())
        self._last_turns = {session: key.partition(_MARK)[2] for session, key in inputs if _MARK in key}
        self._read: Callable[[str], set[str]] = cache(self._turns_read)

    def of_sessions(self, session_ids: Sequence[str]) -> list[Fact]:
        return self._unread(self._facts.of_sessions(session_ids))

    def about(self, names: Sequence[str]) -> list[Fact]:
        return self._unread(self._facts.about(names))

    def subjects(self) -> list[tuple[Subject, int, int]]:
        return self._facts.subjects()

    def _unread(self, facts: list[Fact]) -> list[Fact]:
        return [fact for fact in facts if fact.turn not in self._read(fact.session)] if self._last_turns else facts

    def _turns_read(self, session_id: str) -> set[str]:
        store = self._store
        marks = {self._last_turns.get(history.input_id(name)) for name in (session_id, *store.earlier_ids(session_id))}
        if marks == {None} or not (session := store.session(session_id)):
            return set()
        ids = [turn.id for turn in session.turns]
        end = max((place for place, turn in enumerate(ids, 1) if digest(turn)[:8] in marks), default=0)
        # A turn that has been reworded may say something that the agent never saw.
        return {turn for turn in ids[:end] if len(store.wordings(session_id, turn)) == 1}
