"""Reporting, between runs, whose brain stays behind."""

import json
import time

import dagster as dg

from brain_pipeline.assets.freshness import up_to_date
from brain_pipeline.assets.resource import BrainResource
from brain_pipeline.dream.behind import reasons
from brain_pipeline.home import Home
from brain_pipeline.sensors.sessions import behind

# Each result is a write to the event log, and a tick has a minute.
_RESULTS_PER_TICK = 500


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def freshness_sensor(context: dg.SensorEvaluationContext, brain: BrainResource) -> dg.SensorResult:
    """Fails the check `up_to_date` for each user who has been behind for pipeline.stale_after_seconds."""
    home, now = Home.at(brain.home), time.time()
    limit, names = home.settings().pipeline.stale_after_seconds, home.everyone()
    before, after = json.loads(context.cursor or "{}"), {}
    results: dict[str, str] = {}
    for name, found, mark in behind(home, names):
        last_mark, since, reported = before.get(name, (mark, now, False))
        if last_mark != mark:
            since, reported = now, False
        if not reported and now - since >= limit and len(results) < _RESULTS_PER_TICK:
            results[name], reported = reasons(found), True
        after[name] = (mark, since, reported)
    # Their Dream may have run on another instance, whose checks this one does not see.
    results |= {name: "" for name in names if name not in after and name in before and before[name][2]}
    if results:
        # Dagster takes only one result per partition from outside a run, ever. A queued run would wait for a worker,
        # whose absence may be the very reason, so this one is executed here.
        config = {
            "ops": {record_results.name: {"config": results}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        report_freshness.execute_in_process(config, context.instance, tags={"dagster/max_retries": "0"})
    return dg.SensorResult(cursor=json.dumps(after))


@dg.op(config_schema=dg.Field({str: str}))
def record_results(context: dg.OpExecutionContext) -> None:
    key, warn = up_to_date.check_key, dg.AssetCheckSeverity.WARN
    for name, why in context.op_config.items():
        result = dg.AssetCheckEvaluation(
            key.asset_key, key.name, not why, {"behind": why}, severity=warn, partition=name
        )
        context.log_event(result)  # type: ignore[arg-type]  # Dagster handles it, though its annotation omits it.


@dg.job
def report_freshness() -> None:
    record_results()
