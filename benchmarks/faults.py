"""Kill Brain, or fill its disk, at seeded points of ingest, Dream, publish and forget, and check what is left.

    python -m benchmarks.faults [--points 200] [--seed 0]

Each trial copies a home, runs one operation in a forked process and stops it at a random line of Brain's own code.
A kill takes the Git child processes too, a random moment later. A full disk is a limit on file size, which makes
every write fail from that line on, in SQLite and Git as well.
"""

import argparse
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

import brain_pipeline
from brain_pipeline import Brain
from brain_pipeline.validators.checks import run_checks
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import Tree

SOURCE = str(Path(brain_pipeline.__file__).parent)
EXAMPLE = Path(__file__).parents[1] / "examples/nadia/sessions.jsonl"
FORGOTTEN = "Kyoto"
Line = tuple[str, int]


def _publish(brain: Brain, later: Path) -> None:
    stage = Path(brain.stage().path)
    for page in sorted(stage.glob("*/*.md"))[:3]:
        page.write_text(
            page.read_text().replace("\nkind:", "\nstatus: archived\nkind:").replace("archived\nstatus: ", "")
        )
    brain.publish(stage)


OPERATIONS: dict[str, Callable[[Brain, Path], object]] = {
    "ingest": lambda brain, later: brain.ingest(later),
    "dream": lambda brain, later: brain.dream(later),
    "publish": _publish,
    "forget": lambda brain, later: brain.forget(FORGOTTEN, yes=True),
}


def _in_child(work: Callable[[], object]) -> int:
    """Fork, so that a trial does not pay for imports. Returns the exit code."""

    def body() -> None:
        os.setsid()
        work()

    process = multiprocessing.get_context("fork").Process(target=body)
    process.start()
    process.join(300)
    if process.exitcode is None:
        process.kill()
        raise TimeoutError("a stale lock, or a hang")
    return process.exitcode


def _traced(work: Callable[[], object], at_line: Callable[[Line], None]) -> None:
    def trace(frame: FrameType, event: str, _: object) -> Any:
        if not frame.f_code.co_filename.startswith(SOURCE) or frame.f_code.co_name == "<module>":
            return None
        if event == "line":
            at_line((frame.f_code.co_filename, frame.f_lineno))
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(None)


def _facts(home: Path) -> list[tuple[str, bool, str]]:
    pages = Published(Brain(home).home.user("me")).pages()
    return sorted((p.path, p.archived, claim.text) for p in pages for claim in p.claims if not claim.superseded)


class Scenario:
    """One operation on one starting home, with what an undisturbed run of it gives."""

    def __init__(self, name: str, start: Path, later: Path) -> None:
        self.name, self.start, self.later = name, start, later
        self.home = start.with_name("trial")
        self.old = _facts(start)
        self.old_sessions = set(Brain(start).export())
        self._reset()
        lines_file = start.with_name("lines")

        def record() -> None:
            lines: Counter[Line] = Counter()
            _traced(self._operate, lambda line: lines.update([line]))
            lines_file.write_text("\n".join(f"{count} {number} {file}" for (file, number), count in lines.items()))

        assert _in_child(record) == 0
        rows = (row.split(" ", 2) for row in lines_file.read_text().splitlines())
        self.lines = sorted(((file, int(number)), int(count)) for count, number, file in rows)
        self.new = _facts(self.home)
        assert _in_child(lambda: Brain(self.home).dream()) == 0
        self.settled, self.sessions = _facts(self.home), set(Brain(self.home).export())

    def _reset(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(self.start, self.home)

    def _operate(self) -> None:
        OPERATIONS[self.name](Brain(self.home), self.later)

    def trial(self, chance: random.Random, *, disk_full: bool) -> str:
        """Returns where the fault struck; raises if a promise is broken."""
        # Half of the points are drawn from the code that writes the sources of truth, which is a small part of all.
        writers = [
            item
            for item in self.lines
            if any(part in item[0][0] for part in ("/gate/", "/control/", "repository", "intake"))
        ]
        target, count = chance.choice(chance.choice([self.lines, writers]))
        visits = iter(range(chance.randrange(count), -1, -1))
        delay, room = chance.choice([0, chance.uniform(0, 0.02)]), chance.choice([0, 512, 20_000])

        def strike(line: Line) -> None:
            if line == target and next(visits, None) == 0:
                if disk_full:
                    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
                elif delay:
                    threading.Timer(delay, os.killpg, (0, signal.SIGKILL)).start()
                else:
                    os.killpg(0, signal.SIGKILL)

        def disturbed() -> None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            _traced(self._operate, strike)

        self._reset()
        where = f"{self.name}, {'disk full' if disk_full else 'killed'} at {target[0].removeprefix(SOURCE)}:{target[1]}"
        acknowledged = _in_child(disturbed) == 0
        assert _in_child(lambda: self._recover(acknowledged)) == 0, where
        return where

    def _recover(self, acknowledged: bool) -> None:
        assert _facts(self.home) in (self.old, self.new, self.settled), "the wiki is neither the old nor the new one"
        brain = Brain(self.home)
        assert run_checks(brain.user, Tree(Published(brain.user).read()), {}) == []
        assert self.old_sessions & self.sessions <= set(brain.export()), "a stored session was lost"
        if not acknowledged:
            self._operate()
        result = brain.dream()
        assert (result.problems, brain.check()) == ([], [])
        assert not any(entry.subject.startswith("Edit") for entry in brain.log()), "a crash was taken for a hand edit"
        assert (_facts(self.home), set(brain.export())) == (self.settled, self.sessions)
        assert not list(brain.user.knowledge.glob(".git/**/*.lock"))
        assert brain.search("sprint").hits
        assert self.name != "forget" or not brain.forget(FORGOTTEN, yes=True).erased


def run_faults(points: int, seed: int) -> list[str]:
    import brain_pipeline.jobs  # noqa: F401  Imported once, before the forks.

    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        start, earlier, later = (Path(folder) / name for name in ("start", "earlier.jsonl", "later.jsonl"))
        lines = EXAMPLE.read_text().splitlines(keepends=True)
        earlier.write_text("".join(lines[:8]))
        later.write_text("".join(lines[8:12]))
        assert _in_child(lambda: Brain(start).dream(earlier)) == 0
        scenarios = [Scenario(name, start, later) for name in OPERATIONS]
        struck = []
        for point in range(points):
            struck.append(scenarios[point % len(scenarios)].trial(chance, disk_full=point % 5 == 4))
            print(f"ok {struck[-1]}", flush=True)
        return struck


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{len(run_faults(options.points, options.seed))} faults survived")
