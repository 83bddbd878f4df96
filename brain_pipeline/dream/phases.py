"""One Dream for one user. Each phase does whatever of the earlier ones is missing, so a run may start at any."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from brain_pipeline.connectors.allowed import has_connectors
from brain_pipeline.dream.agent_cursor import turns_read
from brain_pipeline.dream.editor import Editor, Metered, Update
from brain_pipeline.dream.fallback import quote_if_disputed
from brain_pipeline.dream.orient import Orientation, orient
from brain_pipeline.dream.records import file_records
from brain_pipeline.dream.retract import retract
from brain_pipeline.dream.work import Step, Work
from brain_pipeline.gate.publish import publish
from brain_pipeline.gate.stage import Origin, Stage, discard_stage, find_stage, open_stage
from brain_pipeline.home import User
from brain_pipeline.recall.search.index import index_pages
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.published import Published, published_commit

_STAGE_NAME = "dream"
# Work is saved after about this much text, which bounds both memory and what a crash can waste.
_CHUNK_CHARACTERS = 500_000


class Dream:
    """The caller holds the user's `dream` lock."""

    def __init__(self, user: User, editor: Editor, *, batched: bool = False, dagster_run: str | None = None) -> None:
        self.user = user
        self.editor = editor
        self._batched = batched
        self._dagster_run = dagster_run
        self._is_idle = False
        self._indexed: list[str | None] = []

    @cached_property
    def orientation(self) -> Orientation:
        if not isinstance(self.editor, Metered):
            return orient(self.user, self.editor.recipe, batched=self._batched)
        whole = orient(self.user, self.editor.recipe)
        batch = dict.fromkeys(self.editor.choose_batch({session: whole.keys[session] for session in whole.batch}))
        return replace(
            whole,
            batch=list(batch),
            waiting=[session for session in whole.batch if session not in batch],
            revised=[session for session in whole.revised if session in batch],
        )

    def summarise(self) -> int:
        """Summarise the sessions that need it, and return how many did."""
        count = 0
        with Work(self.user) as work:
            for keys, sessions in self._missing(work, "summary"):
                work.put_summaries(keys, self.editor.summarise(sessions))
                count += len(sessions)
        return count

    def attach(self) -> tuple[int, int]:
        """Find the facts of the sessions that need it. Returns the number of sessions and of facts."""
        read = found = 0
        with Work(self.user) as work:
            for keys, sessions in self._missing(work, "facts"):
                facts = self.editor.extract(sessions)
                work.put_facts(keys, facts)
                read, found = read + len(sessions), found + sum(not fact.is_tentative for fact in facts)
        return read, found

    def update(self) -> Stage | None:
        """Stage the last wiki with what the batch adds to it. None when there is no new input."""
        orientation = self.orientation
        origin = Origin.new(self.user, "Dream", orientation.base, orientation.inputs, self._dagster_run)
        # With no session to read and no connector, not even the wiki is read.
        wanted = orientation.base and (orientation.inputs or has_connectors(self.user))
        before = Published(self.user, orientation.base).read() if wanted else {}
        draft = Draft(before)
        if orientation.inputs:
            self._edit(draft)
        file_records(self.user, draft, orientation.today)
        files = draft.files()
        if not isinstance(self.editor, Metered):
            files = quote_if_disputed(self.user, files, before)
        self._is_idle = not orientation.inputs and files == before
        if self._is_idle:
            discard_stage(self.user.stages / _STAGE_NAME)
            return None
        return open_stage(self.user, origin, files, _STAGE_NAME)

    def _edit(self, draft: Draft) -> None:
        orientation = self.orientation
        self.attach()
        with Work(self.user) as work, Store(self.user) as store:
            weakened = sorted({*retract(self.user, draft, orientation), *(work.weakened() & draft.pages.keys())})
            # What an outside agent has read is not filed a second time, but a later statement may still supersede it.
            read = turns_read(store, orientation.base)
            batch = work.of_sessions(orientation.batch, tentative=True)
            facts = [fact for fact in batch if fact.turn not in read(fact.session)]
            self.editor.update(Update(draft, facts, weakened, work, orientation.today))
        for path in weakened:
            if path in draft.pages and not draft.pages[path].claims:
                draft.delete(draft.pages[path])

    def stage(self) -> Stage | None:
        """The stage that `update` left, in this run or an earlier one. It is rebuilt if it is missing."""
        return None if self._is_idle else find_stage(self.user, self.user.stages / _STAGE_NAME) or self.update()

    def publish(self) -> list[str]:
        """Publish the stage, if there is one, and return the pages that changed."""
        if not (stage := self.stage()):
            return []
        pages = publish(self.user, stage).pages
        if stage.origin.inputs:
            with Work(self.user) as work:
                work.set_weakened([])
        return pages

    def index_pages(self) -> None:
        """Bring the published pages into the search index, unless an earlier step of this run has."""
        if self._indexed != [commit := published_commit(self.user)]:
            index_pages(self.user)
            self._indexed = [commit]

    def _missing(self, work: Work, step: Step) -> Iterator[tuple[Mapping[str, str], list[Session]]]:
        done = work.keys(step)
        if gone := [session for session in done if session not in self.orientation.keys]:
            work.drop(gone)
        keys: dict[str, str] = {}
        sessions: list[Session] = []
        characters = 0
        with Store(self.user) as store:
            for session_id, key in reversed(self.orientation.in_scope.items()):
                if done.get(session_id) == key or not (session := store.session(session_id)):
                    continue
                keys[session_id] = key
                sessions.append(session)
                characters += sum(len(turn.text) for turn in session.turns)
                if characters > _CHUNK_CHARACTERS:
                    yield keys, sessions
                    keys, sessions, characters = {}, [], 0
        if sessions:
            yield keys, sessions
