"""What Dagster loads."""

import dagster as dg

from brain_pipeline.assets import evidence, indexes, wiki
from brain_pipeline.assets.job import dream_job
from brain_pipeline.assets.resource import BrainResource
from brain_pipeline.sensors.inbox import inbox_sensor

defs = dg.Definitions(
    assets=dg.load_assets_from_modules([evidence, wiki, indexes]),
    asset_checks=[wiki.stage_checks],
    jobs=[dream_job],
    sensors=[inbox_sensor],
    resources={"brain": BrainResource()},
    # A run's steps share one lock and one loaded model, and a process per step would cost more than the steps do.
    executor=dg.in_process_executor,
)
