"""The one job that the command line, the sensor and a backfill all run."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from brain_pipeline.assets.resource import ASSETS
from brain_pipeline.home import Home

dream_job = dg.define_asset_job(
    "dream",
    selection=dg.AssetSelection.groups("evidence", "wiki", "recall", "analytics"),
    description="One user's Dream.",
)


def dreamer(run: dg.DagsterRun, home: Home) -> str | None:
    """The user whom a run is for. None for any other run: the instance may serve other jobs, and other homes."""
    assets = {key.to_user_string() for key in run.asset_selection or ()}
    config: Mapping[str, Any] = run.run_config
    chosen = config.get("resources", {}).get("brain", {}).get("config", {}).get("home")
    if (run.job_name == dream_job.name or (assets and assets <= ASSETS)) and (not chosen or Home.at(chosen) == home):
        return run.tags.get("dagster/partition")
    return None
