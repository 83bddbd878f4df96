"""Sensors that watch over the runs: which have died, and whom to tell of a failure."""

import json
import time
import urllib.error
import urllib.request
from http.client import HTTPException

import dagster as dg

from brain_pipeline.assets.failures import record_failure
from brain_pipeline.assets.job import dreamer
from brain_pipeline.assets.resource import BrainResource
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home
from brain_pipeline.sessions.model import timestamp

# A live run is without its user's lock only for a moment, before its first step and after its last.
LOST_AFTER_SECONDS = 25
_WEBHOOK_SECONDS = 10
_ON = dg.DefaultSensorStatus.RUNNING


@dg.sensor(minimum_interval_seconds=8, default_status=_ON)
def lost_runs_sensor(context: dg.SensorEvaluationContext, brain: BrainResource) -> dg.SensorResult:
    """Fails a run whose process has died, which Dagster would show as running for ever, holding up its user's next."""
    home, now = Home.at(brain.home), time.time()
    before, unlocked = json.loads(context.cursor or "{}"), {}
    for record in context.instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        run = record.dagster_run
        try:
            user = home.user(dreamer(run, home) or "")
            if user.is_dreaming():
                continue
        except (BrainError, OSError):
            continue
        unlocked[run.run_id] = before.get(run.run_id, now)
        if now - unlocked[run.run_id] >= LOST_AFTER_SECONDS:
            context.instance.report_run_failed(run, "The run's process has died: its user's lock is free.")
            record_failure(user, run.run_id, timestamp(record.create_timestamp))
    return dg.SensorResult(cursor=json.dumps(unlocked))


# Runs of `brain dream` belong to no code location.
@dg.run_failure_sensor(monitor_all_code_locations=True, minimum_interval_seconds=15, default_status=_ON)
def failure_webhook(context: dg.RunFailureSensorContext, brain: BrainResource) -> None:
    """Posts the ids and counts of each failed Dream to pipeline.failure_webhook, if that is set."""
    home, run = Home.at(brain.home), context.dagster_run
    url, name = home.settings().pipeline.failure_webhook, dreamer(run, home)
    if not (url and name):
        return
    logged = context.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    checks = [entry.get_dagster_event().asset_check_evaluation_data for entry in logged]
    message = {
        "text": f"Brain: the Dream for {name} failed (run {run.run_id}).",
        "user": name,
        "run": run.run_id,
        "failed_steps": [event.step_key for event in context.get_step_failure_events()],
        "problems": {c.check_name: c.metadata["problems"].value for c in checks if c.blocking and not c.passed},
    }
    if cause := _post(url, json.dumps(message)):
        raise BrainError(f"pipeline.failure_webhook was not delivered: {cause}")


def _post(url: str, body: str) -> str | None:
    """Why it failed, without the URL, which is often a secret and would end up in the tick's log."""
    try:
        request = urllib.request.Request(url, body.encode(), {"Content-Type": "application/json"})
        urllib.request.urlopen(request, timeout=_WEBHOOK_SECONDS).close()
    except urllib.error.HTTPError as error:
        error.close()
        return f"the server answered {error.code}"
    except (OSError, ValueError, HTTPException) as error:
        return type(getattr(error, "reason", error)).__name__
    return None
