"""Deleting old runs from Dagster's storage. Each user's ledger, and so the lineage, keeps its record of them."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from brain_pipeline.assets.job import dreamer
from brain_pipeline.assets.resource import BrainResource
from brain_pipeline.home import Home
from brain_pipeline.sensors.freshness import report_freshness

_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_PAGE = 500


def prune(instance: dg.DagsterInstance, home: Home) -> int:
    """Of a user's old runs the last successful one stays, so that the UI still shows their assets as materialized."""
    cutoff = datetime.now(UTC) - timedelta(days=home.settings().pipeline.keep_runs_days)
    old = dg.RunsFilter(statuses=_FINISHED, created_before=cutoff)
    kept: set[str] = set()
    doomed: list[str] = []
    cursor = None
    while runs := instance.get_runs(old, cursor=cursor, limit=_PAGE):
        cursor = runs[-1].run_id
        for run in runs:
            name = dreamer(run, home)
            if name and run.is_success and name not in kept:
                kept.add(name)
            elif name or run.job_name in (prune_runs.name, report_freshness.name):
                doomed.append(run.run_id)
    for run_id in doomed:
        instance.delete_run(run_id)
    return len(doomed)


@dg.op
def delete_old_runs(context: dg.OpExecutionContext, brain: BrainResource) -> None:
    context.log.info(f"Deleted {prune(context.instance, Home.at(brain.home))} runs.")


@dg.job
def prune_runs() -> None:
    """Delete the runs that are older than pipeline.keep_runs_days."""
    delete_old_runs()


pruning_schedule = dg.ScheduleDefinition(
    name="pruning_schedule",
    job=prune_runs,
    cron_schedule="30 3 * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Deletes old runs every night.",
)
