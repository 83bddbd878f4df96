"""A brain built from a generated history. It is kept between runs, and every part works on a copy."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing.histories import History
from benchmarks.timing.measure import BENCH, BRAIN, Row, from_json, process, row, to_json
from brain_pipeline.dream.embedded.editor import VERSION

# The first turn of the history, which every size has.
A_TURN = "brain://sessions/s000000#t1"
# Another version of the editor builds another brain, in another time.
_TIMINGS = f"built-{VERSION}.json"


@dataclass(frozen=True)
class Copy:
    history: History
    sessions: Path
    scratch: Path

    @property
    def home(self) -> Path:
        return self.scratch / "home"

    @property
    def a_page(self) -> str:
        """The largest page, as the hardest one to show."""
        knowledge = self.home / "users/me/memory/knowledge"
        return str(max(knowledge.glob("*/*.md"), key=lambda page: page.stat().st_size).relative_to(knowledge))


def build(turns: int) -> list[Row]:
    """Build the brain anew, and time that."""
    folder = BENCH / f"{turns}-turns"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    History(turns).write(folder / "sessions.jsonl")
    env = {"BRAIN_HOME": folder / "home"}
    rows = [
        row("command", "ingest the history", [process([BRAIN, "ingest", folder / "sessions.jsonl"], env)[0]]),
        row("command", "dream the history", [process([BRAIN, "dream"], env)[0]]),
    ]
    (folder / _TIMINGS).write_text(to_json(rows))
    return rows


def ensure_built(turns: int) -> list[Row]:
    """The timings of the kept brain's build. A Dream first brings it up to date with the code."""
    folder = BENCH / f"{turns}-turns"
    if not (folder / _TIMINGS).exists():
        return build(turns)
    process([BRAIN, "dream"], {"BRAIN_HOME": folder / "home"})
    return from_json((folder / _TIMINGS).read_text())


@contextmanager
def copy_of(turns: int) -> Iterator[Copy]:
    folder = BENCH / f"{turns}-turns"
    with tempfile.TemporaryDirectory(dir=BENCH) as scratch:
        copy = Copy(History(turns), folder / "sessions.jsonl", Path(scratch))
        shutil.copytree(folder / "home", copy.home, symlinks=True)
        yield copy
