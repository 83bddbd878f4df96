"""The Python interface. The command line and the servers are thin layers over it.

Each method imports what it needs, so that reading never pays for Dagster, DuckDB or a model.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain_pipeline.home import Home, User

if TYPE_CHECKING:
    from brain_pipeline.connectors.access import Connectors
    from brain_pipeline.control.forget import Forgetting
    from brain_pipeline.dream.handback import AgentPublication
    from brain_pipeline.dream.model.estimate import Estimate
    from brain_pipeline.dream.outcome import DreamResult
    from brain_pipeline.dream.outside import Staged
    from brain_pipeline.dream.status import Status
    from brain_pipeline.evaluating import Evaluation
    from brain_pipeline.gate.publish import Publication
    from brain_pipeline.models.doctor import Trial
    from brain_pipeline.recall.ask import Answer
    from brain_pipeline.recall.memory_agent import Recall, Synthesis
    from brain_pipeline.recall.search.results import SearchResult
    from brain_pipeline.recall.search.searcher import Searcher
    from brain_pipeline.recall.workspace.write import Workspace
    from brain_pipeline.sessions.evidence import Evidence
    from brain_pipeline.sessions.ingest import IngestReport
    from brain_pipeline.validators.problem import Problem
    from brain_pipeline.wiki.history import LogEntry

PathLike = str | os.PathLike[str]
Paths = PathLike | list[PathLike] | list[Path] | list[str] | tuple[PathLike, ...]
# Called with one line on how far a long job has come.
Progress = Callable[[str], None]


def _quiet(_: str) -> None:
    pass


def _flatten(paths: tuple[Paths, ...]) -> list[Path]:
    groups = (group if isinstance(group, list | tuple) else [group] for group in paths)
    return [Path(path).expanduser() for group in groups for path in group]


class Brain:
    """One user's memory. Failures raise `BrainError`, whose message names the cause."""

    def __init__(self, home: PathLike | None = None, user: str = "me") -> None:
        self.home = Home.at(home)
        self._name = self.home.user(user).name

    @property
    def user(self) -> User:
        """The user's folder, once it is known to be in this Brain's format and to hold no half-forgotten text."""
        user = self.home.user(self._name)
        if user.forgetting.exists():
            from brain_pipeline.control.forget import finish_forgetting

            finish_forgetting(user)
        return user

    def ingest(self, *paths: Paths, progress: Progress = _quiet) -> IngestReport:
        """Store the sessions in files, folders or zips. A file that cannot be read is listed in `failed`."""
        from brain_pipeline.sessions.ingest import ingest

        return ingest(self.user, _flatten(paths), lambda count: progress(f"Storing sessions: {count:,}"))

    def dream(self, *paths: Paths, progress: Progress = _quiet) -> DreamResult:
        """Ingest `paths`, the inbox and the watched folders, then bring the wiki and the search index up to date."""
        from brain_pipeline.dreaming import dream

        return dream(self.user, _flatten(paths), progress)

    def estimate(self) -> Estimate:
        """What dreaming the stored sessions that are pending would cost. No model is called."""
        from brain_pipeline.dream.model.estimate import estimate

        return estimate(self.user)

    def doctor(self) -> list[Trial]:
        """Try each model in brain.toml with one small call."""
        from brain_pipeline.models.doctor import try_models

        return try_models(self.user)

    def ask(self, question: str) -> Answer:
        """Have the model explore memory and answer with citations, or say that it is not known."""
        from brain_pipeline.recall.ask import ask

        return ask(self.user, question)

    @cached_property
    def _searcher(self) -> Searcher:
        from brain_pipeline.recall.search.searcher import Searcher

        return Searcher(self.user)

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        since: str | None = None,
        until: str | None = None,
        project: str | None = None,
        source: str | None = None,
    ) -> SearchResult:
        """The pages and the `k` turns that best match `query`. `since` and `until` are days, as YYYY-MM-DD."""
        return self._searcher.search(query, k, since=since, until=until, project=project, source=source)

    def context(self, directory: PathLike = ".", *, scoped: bool = False) -> str:
        """A digest for an agent's first message, favouring the project of `directory`.

        `scoped` leaves out everything but that project and the user's working preferences.
        """
        from brain_pipeline.recall.context import context

        return context(self.user, Path(directory), scoped=scoped)

    def workspace(self, directory: PathLike, *, budget: int | None = None) -> Workspace:
        """Fill or refresh `directory/memory` with the most useful files that fit in `budget` bytes (10 MB)."""
        from brain_pipeline.recall.workspace.choose import working_set
        from brain_pipeline.recall.workspace.write import write_files

        return write_files(Path(directory), working_set(self.user, budget), self.home)

    def stage(self, *, size: int | None = None) -> Staged:
        """Copy the wiki for an outside agent to edit, beside the skill and about `size` characters of sessions."""
        from brain_pipeline.control.derived import refresh_derived
        from brain_pipeline.dream.outside import open_agent_stage

        staged = open_agent_stage(self.user, size)
        refresh_derived(self.user)
        return staged

    def publish(self, path: PathLike, *, all_read: bool = False) -> AgentPublication:
        """Check and commit a stage. `RejectedError.problems` says what to mend, and the stage is then kept."""
        from brain_pipeline.control.derived import refresh_derived
        from brain_pipeline.dream.handback import publish_agent_stage

        done = publish_agent_stage(self.user, path, all_read=all_read)
        refresh_derived(self.user)
        return done

    def connectors(self) -> Connectors:
        """The outside sources that this user allows, to `add`, `remove` and `query`."""
        from brain_pipeline.connectors.access import Connectors

        return Connectors(self.user)

    def recall(
        self,
        need: str,
        *,
        into: PathLike | None = None,
        tokens: int | None = None,
        held: Sequence[str] = (),
        synthesise: Synthesis | None = None,
    ) -> Recall:
        """A short cited answer from all memory, with its supporting files, which `into` puts in a sandbox's `memory/`.

        With `tokens` it is the sessions' own words within that budget, even where a model is configured.
        `held` names files that a remote sandbox has, to be refreshed as well. `synthesise` replaces the writer.
        """
        from brain_pipeline.recall.memory_agent import recall, recall_into
        from brain_pipeline.recall.packing import pack, within

        settings = self.home.settings()
        if synthesise or (settings.model and tokens is None):
            found, synthesise = self.search(need), synthesise or self._model_synthesis()
        else:
            synthesise = partial(pack, settings=within(settings.recall, tokens))
            found = self.search(need, settings.recall.hits)
        if into is None:
            return recall(self.user, need, found, synthesise, held)
        return recall_into(self.user, need, found, synthesise, Path(into))

    def _model_synthesis(self) -> Synthesis:
        from brain_pipeline.models.language import required_model
        from brain_pipeline.recall.ask import synthesise

        return partial(synthesise, required_model(self.user, "`brain recall`"))

    def cite(self, uri: str) -> Evidence:
        """The evidence at the address in a page's Sources."""
        from brain_pipeline.sessions.evidence import find_evidence
        from brain_pipeline.sessions.store import Store

        with Store(self.user) as store:
            return find_evidence(store, uri)

    def log(self, page: str | None = None, *, limit: int | None = 20, diff: bool = False) -> list[LogEntry]:
        """What was published, newest first; given a page's name or path, only what changed that page."""
        from brain_pipeline.wiki.history import log

        return log(self.user, page, limit, diff=diff)

    def check(self) -> list[Problem]:
        """Run every check on the whole wiki as it is on disk. An empty list is a pass."""
        from brain_pipeline.validators.checks import check_checkout

        return check_checkout(self.user)

    def status(self) -> Status:
        from brain_pipeline.dream.status import status

        return status(self.user)

    def remember(self, text: str, *, project: str | None = None) -> Evidence:
        """Store a statement or a correction. Search and context show it at once; the next Dream files it."""
        from brain_pipeline.control.remember import remember

        return remember(self.user, text, project)

    def forget(self, match: str | None = None, *, yes: bool = False, **conditions: Any) -> Forgetting:
        """Show what would be forgotten, or with `yes` erase it for good.

        The other conditions are `session`, `page`, `project`, `source`, `since`, `until`, `partial` and `everything`.
        """
        from brain_pipeline.control.forget import forget, preview
        from brain_pipeline.control.selection import Request

        return (forget if yes else preview)(self.user, Request(match, **conditions))

    def revert(self, entry: str | None = None) -> Publication:
        """Undo an entry of the log, by default the last Dream. What it learned is not learned again."""
        from brain_pipeline.control.revert import revert

        return revert(self.user, entry)

    def rebuild(self, *, progress: Progress = _quiet) -> DreamResult:
        """Make summaries, facts, notes, the search index and the tables anew from the evidence and the wiki."""
        from brain_pipeline.control.derived import clear_derived

        clear_derived(self.user)
        return self.dream(progress=progress)

    def backup(self, archive: PathLike) -> None:
        """Write the evidence, the ledger and the wiki with its history to a new zip file."""
        from brain_pipeline.control.backup import back_up

        back_up(self.user, Path(archive))

    def restore(self, archive: PathLike, *, progress: Progress = _quiet) -> DreamResult:
        """Create this user from a backup, and rebuild what the backup left out."""
        from brain_pipeline.control.backup import restore

        restore(self.user, Path(archive))
        return self.dream(progress=progress)

    def sql(self, query: str, *, user: str | None = None) -> list[dict[str, Any]]:
        """The rows of a read-only DuckDB query. The views cover every user of the home, unless `user` names one."""
        from brain_pipeline.warehouse.query import fetch

        return fetch(self.user.home, query, user)

    def evaluation(self, progress: Progress = _quiet) -> Evaluation:
        """The verbs of `brain eval`: `run`, `reports`, `tune`, `replay` and more. They are for the whole home."""
        from brain_pipeline.evaluating import Evaluation

        return Evaluation(self.home, progress)

    def assign(self, session: str) -> str:
        """A session's arm in the experiment that is running, `on` or `off`. Its exposure is logged."""
        from brain_pipeline.recall.experiments import expose

        return expose(self.user, session)

    def feedback(self, session: str, score: float) -> None:
        """Say how a session that took part in an experiment went."""
        from brain_pipeline.recall.experiments import give_feedback

        give_feedback(self.user, session, score)

    def export(self) -> Iterator[str]:
        """The stored sessions, as lines of native JSON Lines."""
        from brain_pipeline.sessions.export import export_lines

        return export_lines(self.user)
