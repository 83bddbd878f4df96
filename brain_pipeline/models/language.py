"""The configured language model: typed replies within a budget, with retries and a cache."""

import random
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.models.cache import Cache
from brain_pipeline.models.calls import BudgetError, CallLog, Purpose, Usage
from brain_pipeline.models.request import Fault, ModelError, OutOfOrderError, Reply, Request, estimate_tokens
from brain_pipeline.settings import ModelSettings

if TYPE_CHECKING:
    from brain_pipeline.models.providers import Attempt, Provider

Item = TypeVar("Item")
Result = TypeVar("Result")

_ATTEMPTS: dict[Fault, int] = {"rate_limited": 5, "server_error": 4, "unreachable": 3, "timed_out": 2, "invalid": 2}
_FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 60.0
_LONGEST_REPLY_TOKENS = 16_000


class Model:
    def __init__(self, user: User, settings: ModelSettings, run: str | None = None) -> None:
        self.user = user
        self.settings = settings
        self.cache = Cache(user)
        self.log = CallLog(user, run)
        self._in_flight = 0
        self._settled = threading.Condition()

    @property
    def room(self) -> int:
        """The tokens of material that one call takes. As much again is left for the reply, and for the instructions."""
        return self.settings.context_tokens // 3

    def name(self, purpose: Purpose) -> str:
        return (self.settings.summary_name if purpose == "read" else None) or self.settings.name

    def ask(self, request: Request[Reply]) -> Reply:
        """Raises `ModelError` or `BudgetError`."""
        faults: list[Fault] = []
        while True:
            attempt = self._attempt(request)
            if attempt.reply is not None:
                return attempt.reply
            fault = attempt.fault or "invalid"
            faults.append(fault)
            if faults.count(fault) >= _ATTEMPTS.get(fault, 1):
                raise ModelError(self.name(request.purpose), fault, attempt.detail)
            if fault == "invalid":
                hint = f"\n\nAn earlier reply to this was not the JSON asked for: {attempt.detail}"
                request = replace(request, messages=(*request.messages[:-1], request.messages[-1] + hint))
                continue
            backoff = _FIRST_WAIT_SECONDS * 2 ** (len(faults) - 1) * random.uniform(1, 1.5)
            # Rate limits are mostly per minute, which the waits together must outlast.
            backoff *= 4 if fault == "rate_limited" else 1
            time.sleep(min(backoff if attempt.retry_after is None else attempt.retry_after, _LONGEST_WAIT_SECONDS))

    def ask_once(self, request: Request[Reply]) -> Reply:
        """As `ask`, but a request that has been answered before costs nothing."""
        key = (self.name(request.purpose), request.head, *request.messages)
        if kept := self.cache.get(*key):
            return request.reply.model_validate_json(kept)
        reply = self.ask(request)
        self.cache.put(reply.model_dump_json(), *key)
        return reply

    def blame_input(self, error: ModelError, harmless: Request[Reply]) -> None:
        """Raises unless `error` came of what was sent, as a reply to a `harmless` request of the same kind shows."""
        if not error.smaller_may_work:
            raise error
        try:
            self.ask(harmless)
        except ModelError as general:
            raise OutOfOrderError(general.model, general.fault, general.detail) from error

    def each(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on every item, a bounded number at a time. After a failure, only what has begun is finished."""
        if min(self.settings.concurrency, len(items)) <= 1:
            # Ctrl-C cannot stop another thread, and a local model's call may take an hour.
            return list(map(work, items))
        failed = threading.Event()

        def guarded(item: Item) -> list[Result]:
            try:
                return [] if failed.is_set() else [work(item)]
            except BaseException:
                failed.set()
                raise

        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            return [result for results in pool.map(guarded, items) for result in results]

    @cached_property
    def _provider(self) -> "Provider":
        from brain_pipeline.models.providers import Provider

        return Provider(self.settings)

    def _attempt(self, request: Request[Reply]) -> "Attempt[Reply]":
        model, reply_tokens = self.name(request.purpose), min(self.room, _LONGEST_REPLY_TOKENS)
        # Twice the estimate, since numbers and code take far more tokens than prose.
        most = Usage(2 * request.tokens, 0, reply_tokens)
        with self._settled:
            provider = self._provider
            call = self._reserve(request.purpose, model, most)
        try:
            started = time.monotonic()
            attempt = provider.attempt(model, request, reply_tokens)
            # Where the server gave no count, a failure may have been billed in full.
            written = estimate_tokens(attempt.reply.model_dump_json()) if attempt.reply else reply_tokens
            usage = attempt.usage or Usage(request.tokens, 0, written)
            self.log.settle(call, attempt.fault or "ok", usage, time.monotonic() - started)
        finally:
            with self._settled:
                self._in_flight -= 1
                self._settled.notify_all()
        return attempt

    def _reserve(self, purpose: Purpose, model: str, most: Usage) -> str:
        while True:
            try:
                call = self.log.reserve(self.settings, purpose, model, most)
            except BudgetError:
                # Calls under way hold more than they will cost, so there may be room once they end.
                if not self._in_flight:
                    raise
                self._settled.wait()
            else:
                self._in_flight += 1
                return call


def configured_model(user: User, run: str | None = None) -> Model | None:
    settings = user.home.settings().model
    return Model(user, settings, run) if settings else None


def required_model(user: User, purpose: str) -> Model:
    if model := configured_model(user):
        return model
    raise BrainError(f'{purpose} needs a model: put [model] and name = "PROVIDER/MODEL" in {user.home.path}/brain.toml')


def packed(items: Iterable[Item], size: Callable[[Item], int], room: int) -> list[list[Item]]:
    """`items` in order, in groups that fit in `room`. One that is too large has a group to itself."""
    groups: list[list[Item]] = []
    used = 0
    for item in items:
        cost = size(item)
        if not groups or used + cost > room:
            groups.append([])
            used = 0
        groups[-1].append(item)
        used += cost
    return groups
