"""The one job that the command line, the sensor and a backfill all run."""

import dagster as dg

dream_job = dg.define_asset_job(
    "dream",
    selection=dg.AssetSelection.groups("evidence", "wiki", "recall", "analytics"),
    description="One user's Dream.",
)
