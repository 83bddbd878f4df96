"""Each command from a cold process, with the files already in the system's cache."""

import fcntl
import json
import shutil
from collections.abc import Iterable, Iterator

from benchmarks.timing.built import A_TURN, Copy
from benchmarks.timing.measure import BRAIN, Row, process, row

_QUICK, _SLOW = 10, 3


def commands(copy: Copy) -> Iterator[Row]:
    scratch, history = copy.scratch, copy.history

    def timed(what: str, runs: Iterable[list[object]], given: str = "", **env: object) -> Row:
        return row(
            "command", what, (process([BRAIN, *run], {"BRAIN_HOME": copy.home, **env}, given)[0] for run in runs)
        )

    questions = history.questions(_QUICK)
    yield timed("search", (["search", question] for question in questions))
    yield timed("context", [["context"]] * _QUICK)
    yield timed("hook start", [["hook", "start"]] * _QUICK, json.dumps({"cwd": history.busiest_project}))
    yield timed("recall --into", (["recall", need, "--into", scratch / "recalled"] for need in questions[:_SLOW]))
    yield timed("workspace, new", (["workspace", scratch / f"sandbox-{number}"] for number in range(_SLOW)))
    yield timed("workspace, refresh", [["workspace", scratch / "sandbox-0"]] * _SLOW)
    yield timed("cite", [["cite", A_TURN]] * _QUICK)
    yield timed("log of a page", [["log", copy.a_page, "--diff"]] * _SLOW)
    for verb in ("log", "status", "check", "export", "scope"):
        yield timed(verb, [[verb]] * _SLOW)
    yield timed("connect", [["connect", "claude-code"]], CLAUDE_CONFIG_DIR=scratch / "agent")

    # Untimed: the first Dream in a copied home finds that everything has moved.
    timed("dream", [["dream"]])
    yield timed("dream, nothing new", [["dream"]] * _SLOW)
    yield timed("dream, one new session", (["dream", path] for path in history.new_sessions(scratch, 5)))
    yield timed("sql", [["sql", "SELECT count(*) FROM turns"]] * _SLOW)
    yield timed("revert", [["revert"]])
    yield timed("backup", [["backup", scratch / "backup.zip"]])
    yield timed("forget one session", (["forget", "--session", f"s{n:06}", "--yes"] for n in range(1, 1 + _SLOW)))
    yield timed("ingest, one new session", (["ingest", path] for path in history.new_sessions(scratch, _SLOW, 5)))
    yield timed("stage", [["stage"]])
    yield timed(
        "publish", (["publish", stage, "--all-read"] for stage in copy.home.glob("users/me/stages/*/knowledge"))
    )
    yield timed("remember", (["remember", f"My locker is number {number}."] for number in range(_SLOW)))

    # Holding this lock keeps each hook's background Dream from competing with the next hook.
    user = copy.home / "users/me"
    with (user / ".queue-running.flock").open("a") as running:
        fcntl.flock(running, fcntl.LOCK_EX)
        yield timed("hook end", [["hook", "end"]] * _QUICK, json.dumps({"transcript_path": str(copy.sessions)}))
        shutil.rmtree(user / "queue")
    with (user / ".queue-waiting.flock").open("a") as waiting:
        fcntl.flock(waiting, fcntl.LOCK_EX)
