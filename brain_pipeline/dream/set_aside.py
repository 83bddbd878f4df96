"""Moving inbox files that cannot be read out of the way, each with its reason."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from brain_pipeline.dream.stamps import written_at
from brain_pipeline.files import write_atomically
from brain_pipeline.home import User
from brain_pipeline.sessions.ingest_report import Failure
from brain_pipeline.sessions.redaction import redact
from brain_pipeline.sessions.walk import FoundFile, walk

_REASON = ".reason"
_LONGEST_WAIT_SECONDS = 3


def aside_folder(user: User) -> Path:
    """Hidden, so that no Dream reads it, and in the inbox, so that `forget` does."""
    return user.inbox / ".set-aside"


def set_aside(user: User, failures: Sequence[Failure], read_at: float) -> list[Failure]:
    """Move the inbox files that failed when they were read from `read_at` on. Returns the other failures."""
    if not failures:
        return []
    by_file = defaultdict(list)
    for failure in failures:
        # A zip's member is named as if the zip were a folder.
        for path in (Path(failure.path), *Path(failure.path).parents):
            by_file[str(path)].append(failure)
    quiet = user.home.settings().pipeline.inbox_quiet_seconds
    moved = set()
    for file in walk(user.home, [user.inbox]):
        if isinstance(file, FoundFile) and (causes := by_file.get(redact(str(file.path)))):
            with suppress(OSError):
                if _is_whole(file.path, read_at, quiet):
                    _move(user, file.path, causes)
                    moved.update(causes)
    return [failure for failure in failures if failure not in moved]


def waiting_aside(user: User) -> list[str]:
    """One line for each file that lies set aside."""
    return [
        f"{reason.with_suffix('')} was set aside: {line}"
        for reason in sorted(aside_folder(user).glob(f"*{_REASON}"))
        if reason.with_suffix("").exists()
        for line in reason.read_text(encoding="utf-8", errors="replace").splitlines()[:1]
    ]


def _is_whole(path: Path, read_at: float, quiet: float) -> bool:
    """Half a file looks damaged too, so one that is still being copied has to stay."""
    wait = written_at(path.stat()) + quiet - time.time()
    if wait > _LONGEST_WAIT_SECONDS:
        return False
    time.sleep(max(wait, 0))
    return path.stat().st_ctime <= read_at


def _move(user: User, path: Path, failures: list[Failure]) -> None:
    places = (aside_folder(user) / (f"{number}-{path.name}" if number > 1 else path.name) for number in count(1))
    place = next(place for place in places if not place.exists())
    lines = "".join(f"{failure}\n".removeprefix(f"{user.inbox}/") for failure in failures)
    write_atomically(place.with_name(place.name + _REASON), lines.encode(errors="replace"))
    path.rename(place)
