"""What every asset of a run shares: the user, and one Dream."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Self, TypeVar

import dagster as dg
from pydantic import Field, PrivateAttr

from brain_pipeline.control.forget import finish_forgetting
from brain_pipeline.dream.editors import choose_editor
from brain_pipeline.dream.phases import Dream
from brain_pipeline.dream.reports import write_report
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home, User

users = dg.DynamicPartitionsDefinition(name="users")

Context = dg.AssetExecutionContext | dg.AssetCheckExecutionContext
Result = TypeVar("Result")


class BrainResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Holds the user's `dream` lock from a run's first step to its end."""

    home: str | None = Field(default=None, description="The home folder, if not $BRAIN_HOME.")
    batched: bool = Field(default=False, description="Read only the newest part of a large import in this run.")

    _locks: ExitStack = PrivateAttr(default_factory=ExitStack)
    _dream: Dream | None = PrivateAttr(default=None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        try:
            with self._locks:
                yield self
        finally:
            self._dream = None

    def user(self, context: Context) -> User:
        return Home.at(self.home).user(context.partition_key)

    def dream(self, context: Context) -> Dream:
        if self._dream is None:
            user = self.user(context)
            self._locks.enter_context(user.lock("dream"))
            finish_forgetting(user)
            write_report(user, "failure", [])
            run = context.run.run_id
            self._dream = Dream(user, choose_editor(user, run), batched=self.batched, dagster_run=run)
        return self._dream


def step(work: Callable[[Dream], Result]) -> Callable[..., Result]:
    """Turn a function of a Dream into the body of an asset or check whose errors stay out of the event log.

    An exception may quote the user's text, and the event log is beyond the reach of `forget`.
    """

    def body(context, brain: BrainResource):  # type: ignore[no-untyped-def]  # Dagster reads these annotations.
        user = brain.user(context)
        try:
            return work(brain.dream(context))
        except Exception as error:
            kind = type(error).__name__
            cause = str(error) if isinstance(error, BrainError) else f"{kind}: {error}"
            with suppress(OSError):
                write_report(user, "failure", [" ".join(cause.split()), "", traceback.format_exc()])
        # Raised out here, where it has no context that Dagster would log.
        raise dg.Failure(f"{kind}: the cause is in {user.reports / 'failure.txt'}")

    body.__name__, body.__doc__ = work.__name__, work.__doc__
    return body
