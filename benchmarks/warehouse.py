"""What the warehouse costs: a lineage query among many users, and one more session in a large brain.

Run: python benchmarks/warehouse.py [--users 1000] [--turns 100000]
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

from brain_pipeline import Brain
from brain_pipeline.home import Home, User
from brain_pipeline.sessions.database import transaction
from brain_pipeline.sessions.intake import put
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.store import Store
from brain_pipeline.warehouse.tables import write_tables
from brain_pipeline.warehouse.views import tables_folder

EXAMPLE = Path(__file__).parents[1] / "examples" / "nadia" / "sessions.jsonl"
SESSION_TURNS = 50


def measure(label: str, work: Callable[[], object], repeats: int = 7) -> None:
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print(f"{label}: median {statistics.median(walls):.3f} s, CPU {statistics.median(cpus):.3f} s")


def many_users(folder: Path, users: int) -> None:
    """Each has the example's tables after two Dreams, and so an outdated file beside each current one."""
    brain = Brain(folder / "many", "user-0")
    lines = EXAMPLE.read_text(encoding="utf-8").splitlines(keepends=True)
    for number, part in enumerate([lines[:-3], lines[-3:]]):
        (folder / f"{number}.jsonl").write_text("".join(part), encoding="utf-8")
        brain.dream(folder / f"{number}.jsonl")
    for number in range(1, users):
        user = brain.home.user(f"user-{number}")
        user.create()
        shutil.copytree(tables_folder(brain.user), tables_folder(user), symlinks=True)
    query = f"SELECT * FROM lineage WHERE user_id = 'user-{users // 2}'"

    def from_a_client() -> int:
        with duckdb.connect(brain.home.warehouse, read_only=True) as db:
            return len(db.execute(query).fetchall())

    measure(f"Connect and fetch one user's {from_a_client()} lineage rows among {users:,} users", from_a_client)
    measure("The same through Brain.sql", lambda: brain.sql(query))
    measure("Count all users' lineage rows", lambda: brain.sql("SELECT count(*) FROM lineage"), 3)


def store_sessions(user: User, count: int) -> None:
    with Store(user) as store, transaction(store.db):
        start = len(store.catalogue())
        for number in range(start, start + count):
            turns = (Turn(f"t{n}", "user", f"Reading {n} of gauge {number}. " * 10) for n in range(SESSION_TURNS))
            put(store, Session(f"s{number}", tuple(turns), "2026-01-01T00:00:00Z"))


def large_brain(folder: Path, turns: int) -> None:
    user = Home.at(folder / "large").user("me")
    user.create()
    store_sessions(user, turns // SESSION_TURNS)
    measure(f"Write the tables of {turns:,} turns", lambda: write_tables(user), 1)
    measure("Store one more session and write them again", lambda: (store_sessions(user, 1), write_tables(user)), 21)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--turns", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        large_brain(Path(scratch), options.turns)
        many_users(Path(scratch), options.users)
