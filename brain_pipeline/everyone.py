"""`brain dream --all`: a Dream for each user who is behind, on every core."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field

from brain_pipeline.dream.behind import changes
from brain_pipeline.dream.outcome import DreamResult
from brain_pipeline.dream.stamps import Setup
from brain_pipeline.dreaming import dream, fetch_embedding_model
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home

# A result, or the cause of a failure.
_Outcome = DreamResult | str


@dataclass(frozen=True)
class Dreams:
    dreamt: list[DreamResult] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    # The cause, by user.
    failed: dict[str, str] = field(default_factory=dict)


def dream_all(home: Home, progress: Callable[[str], None]) -> Dreams:
    dreams = Dreams()
    behind: list[str] = []
    if not (names := home.everyone()):
        return dreams
    # This applies a new `group` setting, even if nobody is behind.
    home.create()
    # Once, here, rather than by every process at the same time.
    fetch_embedding_model(home)
    setup = Setup.of(home)
    for name in names:
        try:
            (behind if changes(home.user(name), setup, connectors=True) else dreams.unchanged).append(name)
        except Exception as error:
            dreams.failed[name] = _cause(error)
    progress(f"Dreaming for {len(behind):,} of {len(names):,} users")
    outcomes = _in_parallel(home, behind) if len(behind) > 1 else ((name, _dream(home, name)) for name in behind)
    for done, (name, outcome) in enumerate(outcomes, 1):
        if isinstance(outcome, str):
            dreams.failed[name] = outcome
        else:
            dreams.dreamt.append(outcome)
        progress(f"Dreamt for {done:,} of {len(behind):,} users")
    dreams.dreamt.sort(key=lambda result: result.user)
    return dreams


def _in_parallel(home: Home, names: Sequence[str]) -> Iterator[tuple[str, _Outcome]]:
    """Each process is a pool of its own, since one that dies breaks its whole pool."""
    waiting = deque(names)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    idle = [_pool() for _ in range(min(cores, len(names)))]
    running: dict[Future[_Outcome], tuple[str, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                name, pool = waiting.popleft(), idle.pop()
                running[pool.submit(_dream, home, name)] = (name, pool)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name, pool = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    pool.shutdown()
                    idle.append(_pool())
                    yield name, "the Dream's process was killed, perhaps for lack of memory"
                else:
                    idle.append(pool)
                    yield name, future.result()
    finally:
        for pool in [*idle, *(pool for _, pool in running.values())]:
            pool.shutdown()


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_end_with_parent)


def _end_with_parent() -> None:
    """A pool's process would otherwise wait for work forever after the command has been killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _dream(home: Home, name: str) -> _Outcome:
    try:
        return dream(Home.at(home.path).user(name), [], lambda _: None)
    except Exception as error:
        return _cause(error)


def _cause(error: Exception) -> str:
    return " ".join((str(error) if isinstance(error, BrainError) else f"{type(error).__name__}: {error}").split())
