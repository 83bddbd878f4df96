"""What a home with many users costs: an idle sensor tick, `brain dream --all`, and a dropped file under `brain ui`.

Run: python -m benchmarks.many_users [--users 1000] [--changed 20] [--drops 5]
"""

import argparse
import json
import os
import resource
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dagster as dg

from brain_pipeline import Brain
from brain_pipeline.definitions import defs
from brain_pipeline.dream.behind import Marker, changes
from brain_pipeline.dream.editors import choose_editor
from brain_pipeline.dream.orient import orient
from brain_pipeline.home import Home, User
from brain_pipeline.jobs import open_instance
from brain_pipeline.wiki.published import published_commit

EXAMPLE = Path(__file__).parents[1] / "examples" / "nadia" / "sessions.jsonl"
BRAIN = [sys.executable, "-m", "brain_pipeline.cli"]
GIVE_UP_SECONDS = 180


def populate(home: Home, count: int) -> list[User]:
    """Each user is a copy of the example after its Dream, with the example's file still in the inbox."""
    users = [home.user(f"user-{number}") for number in range(count)]
    first = users[0]
    first.create()
    shutil.copy(EXAMPLE, first.inbox)
    result = Brain(home.path, first.name).dream()
    orientation = orient(first, choose_editor(first).recipe)
    for user in users[1:]:
        shutil.copytree(first.path, user.path, symlinks=True)
        shutil.copytree(first.inbox, user.inbox)
        Marker(user).mark(orientation, embedded=result.embedded)
    with open_instance(home) as instance:
        instance.add_dynamic_partitions("users", [user.name for user in users])
    print(f"{count:,} users, each with {result.sessions} sessions and {len(result.pages)} pages")
    return users


def drop(user: User, name: str) -> None:
    turns = [{"role": "user", "text": "I have moved to Lisbon, and I now work at Gauge Labs as a research lead."}]
    (user.inbox / f"{name}.jsonl").write_text(json.dumps({"id": name, "started_at": "2027-01-01", "turns": turns}))


def idle_tick(home: Home) -> None:
    """As the daemon evaluates it, opening the instance anew each time."""
    with open_instance(home) as instance:
        reference = instance.get_ref()
    walls, cpus = [], []
    for _ in range(7):
        wall, cpu = time.perf_counter(), time.process_time()
        with dg.build_sensor_context(instance_ref=reference, definitions=defs, resources=defs.resources) as context:
            tick = defs.resolve_sensor_def("sessions_sensor").evaluate_tick(context)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
        assert tick.cursor == "{}", "a user is behind"
    median, cpu = statistics.median(walls), statistics.median(cpus)
    print(f"Idle sensor tick: median {median:.2f} s, slowest {max(walls):.2f} s, CPU {cpu:.2f} s")


def dream_all(changed: int) -> tuple[float, float]:
    """Seconds, and CPU seconds with those of every process that it starts."""
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([*BRAIN, "dream", "--all", "--json"], check=True, capture_output=True)
    assert sum(bool(result["commit"]) for result in json.loads(done.stdout)["dreamt"]) == changed
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def changed_users(users: list[User]) -> None:
    idle_wall, idle_cpu = dream_all(0)
    print(f"brain dream --all, nobody changed: {idle_wall:.2f} s, CPU {idle_cpu:.2f} s")
    for user in users:
        drop(user, "moved")
    wall, cpu = dream_all(len(users))
    print(f"brain dream --all, {len(users)} changed: {wall:.1f} s, CPU {cpu:.1f} s, {cpu / wall:.1f} cores")
    each, each_cpu = (wall - idle_wall) / len(users), (cpu - idle_cpu) / len(users)
    print(f"  each changed user, with the work on their one session: {each:.2f} s, CPU {each_cpu:.2f} s")


def dropped_files(users: list[User]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*BRAIN, "ui", "--port", str(port)], **silent) as services:
        try:
            # The first waits for the daemon to start, and is not counted.
            seconds = [time_drop(user, pause=number % 5) for number, user in enumerate(users)][1:]
        finally:
            services.terminate()
    print(f"Dropped file to published wiki: median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s")


def time_drop(user: User, pause: float) -> float:
    """The pause moves each drop to another point between two ticks."""
    time.sleep(pause)
    before, start, seconds = published_commit(user), time.perf_counter(), None
    drop(user, "dropped")
    while seconds is None or changes(user):
        assert time.perf_counter() - start < GIVE_UP_SECONDS, "the daemon did not publish"
        if seconds is None and published_commit(user) != before:
            seconds = time.perf_counter() - start
        time.sleep(0.1)
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--changed", type=int, default=20)
    parser.add_argument("--drops", type=int, default=5, help="0 leaves the daemon out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BRAIN_HOME"] = scratch
        os.environ.pop("DAGSTER_HOME", None)
        everyone = populate(Home.at(), options.users)
        idle_tick(Home.at())
        changed_users(everyone[: options.changed])
        if options.drops:
            dropped_files(everyone[-options.drops - 1 :])
