"""What Dagster loads."""

import dagster as dg

from brain_pipeline.assets import evaluation, evaluation_replay, evidence, freshness, indexes, wiki
from brain_pipeline.assets.job import dream_job
from brain_pipeline.assets.resource import BrainResource
from brain_pipeline.sensors.freshness import freshness_sensor
from brain_pipeline.sensors.health import failure_webhook, lost_runs_sensor
from brain_pipeline.sensors.pruning import prune_runs, pruning_schedule
from brain_pipeline.sensors.sessions import sessions_sensor, upkeep_schedule

defs: dg.Definitions = dg.Definitions(
    assets=dg.load_assets_from_modules([evidence, wiki, indexes, evaluation, evaluation_replay]),
    asset_checks=[wiki.stage_checks, freshness.up_to_date],
    jobs=[dream_job, prune_runs, evaluation.evaluate_job, evaluation.tune_job, evaluation_replay.replay_job],
    sensors=[sessions_sensor, freshness_sensor, lost_runs_sensor, failure_webhook],
    schedules=[upkeep_schedule, pruning_schedule, evaluation_replay.replay_schedule],
    resources={
        "brain": BrainResource(),
        "evaluation": evaluation.EvaluationResource(),
        # Evaluation fills its accounts with the job that real users get.
        "dream": dg.ResourceDefinition(lambda _context: defs.resolve_job_def(dream_job.name)),
        # The command line puts its progress line here.
        "progress": dg.ResourceDefinition.hardcoded_resource(lambda _line: None),
    },
    # A run's steps share one lock and one loaded model, and a process per step would cost more than the steps do.
    executor=dg.in_process_executor,
)
