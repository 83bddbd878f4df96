"""Dream's first phase: what is new since the last wiki, and how much of it this Dream takes on."""

from dataclasses import dataclass

from brain_pipeline.dream.agent_cursor import read_by_agent
from brain_pipeline.dream.redo import redos
from brain_pipeline.files import digest
from brain_pipeline.gate.edits import EDIT_SOURCE
from brain_pipeline.home import User
from brain_pipeline.sessions.store import SessionInfo, Store
from brain_pipeline.wiki import history
from brain_pipeline.wiki.published import published_commit

# The first batch of a large import is small enough to be published well within a minute. Each later one may be as
# large as all that went before, so the number of commits grows with the logarithm of the import.
FIRST_BATCH_CHARACTERS = 1_000_000
LARGEST_BATCH_CHARACTERS = 16_000_000
# Short turns are mostly a person's own words, which cost far more to read than long replies do.
TURN_CHARACTERS = 200


@dataclass(frozen=True)
class Orientation:
    base: str | None
    # Every session that Dream reads, oldest first, with the key of its content and the recipe.
    keys: dict[str, str]
    # The new and grown sessions that this Dream takes on, newest first.
    batch: list[str]
    # Those that wait for a later one.
    waiting: list[str]
    # Those of the batch that the wiki has seen in an earlier state, and so may cite wrongly.
    revised: list[str]
    # The `input_id` of each session that the wiki has seen and that is no longer stored.
    gone: list[str]
    # The newest day in the evidence.
    today: str | None

    @property
    def inputs(self) -> dict[str, str]:
        """What the commit records as consumed."""
        read = {history.input_id(session): self.keys[session] for session in self.batch}
        return dict.fromkeys(self.gone, history.GONE) | read

    @property
    def in_scope(self) -> dict[str, str]:
        """The keys of the sessions that should have a summary and facts when this Dream ends."""
        waiting = set(self.waiting)
        return {session: key for session, key in self.keys.items() if session not in waiting}


def orient(user: User, recipe: str, *, batched: bool = False) -> Orientation:
    base = published_commit(user)
    cursor = history.consumed(user, base)
    catalogue = _readable(user)
    version = digest(recipe, *redos(user))[:8]
    keys = {info.id: f"{info.digest}.{version}" for info in catalogue}
    seen = {info.id: cursor.pop(history.input_id(info.id), None) for info in catalogue}
    unread = (info for info in catalogue if not read_by_agent(seen[info.id], info.digest))
    pending = [info for info in unread if seen[info.id] != keys[info.id]]
    pending.sort(key=lambda info: (info.updated_at or "", info.id), reverse=True)
    done = sum(map(_weight, catalogue)) - sum(map(_weight, pending))
    size = _batch_size(pending, done) if batched else len(pending)
    batch = [info.id for info in pending[:size]]
    return Orientation(
        base=base,
        keys=keys,
        batch=batch,
        waiting=[info.id for info in pending[size:]],
        revised=[session for session in batch if seen[session]],
        gone=sorted(cursor),
        today=max((info.updated_at[:10] for info in catalogue if info.updated_at), default=None),
    )


def _readable(user: User) -> list[SessionInfo]:
    """The sessions that Dream reads. Hand edits are on their pages already."""
    with Store(user) as store:
        return [info for info in store.catalogue() if info.source != EDIT_SOURCE]


def _weight(info: SessionInfo) -> int:
    return info.characters + TURN_CHARACTERS * info.turns


def _batch_size(pending: list[SessionInfo], characters_done: int) -> int:
    room = min(max(FIRST_BATCH_CHARACTERS, characters_done), LARGEST_BATCH_CHARACTERS)
    for taken, info in enumerate(pending):
        room -= _weight(info)
        if room < 0:
            return max(taken, 1)
    return len(pending)


def count_pending(user: User) -> int:
    """How many sessions are new or have grown since the last wiki, whichever editor wrote it."""
    cursor = history.consumed(user, published_commit(user))
    catalogue = _readable(user)
    return sum(not cursor.get(history.input_id(info.id), "").startswith(info.digest) for info in catalogue)
