"""Evaluating and tuning on a set, one partition per set. The accounts are not this home's users."""

import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import dagster as dg
from pydantic import Field

from brain_pipeline.assets.resource import users
from brain_pipeline.dream.reports import read_report
from brain_pipeline.errors import BrainError
from brain_pipeline.evals.lab import Lab, Progress
from brain_pipeline.evals.sets import read_set
from brain_pipeline.files import write_atomically
from brain_pipeline.home import Home, User
from brain_pipeline.settings import Settings

sets = dg.DynamicPartitionsDefinition(name="eval_sets")

Counts = dict[str, int]


class EvaluationResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    path: str | None = Field(default=None, description="The set's folder or file. Without it, the copy from last time.")
    users: int | None = Field(default=None, ge=1, description="Take only the first so many users.")
    use_model: bool = Field(default=True, description="Whether the model in brain.toml, if any, edits and answers.")
    fresh: bool = Field(default=False, description="Empty the accounts and fill them anew.")
    prices: list[float] | None = Field(default=None, description="Of a million input, and a million output tokens.")
    changes: dict[str, str] = Field(
        default={}, description="For tuning: try these, such as recall.hits, and no others."
    )
    dry_run: bool = Field(default=False, description="For tuning: leave brain.toml as it is.")
    home: str | None = Field(default=None, description="The home folder, if not $BRAIN_HOME.")

    def settings(self) -> Settings:
        settings = Home.at(self.home).settings()
        return settings if self.use_model else replace(settings, model=None)

    def step(self, context: dg.AssetExecutionContext, work: Callable[[Lab], Counts]) -> dg.MaterializeResult[None]:
        """An error may quote the set, so it goes to a file and not to the event log."""
        outer = Home.at(self.home)
        outer.create()
        lab = Lab.named(outer, context.partition_key)
        with lab.home.lock():
            try:
                lab.failure.unlink(missing_ok=True)
                return dg.MaterializeResult(metadata=work(lab))
            except Exception as error:
                kind = type(error).__name__
                cause = str(error) if isinstance(error, BrainError | OSError) else f"{kind}: {error}"
                text = "\n".join([" ".join(cause.split()), "", *traceback.format_exception(error)])
                write_atomically(lab.failure, text.encode(errors="replace"))
        raise dg.Failure(f"{kind}: the cause is in {lab.failure}")


def _dream(job: dg.JobDefinition, user: User) -> None:
    """On an instance of its own, since an account may have a real user's name."""
    config = {
        "resources": {"brain": {"config": {"home": str(user.home.path)}}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(users.name or "", [user.name])
        waiting = None
        # With a model, a run takes only what its budget allows.
        while waiting != 0:
            run = job.execute_in_process(config, instance, partition_key=user.name, raise_on_error=False)
            if not run.success:
                causes = [*read_report(user, "failure"), *read_report(user, "checks"), "it was interrupted"]
                raise BrainError(f"the Dream for the account {user.name} failed: {causes[0]}")
            waiting = int(str(run.asset_materializations_for_node("raw_sessions")[0].metadata["waiting"].value))


@dg.asset(partitions_def=sets, group_name="evaluation")
def eval_questions(context: dg.AssetExecutionContext, evaluation: EvaluationResource) -> dg.MaterializeResult[None]:
    """The set in the native format, with the gold kept apart from the sessions."""

    def work(lab: Lab) -> Counts:
        lab.take(islice(read_set(Path(evaluation.path or lab.material).expanduser()), evaluation.users))
        return {"users": len(lab.users()), "questions": sum(len(lab.questions(user)) for user in lab.users())}

    return evaluation.step(context, work)


@dg.asset(partitions_def=sets, group_name="evaluation", deps=[eval_questions], kinds={"git"})
def eval_accounts(
    context: dg.AssetExecutionContext,
    evaluation: EvaluationResource,
    dream: dg.ResourceParam[dg.JobDefinition],
    progress: dg.ResourceParam[Progress],
) -> dg.MaterializeResult[None]:
    """An account for each of the set's users, filled by the Dream job."""

    def work(lab: Lab) -> Counts:
        return {"filled": lab.fill(evaluation.settings(), partial(_dream, dream), progress, fresh=evaluation.fresh)}

    return evaluation.step(context, work)


@dg.asset(partitions_def=sets, group_name="evaluation", deps=[eval_accounts])
def eval_contexts(
    context: dg.AssetExecutionContext, evaluation: EvaluationResource, progress: dg.ResourceParam[Progress]
) -> dg.MaterializeResult[None]:
    """What each arm gives a reader for each question and budget, and the gold that it holds."""
    from brain_pipeline.evals.run import measure

    return evaluation.step(context, lambda lab: {"accounts": measure(lab, evaluation.settings(), progress)})


@dg.asset(partitions_def=sets, group_name="evaluation", deps=[eval_contexts], kinds={"parquet", "duckdb"})
def eval_results(
    context: dg.AssetExecutionContext, evaluation: EvaluationResource, progress: dg.ResourceParam[Progress]
) -> dg.MaterializeResult[None]:
    """The rows behind the `eval_` views: scores, traced misses and, with a model, graded answers."""
    from brain_pipeline.evals.run import conclude

    def work(lab: Lab) -> Counts:
        return {"rows": conclude(lab, evaluation.settings(), progress, evaluation.prices, answering=True)}

    return evaluation.step(context, work)


@dg.asset(partitions_def=sets, group_name="evaluation", deps=[eval_accounts])
def eval_trials(
    context: dg.AssetExecutionContext,
    evaluation: EvaluationResource,
    dream: dg.ResourceParam[dg.JobDefinition],
    progress: dg.ResourceParam[Progress],
) -> dg.MaterializeResult[None]:
    """Changes to brain.toml, each tried on half of the users and kept if it also wins on the others."""
    from brain_pipeline.evals.tuning import Tuning

    def work(lab: Lab) -> Counts:
        outer, run_job = Home.at(evaluation.home), partial(_dream, dream)
        tried = Tuning(outer, lab, evaluation.settings(), run_job, progress, evaluation.dry_run).run(evaluation.changes)
        return {"tried": len(tried), "kept": sum(trial.outcome == "kept" for trial in tried)}

    return evaluation.step(context, work)


evaluate_job = dg.define_asset_job(
    "evaluate", [eval_questions, eval_accounts, eval_contexts, eval_results], description="One set, in all arms."
)
tune_job = dg.define_asset_job(
    "tune", [eval_questions, eval_accounts, eval_trials], description="Try changes to the settings on one set."
)
