"""When to ask for a Dream for a user who is behind: once their files are quiet, and ever later while runs fail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from brain_pipeline.dream.stamps import Reason, Stamp
from brain_pipeline.settings import PipelineSettings

FIRST_RETRY_SECONDS = 30
LONGEST_RETRY_SECONDS = 3600


@dataclass(frozen=True)
class Backlog:
    """What the sensor keeps about such a user. Losing it can only make a run come sooner or later."""

    # A hash of the user's mark. It changes whenever a whole Dream gets somewhere.
    mark: str
    since: float
    asked: bool = False
    failures: int = 0
    # A hash of what was waiting after the last failure.
    failed_on: str = ""


def observe(backlog: Backlog | None, mark: str, waiting: str, now: float) -> Backlog:
    """The backlog of a user who is behind and has no run under way."""
    if backlog is None or backlog.mark != mark:
        return Backlog(mark, now)
    if backlog.asked:
        return replace(backlog, since=now, asked=False, failures=backlog.failures + 1, failed_on=waiting)
    return backlog


def is_due(backlog: Backlog, waiting: str, found: Sequence[Stamp], settings: PipelineSettings, now: float) -> bool:
    waited = now - backlog.since
    if backlog.failures:
        # Something has changed since the failure, and may have been the cure.
        doublings = min(backlog.failures - 1, 10) if waiting == backlog.failed_on else 0
        if waited < min(FIRST_RETRY_SECONDS * 2**doublings, LONGEST_RETRY_SECONDS):
            return False
    return waited >= settings.longest_wait_seconds or _is_quiet(found, settings, now)


def _is_quiet(found: Sequence[Stamp], settings: PipelineSettings, now: float) -> bool:
    """One quiet source is enough, so that an agent at work does not hold up a dropped file."""
    newest: dict[Reason, float] = {}
    for stamp in found:
        if stamp.at:
            newest[stamp.reason] = max(stamp.at, newest.get(stamp.reason, 0))
    # Agents and people pause for longer than a copy does.
    slow = {"watched": settings.watched_quiet_seconds, "wiki": settings.watched_quiet_seconds}
    return not newest or any(
        now - at >= slow.get(reason, settings.inbox_quiet_seconds) for reason, at in newest.items()
    )
