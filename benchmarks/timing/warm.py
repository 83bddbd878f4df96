"""Timings inside a process that is already running: `PART TURNS`. Each part has its own, so that its memory is too."""

import asyncio
import os
import re
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from benchmarks.timing.built import A_TURN, Copy, copy_of
from benchmarks.timing.measure import BRAIN, Row, Sample, call, process, row, to_json
from benchmarks.timing.peer_worker import read_lines

_SEARCHES, _QUICK, _SLOW = 200, 20, 3
_FTS_QUERY = "SELECT text FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT 10"


def _timed(interface: str, what: str, function: Callable[..., object], arguments: Iterable[object] | int) -> Row:
    """Call `function` with each argument, or so many times with none."""
    calls = [()] * arguments if isinstance(arguments, int) else [(argument,) for argument in arguments]
    return row(interface, what, [call(function, *given) for given in calls])


def python(copy: Copy) -> Iterator[Row]:
    from brain_pipeline import Brain

    brain, history, timed = Brain(copy.home), copy.history, partial(_timed, "Python")
    first, *questions = history.questions(_SEARCHES + 1)
    yield timed("search, first", brain.search, [first])
    yield timed("search", brain.search, questions)
    yield timed("context", brain.context, [history.busiest_project] * _QUICK)
    yield timed("recall", brain.recall, questions[:_QUICK])
    yield timed("cite", brain.cite, [A_TURN] * _QUICK)
    yield timed("workspace, new", brain.workspace, (copy.scratch / f"sandbox-{number}" for number in range(_SLOW)))
    for verb in (brain.log, brain.status, brain.check):
        yield timed(verb.__name__, verb, _SLOW)
    yield timed("export", lambda: sum(1 for _ in brain.export()), _SLOW)
    brain.dream()
    yield timed("dream, nothing new", brain.dream, _SLOW)
    yield timed("dream, one new session", brain.dream, history.new_sessions(copy.scratch, 5))
    yield timed("search, after a Dream", brain.search, [first])
    yield timed("sql", brain.sql, ["SELECT count(*) FROM turns"] * _SLOW)
    yield timed("ingest, one new session", brain.ingest, history.new_sessions(copy.scratch, _SLOW, 5))
    yield timed("remember", brain.remember, (f"My locker is number {number}." for number in range(_QUICK)))
    yield timed("forget one session", lambda session: brain.forget(session=session, yes=True), ["s000001"])


def mcp(copy: Copy) -> list[Row]:
    from mcp import Client, StdioServerParameters

    first, *questions = copy.history.questions(_SEARCHES + 1)
    calls: list[tuple[str, str, list[dict[str, str]]]] = [
        ("search, first", "search", [{"query": first}]),
        ("search", "search", [{"query": question} for question in questions]),
        ("context", "context", [{}] * _QUICK),
        ("recall", "recall", [{"need": question} for question in questions[:_QUICK]]),
        ("read a page", "read", [{"target": copy.a_page}] * _QUICK),
        ("read a turn", "read", [{"target": A_TURN}] * _QUICK),
        ("history", "history", [{"page": copy.a_page}] * _SLOW),
        ("remember", "remember", [{"text": f"My locker is number {number}."} for number in range(_QUICK)]),
    ]

    async def timed(client: Client, tool: str, arguments: dict[str, str]) -> Sample:
        start = time.perf_counter()
        if (reply := await client.call_tool(tool, arguments)).is_error:
            raise RuntimeError(reply.content)
        return Sample(time.perf_counter() - start)

    async def session() -> list[Row]:
        server = StdioServerParameters(command=BRAIN, args=["mcp"], env=os.environ | {"BRAIN_HOME": str(copy.home)})
        start = time.perf_counter()
        async with Client(server) as client:
            await client.list_tools()
            rows = [row("MCP", "start and list tools", [Sample(time.perf_counter() - start)])]
            for what, tool, runs in calls:
                rows.append(row("MCP", what, [await timed(client, tool, arguments) for arguments in runs]))
        return rows

    return asyncio.run(session())


def dagster(copy: Copy) -> Iterator[Row]:
    """The job as the daemon runs it: loaded by Dagster in a process of its own, with its input in the inbox."""
    from brain_pipeline.deployment.config import instance_folder
    from brain_pipeline.home import Home

    home = Home.at(copy.home)
    env = {"BRAIN_HOME": home.path, "DAGSTER_HOME": instance_folder(home)}
    job = ["job", "execute", "-m", "brain_pipeline.definitions", "-j", "dream", "--tags", '{"dagster/partition": "me"}']

    def run() -> Sample:
        return process([sys.executable, "-m", "dagster", *job], env)[0]

    yield row("Dagster", "dream, nothing new", [run() for _ in range(_SLOW)])
    before = process([BRAIN, "log"], env)[1]
    yield row("Dagster", "dream, one new session", [run() for _ in copy.history.new_sessions(home.user("me").inbox, 5)])
    if process([BRAIN, "log"], env)[1] == before:
        raise SystemExit("the runs published nothing")


def fts5(copy: Copy) -> Iterator[Row]:
    """The floor: keywords alone, with BM25 over the same turns and questions."""
    path, timed = copy.scratch / "fts5.db", partial(_timed, "SQLite FTS5")
    db = sqlite3.connect(path)
    db.execute("CREATE VIRTUAL TABLE turns USING fts5(text, tokenize = 'porter unicode61')")

    def add(file):
        with db:
            db.executemany("INSERT INTO turns VALUES (?)", ((t["text"],) for s in read_lines(file) for t in s["turns"]))

    queries = [" OR ".join(f'"{word}"' for word in re.findall(r"\w+", q)) for q in copy.history.questions(_SEARCHES)]
    yield timed("index the history", add, [copy.sessions])
    yield timed("index one new session", add, copy.history.new_sessions(copy.scratch, 5))
    yield timed("search", lambda query: db.execute(_FTS_QUERY, (query,)).fetchall(), queries)
    script = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2], sys.argv[3:]).fetchall())"
    cold = (process([sys.executable, "-c", script, path, _FTS_QUERY, query])[0] for query in queries[:10])
    # A child's peak memory starts from its parent's, which here would hide the small figure.
    yield row("SQLite FTS5", "search from a cold process", (Sample(sample.seconds, sample.cpu) for sample in cold))
    db.close()


PARTS = {part.__name__: part for part in (python, mcp, dagster, fts5)}

if __name__ == "__main__":
    with copy_of(int(sys.argv[2])) as copied:
        print(to_json(PARTS[sys.argv[1]](copied)))
