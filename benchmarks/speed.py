"""How fast Brain is. Run it from the repository's root, on an idle machine: `python -m benchmarks.speed --help`."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from benchmarks.timing import built, peers, warm
from benchmarks.timing.commands import commands
from benchmarks.timing.measure import BENCH, Row, from_json, process, table, to_json

_SIZED_PARTS = ["build", "commands", *warm.PARTS]
_PEER_PARTS = {"index": peers.index, "search": peers.search}


def _report(title: str, measure: Callable[[], Iterable[Row]]) -> list[Row]:
    start = time.perf_counter()
    rows = list(measure())
    print(f"\n### {title}\n\n{table(rows)}\n\nThis part took {time.perf_counter() - start:,.0f} s.", flush=True)
    (BENCH / "results").mkdir(parents=True, exist_ok=True)
    (BENCH / "results" / f"{title.replace(', ', '-').replace(' ', '-')}.json").write_text(to_json(rows))
    return rows


def _sized_part(part: str, turns: int) -> list[Row]:
    if part == "commands":
        with built.copy_of(turns) as copy:
            return list(commands(copy))
    return from_json(process([sys.executable, "-m", "benchmarks.timing.warm", part, turns])[1])


def _ratio(label: str, ours: list[Row], theirs: list[Row], what: str, figure: str) -> None:
    found = [getattr(row, figure) for rows in (ours, theirs) for row in rows if row.what == what]
    if len(found) == 2:
        print(f"- {label}: {found[0] / found[1]:.2f}")


def _sizes(options: argparse.Namespace) -> None:
    by_command: dict[int, list[Row]] = {}
    for turns in options.turns:
        build = built.build if "build" in (options.parts or []) else built.ensure_built
        _report(f"{turns} turns, build", partial(build, turns))
        for part in options.parts or _SIZED_PARTS:
            if part != "build":
                rows = _report(f"{turns} turns, {part}", partial(_sized_part, part, turns))
                by_command |= {turns: rows} if part == "commands" else {}
    if len(by_command) > 1:
        small, large = min(by_command), max(by_command)
        label = f"A Dream for one new session, CPU at {large:,} turns over that at {small:,}"
        print()
        _ratio(label, by_command[large], by_command[small], "dream, one new session", "cpu_ms")


def _peers(options: argparse.Namespace) -> None:
    users = sorted(path.parent for path in options.data.resolve().glob("*/sessions.jsonl"))[: options.users]
    if not users:
        raise SystemExit(f"{options.data} has no <user>/sessions.jsonl")
    rows: dict[str, list[Row]] = {name: [] for name in peers.SYSTEMS}
    for name in options.systems:
        peers.install(name)
    for part in options.parts:
        for name in options.systems:
            rows[name] += _report(f"{users[0].parent.name}, {name}, {part}", partial(_PEER_PARTS[part], name, users))
    print(f"\nUsers: {', '.join(user.name for user in users)}.", *peers.caveats(options.systems), end="\n\n")
    ours = rows["brain"]
    for what in ("index the set, whole process", "index the set, start-up left out"):
        _ratio(f"CPU to {what}, Brain over mem0", ours, rows["mem0"], what, "cpu_ms")
    _ratio("Warm search p50, Brain over mem0", ours, rows["mem0"], "warm search", "p50_ms")
    _ratio("Cold search p50, Brain over mempalace", ours, rows["mempalace"], "search from a cold process", "p50_ms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Tables are printed as Markdown, and kept in .bench/results/.")
    kinds = parser.add_subparsers(required=True)
    sizes = kinds.add_parser("sizes", help="every interface on generated histories, beside SQLite FTS5")
    sizes.add_argument("--turns", type=int, nargs="+", default=[10_000, 100_000])
    sizes.add_argument("--parts", nargs="+", choices=_SIZED_PARTS, help="default: all; name `build` to build anew")
    sizes.set_defaults(run=_sizes)
    others = kinds.add_parser("peers", help="beside mem0 and mempalace, which it installs under .bench/")
    others.add_argument("data", type=Path, help="a folder of <user>/sessions.jsonl and <user>/questions.jsonl")
    others.add_argument("--users", type=int, help="only the first so many")
    others.add_argument("--systems", nargs="+", choices=peers.SYSTEMS, default=list(peers.SYSTEMS))
    others.add_argument("--parts", nargs="+", choices=list(_PEER_PARTS), default=list(_PEER_PARTS))
    others.set_defaults(run=_peers)
    options = parser.parse_args()
    # Runs belong in each benchmark home's own Dagster instance, not in one that is in use.
    os.environ.pop("DAGSTER_HOME", None)
    options.run(options)


if __name__ == "__main__":
    main()
