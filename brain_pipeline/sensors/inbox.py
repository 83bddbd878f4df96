"""Requests a Dream for each user whose inbox has changed."""

import json
from pathlib import Path

import dagster as dg

from brain_pipeline.assets.job import dream_job
from brain_pipeline.assets.resource import BrainResource, users
from brain_pipeline.files import digest
from brain_pipeline.home import Home, is_user_name


@dg.sensor(job=dream_job, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def inbox_sensor(context: dg.SensorEvaluationContext, brain: BrainResource) -> dg.SensorResult:
    """Watches `inbox/<user>/`, and registers a user when their folder first holds a file."""
    seen = json.loads(context.cursor or "{}")
    folders = [folder for folder in Home.at(brain.home).inbox.glob("*/") if is_user_name(folder.name)]
    states = {folder.name: state for folder in folders if (state := _state(folder))}
    changed = [name for name, state in states.items() if seen.get(name) != state]
    return dg.SensorResult(
        run_requests=[dg.RunRequest(partition_key=name) for name in changed],
        dynamic_partitions_requests=[users.build_add_request(changed)] if changed else [],
        cursor=json.dumps(states),
    )


def _state(folder: Path) -> str | None:
    files = sorted((path, path.stat()) for path in folder.rglob("*") if path.is_file())
    return digest(*(f"{path!r} {stat.st_size} {stat.st_mtime_ns}" for path, stat in files)) if files else None
