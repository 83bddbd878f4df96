"""Timing a process or a call, and printing what was measured. The peers' environments import this too."""

import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BENCH = ROOT / ".bench"
BRAIN = str(Path(sys.executable).with_name("brain"))

_RSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


@dataclass(frozen=True)
class Sample:
    seconds: float
    # None where the work is done by a process that is still running.
    cpu: float | None = None
    megabytes: float | None = None


@dataclass(frozen=True)
class Row:
    interface: str
    what: str
    runs: int
    p50_ms: float
    p95_ms: float
    cpu_ms: float | None
    peak_mb: float | None


def row(interface: str, what: str, samples: Iterable[Sample]) -> Row:
    taken = list(samples)
    wall = [1000 * sample.seconds for sample in taken]
    cpu = [1000 * sample.cpu for sample in taken if sample.cpu is not None]
    peak = max((sample.megabytes for sample in taken if sample.megabytes), default=None)
    median_cpu = _percentile(cpu, 0.5) if cpu else None
    return Row(interface, what, len(taken), _percentile(wall, 0.5), _percentile(wall, 0.95), median_cpu, peak)


def _percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def call(function: Callable[..., object], *arguments: object) -> Sample:
    """One call in this process. Its CPU time includes any program that it ran; its memory is the process's peak."""
    cpu, start = _cpu(), time.perf_counter()
    function(*arguments)
    seconds = time.perf_counter() - start
    return Sample(seconds, _cpu() - cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _RSS_PER_MB)


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def process(command: Sequence[object], env: Mapping[str, object] = {}, given: str = "") -> tuple[Sample, str]:
    """One run of a program, from its start to its exit, and its output. A failure ends the benchmark."""
    words = list(map(str, command))
    environment = os.environ | {name: str(value) for name, value in env.items()}
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(given.encode())
        stdin.seek(0)
        start = time.perf_counter()
        child = subprocess.Popen(words, stdin=stdin, stdout=stdout, stderr=stderr, env=environment, cwd=ROOT)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode:
            raise SystemExit(f"{' '.join(words)} failed:\n{stderr.read().decode(errors='replace')[-3000:]}")
        return Sample(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _RSS_PER_MB), stdout.read().decode()


def to_json(rows: Iterable[Row]) -> str:
    return json.dumps([asdict(measured) for measured in rows])


def from_json(output: str) -> list[Row]:
    """The rows on the last line of `output`; a library may have printed before it."""
    return [Row(**fields) for fields in json.loads(output.splitlines()[-1])]


def table(rows: Iterable[Row]) -> str:
    lines = ["| Through | What | Runs | p50 ms | p95 ms | CPU ms | Peak MB |", "|---|---|--:|--:|--:|--:|--:|"]
    for r in rows:
        figures = ("" if n is None else f"{n:,.{int(n < 100)}f}" for n in (r.p50_ms, r.p95_ms, r.cpu_ms, r.peak_mb))
        lines.append(f"| {' | '.join([r.interface, r.what, str(r.runs), *figures])} |")
    return "\n".join(lines)
