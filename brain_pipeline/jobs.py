"""Running the Dream job in this process, on the home's own Dagster instance."""

import time
from functools import cache

import dagster as dg

from brain_pipeline.assets.resource import users
from brain_pipeline.definitions import defs
from brain_pipeline.deployment.instance import open_instance
from brain_pipeline.dream.outcome import DreamResult
from brain_pipeline.dream.reports import read_report
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home, User
from brain_pipeline.sensors.pruning import prune

__all__ = ["open_instance", "prune_daily", "run_dream"]

_DAY_SECONDS = 24 * 3600


@cache
def _job() -> dg.JobDefinition:
    return defs.resolve_job_def("dream")


def run_dream(user: User, instance: dg.DagsterInstance) -> DreamResult:
    """Run the job once, for the newest batch of what is pending."""
    with user.home.lock():
        instance.add_dynamic_partitions(users.name or "", [user.name])
    config = {
        "resources": {"brain": {"config": {"home": str(user.home.path), "batched": True}}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    # Only the daemon's own runs can be retried by it.
    tags = {"dagster/max_retries": "0"}
    run = _job().execute_in_process(config, instance, partition_key=user.name, raise_on_error=False, tags=tags)
    # Dagster turns Ctrl-C into a failed step.
    errors = [event.step_failure_data.error for event in run.get_step_failure_events()]
    if any(error and error.cls_name == dg.DagsterExecutionInterruptedError.__name__ for error in errors):
        raise KeyboardInterrupt
    if not run.success:
        raise BrainError(_cause(user, run, errors[0].message if errors and errors[0] else ""))
    metadata = {
        event.asset_key.path[-1]: event.step_materialization_data.materialization.metadata
        for event in run.get_asset_materialization_events()
        if event.asset_key
    }

    def number(asset: str, key: str) -> int:
        return int(str(metadata[asset][key].value))

    return DreamResult(
        user=user.name,
        sessions=number("wiki_pages", "sessions"),
        facts=number("extracted_facts", "facts"),
        waiting=number("raw_sessions", "waiting"),
        embedded=bool(metadata["search_index"]["embedded"].value),
    )


def prune_daily(home: Home, instance: dg.DagsterInstance) -> None:
    """For a home that never runs the daemon, and so never the schedule."""
    stamp = home.path / "dagster" / "pruned"
    with home.lock():
        if stamp.exists() and time.time() - stamp.stat().st_mtime < _DAY_SECONDS:
            return
        stamp.touch()
    prune(instance, home)


def _cause(user: User, run: dg.ExecuteInProcessResult, dagsters_error: str) -> str:
    if any(check.blocking and not check.passed for check in run.get_asset_check_evaluations()):
        problems = read_report(user, "checks")
        more = f" (and {len(problems) - 1} more in {user.reports / 'checks.txt'})" if len(problems) > 1 else ""
        return f"nothing was published: {problems[0]}{more}"
    if failure := read_report(user, "failure"):
        return failure[0]
    return " ".join(f"the Dagster run {run.run_id} failed: {dagsters_error}".split())
