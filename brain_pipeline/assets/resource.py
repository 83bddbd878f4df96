"""What every asset of a run shares: the run's config, the user, and one Dream."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeVar

import dagster as dg
from pydantic import Field, PrivateAttr

from brain_pipeline.assets.failures import record_failure, report_error
from brain_pipeline.control.forget import finish_forgetting
from brain_pipeline.dream.behind import Marker, unmark
from brain_pipeline.dream.editors import choose_editor
from brain_pipeline.dream.phases import Dream
from brain_pipeline.dream.redo import request_redo
from brain_pipeline.dream.reports import write_report
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home, User
from brain_pipeline.models.calls import CallLog
from brain_pipeline.sessions.model import now
from brain_pipeline.settings import Settings

users = dg.DynamicPartitionsDefinition(name="users")

# A run of all of these leaves its user with nothing to do.
ASSETS = frozenset(
    {"raw_sessions", "session_summaries", "extracted_facts", "notes", "search_index"}
    | {"wiki_pages", "index_md", "published_brain", "lineage"}
)

Context = dg.AssetExecutionContext | dg.AssetCheckExecutionContext
Result = TypeVar("Result")


@dataclass(frozen=True)
class _RunHome(Home):
    """The home as one run sees it, so that the run's config reaches the editor and the checks alike."""

    chosen: Settings

    def settings(self) -> Settings:
        return self.chosen


@dataclass
class _Run:
    id: str
    user: User
    started_at: str = field(default_factory=now)
    dream: Dream | None = None
    marker: Marker | None = None
    results: dict[str, dg.MaterializeResult[None]] = field(default_factory=dict)
    failed: bool = False


class BrainResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Holds the user's `dream` lock from a run's first step to its end."""

    editor: Literal["configured", "embedded", "model"] = Field(
        default="configured", description="`configured` is the model if brain.toml names one, else the embedded editor."
    )
    budget: int | None = Field(
        default=None, ge=0, description="Model tokens for this run, in place of model.tokens_per_run."
    )
    redo: bool = Field(default=False, description="Read every session again, as after a change to a prompt.")
    batched: bool = Field(default=False, description="Read only the newest part of a large import in this run.")
    home: str | None = Field(default=None, description="The home folder, if not $BRAIN_HOME.")

    _locks: ExitStack = PrivateAttr(default_factory=ExitStack)
    _run: _Run | None = PrivateAttr(default=None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with self._locks:
            try:
                yield self
            finally:
                run, self._run = self._run, None
                if run and run.failed:
                    record_failure(run.user, run.id, run.started_at)

    def user(self, context: Context) -> User:
        return Home.at(self.home).user(context.partition_key)

    def run_step(self, context: Context, work: Callable[[Dream], Result]) -> Result:
        if self._run is None:
            user = self.user(context)
            self._locks.enter_context(user.lock("dream"))
            self._run = _Run(context.run.run_id, user)
        run = self._run
        try:
            run.dream = run.dream or self._begin(run)
            return _perform(run, run.dream, work)
        except Exception as error:
            kind = type(error).__name__
            # The first error is the cause, and those of later steps may only follow from it.
            if not run.failed:
                report_error(run.user, error)
            run.failed = True
        # Raised out here, where it has no context that Dagster would log.
        raise dg.Failure(f"{kind}: the cause is in {run.user.reports / 'failure.txt'}")

    def _begin(self, run: _Run) -> Dream:
        finish_forgetting(run.user)
        if not run.failed:
            write_report(run.user, "failure", [])
        if self.redo:
            unmark(run.user)
            request_redo(run.user, run.id)
        run.marker = Marker(run.user)
        home = run.user.home
        user = replace(run.user, home=_RunHome(home.path, self._settings(home)))
        return Dream(user, choose_editor(user, run.id), batched=self.batched, dagster_run=run.id)

    def _settings(self, home: Home) -> Settings:
        settings = home.settings()
        if self.editor == "model" and not settings.model:
            raise BrainError(f"the run asks for the model editor, but {home.path / 'brain.toml'} has no [model]")
        if self.editor == "embedded":
            return replace(settings, model=None)
        if settings.model and self.budget is not None:
            return replace(settings, model=replace(settings.model, tokens_per_run=self.budget))
        return settings


def _perform(run: _Run, dream: Dream, work: Callable[[Dream], Result]) -> Result:
    spent = _tokens(dream.user)
    result = work(dream)
    if isinstance(result, dg.MaterializeResult):
        metadata = {**(result.metadata or {}), "tokens": _tokens(dream.user) - spent}
        run.results[work.__name__] = dg.MaterializeResult(metadata=metadata)
        if run.marker and run.results.keys() == ASSETS:
            run.marker.mark(dream.orientation, embedded=bool((run.results["search_index"].metadata or {})["embedded"]))
        return run.results[work.__name__]  # type: ignore[return-value]
    if isinstance(result, Iterator):
        checks = list(result)
        run.failed |= not all(check.passed for check in checks)
        return (check for check in checks)  # type: ignore[return-value]
    return result


def _tokens(user: User) -> int:
    return CallLog(user).spend().tokens if user.home.settings().model else 0


def step(work: Callable[[Dream], Result]) -> Callable[..., Result]:
    """Turn a function of a Dream into the body of an asset or check whose errors stay out of the event log.

    An exception may quote the user's text, and the event log is beyond the reach of `forget`.
    """

    def body(context, brain: BrainResource):  # type: ignore[no-untyped-def]  # Dagster reads these annotations.
        return brain.run_step(context, work)

    body.__name__, body.__doc__ = work.__name__, work.__doc__
    return body
