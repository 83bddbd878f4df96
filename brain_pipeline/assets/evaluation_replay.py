"""The daily replay over this home's own users, its check and its schedule."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from brain_pipeline.assets.resource import BrainResource
from brain_pipeline.evals.lab import Progress
from brain_pipeline.home import Home


class ReplayConfig(dg.Config):
    cohort: int = Field(default=20, ge=1, description="How many users are replayed.")
    accept: bool = Field(default=False, description="Compare later replays with this one, even if it is worse.")


@dg.multi_asset(
    specs=[dg.AssetSpec("eval_replay", group_name="evaluation", kinds={"duckdb"})],
    check_specs=[
        dg.AssetCheckSpec(
            "no_regression",
            asset="eval_replay",
            blocking=True,
            description="The wiki arm is no worse than the arm without it, nor than at the last replay that passed.",
        )
    ],
)
def eval_replay(
    config: ReplayConfig, brain: BrainResource, progress: dg.ResourceParam[Progress]
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Fixed questions against the memory of today's cohort of users, with the wiki and without."""
    from brain_pipeline.evals.replay import replay

    done = replay(Home.at(brain.home), config.cohort, progress, accept=config.accept)
    yield dg.MaterializeResult(
        asset_key="eval_replay", metadata={"set": done.name, "users": done.users, **done.figures}
    )
    yield dg.AssetCheckResult(passed=not done.problems, metadata={"problems": "; ".join(done.problems)})


replay_job = dg.define_asset_job("replay", [eval_replay], description="The paired replay.")

replay_schedule = dg.ScheduleDefinition(
    name="replay_schedule",
    job=replay_job,
    cron_schedule="30 4 * * *",
    default_status=dg.DefaultScheduleStatus.STOPPED,
    description="Replays fixed questions for a cohort of users every night.",
)
