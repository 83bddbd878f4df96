"""The sensor that asks for a Dream for each user who is behind, and the schedule that looks at connectors."""

import json
import time
from collections.abc import Iterator
from dataclasses import astuple, replace

import dagster as dg

from brain_pipeline.assets.job import dream_job, dreamer
from brain_pipeline.assets.resource import BrainResource, users
from brain_pipeline.connectors.allowed import has_connectors
from brain_pipeline.dream.behind import changes, read_mark, reasons
from brain_pipeline.dream.stamps import Setup, Stamp, stamp
from brain_pipeline.files import digest
from brain_pipeline.home import Home, User
from brain_pipeline.sensors.backlog import Backlog, is_due, observe

# The daemon takes a moment to submit each run, and the next tick waits for it.
_RUNS_PER_TICK = 50
_STATUS = dg.DagsterRunStatus
_UNFINISHED = [status for status in _STATUS if status not in (_STATUS.SUCCESS, _STATUS.FAILURE, _STATUS.CANCELED)]


# The daemon looks at its sensors every five seconds, and would pass over one that asked for exactly five.
@dg.sensor(job=dream_job, minimum_interval_seconds=3, default_status=dg.DefaultSensorStatus.RUNNING)
def sessions_sensor(context: dg.SensorEvaluationContext, brain: BrainResource) -> dg.SensorResult:
    """Registers new users, and asks for one run for each user with new sessions or hand edits, once those are quiet."""
    home, now = Home.at(brain.home), time.time()
    settings, names = home.settings(), home.everyone()
    before = {name: Backlog(*fields) for name, fields in json.loads(context.cursor or "{}").items()}
    # Asked first: a run that ends during the pass must not be taken for one that achieved nothing.
    running = _running(context.instance, home)
    backlogs = {name: before[name] for name in running & before.keys()}
    due: dict[str, str] = {}
    for name, found, mark in behind(home, [name for name in names if name not in running]):
        waiting = digest(repr(settings), *(each.key for each in found))
        backlogs[name] = observe(before.get(name), mark, waiting, now)
        if is_due(backlogs[name], waiting, found, settings.pipeline, now):
            due[name] = reasons(found)
    chosen = sorted(due, key=lambda name: backlogs[name].since)[:_RUNS_PER_TICK]
    backlogs |= {name: replace(backlogs[name], asked=True) for name in chosen}
    new = sorted(set(names) - set(context.instance.get_dynamic_partitions(users.name or "")))
    failing = sum(backlog.failures > 0 for backlog in backlogs.values())
    summary = f"Users: {len(names)}. Running: {len(running)}. Behind: {len(backlogs)}. Failing: {failing}."
    return dg.SensorResult(
        run_requests=[_request(brain, name, due[name]) for name in chosen],
        skip_reason=None if chosen else summary,
        dynamic_partitions_requests=[users.build_add_request(new)] if new else [],
        cursor=json.dumps({name: astuple(backlog) for name, backlog in backlogs.items()}),
    )


@dg.schedule(job=dream_job, cron_schedule="0 * * * *", default_status=dg.DefaultScheduleStatus.RUNNING)
def upkeep_schedule(context: dg.ScheduleEvaluationContext, brain: BrainResource) -> list[dg.RunRequest]:
    """Dreams for each user whose calendars or folders have changed. Every Dream also ages the pages."""
    home = Home.at(brain.home)
    idle = set(context.instance.get_dynamic_partitions(users.name or "")) - _running(context.instance, home)
    names = [name for name in home.everyone() if name in idle and has_connectors(User(home, name))]
    return [
        _request(brain, name, "connectors")
        for name, found, _ in behind(home, names, connectors=True)
        if any(each.reason == "connectors" for each in found)
    ]


def behind(home: Home, names: list[str], *, connectors: bool = False) -> Iterator[tuple[str, list[Stamp], str]]:
    """Each of these users who is behind, with their changes and a hash of their mark."""
    setup = Setup.of(home)
    for name in names:
        try:
            user = home.user(name)
            if found := changes(user, setup, connectors=connectors):
                yield name, found, digest(read_mark(user))
        except Exception:
            # Its message may name a file, so it is left to the user's own run to fail, and to report why.
            yield name, [stamp("failure")], ""


def _running(instance: dg.DagsterInstance, home: Home) -> set[str]:
    return {name for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)) if (name := dreamer(run, home))}


def _request(brain: BrainResource, name: str, why: str) -> dg.RunRequest:
    config = {"batched": True} | ({"home": brain.home} if brain.home else {})
    return dg.RunRequest(
        partition_key=name,
        run_config={
            "resources": {"brain": {"config": config}},
            # The UI has every event. This spares the terminal of `brain ui` fifty lines a run.
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        },
        # New sessions go ahead of a backfill's runs.
        tags={"brain/reason": why.replace(", ", "-"), "dagster/priority": "1"},
    )
