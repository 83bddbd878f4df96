"""`Brain.evaluation()`: measuring and tuning. What takes long runs as a Dagster job on the home's instance."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain_pipeline.errors import BrainError
from brain_pipeline.evals import exchange, replay, trials
from brain_pipeline.evals.lab import Lab, Progress, labs
from brain_pipeline.evals.report import Report, report
from brain_pipeline.evals.run import conclude
from brain_pipeline.evals.sets import plain_name
from brain_pipeline.home import Home
from brain_pipeline.recall.experiments import exposures
from brain_pipeline.warehouse.query import fetch
from brain_pipeline.warehouse.tables import write_tables

if TYPE_CHECKING:
    from dagster import ExecuteInProcessResult

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    home: Home
    progress: Progress

    @property
    def report_file(self) -> Path:
        return self.home.evals / "report.html"

    def run(
        self,
        path: PathLike,
        *,
        name: str | None = None,
        users: int | None = None,
        use_model: bool = True,
        fresh: bool = False,
        prices: Sequence[float] | None = None,
    ) -> Report:
        """Fill an account for each of a set's users, and ask its questions in every arm. It resumes."""
        options = {"users": users, "use_model": use_model, "fresh": fresh, "prices": prices and list(prices)}
        return report(self.home, self._on_set("evaluate", path, name, options).name)

    def reports(self, *names: str) -> list[Report]:
        """Of these sets, or of all that have results."""
        found = names or [lab.name for lab in labs(self.home) if any(lab.results(u).exists() for u in lab.users())]
        if not found:
            raise BrainError("there are no results yet: `brain eval run FOLDER` makes them")
        return [report(self.home, name) for name in found]

    def html(self, reports: Sequence[Report]) -> str:
        from brain_pipeline.evals.page import html

        return html(self.home, reports)

    def export(self, name: str, budget: int) -> Iterator[str]:
        """Lines of JSON, each a question with one arm's context, for an outside agent to answer."""
        return exchange.exported(Lab.existing(self.home, name), budget)

    def take_answers(self, name: str, path: PathLike, *, prices: Sequence[float] | None = None) -> Report:
        """Keep an outside agent's answers, and have the model in brain.toml, if any, judge those without a verdict."""
        lab = Lab.existing(self.home, name)
        with lab.home.lock():
            exchange.take_answers(lab, Path(path))
            conclude(lab, self.home.settings(), self.progress, prices, answering=False)
        return report(self.home, name)

    def drop(self, name: str) -> None:
        """Delete a set's accounts and results."""
        lab = Lab.existing(self.home, name)
        with lab.home.lock():
            shutil.rmtree(lab.home.path)
        self.report_file.unlink(missing_ok=True)

    def tune(
        self,
        path: PathLike,
        *,
        name: str | None = None,
        users: int | None = None,
        use_model: bool = True,
        fresh: bool = False,
        changes: Mapping[str, object] | None = None,
        dry_run: bool = False,
    ) -> list[trials.Trial]:
        """Try `changes`, or its own proposals, and write to brain.toml those that also win on held-out users."""
        given = {setting: str(value) for setting, value in (changes or {}).items()}
        for setting, value in given.items():
            trials.changed(self.home.settings(), setting, value)
        earlier = len(trials.trials(self.home))
        options = {"users": users, "use_model": use_model, "fresh": fresh, "changes": given, "dry_run": dry_run}
        lab = self._on_set("tune", path, name, options)
        return [trial for trial in trials.trials(self.home)[earlier:] if trial.eval_set == lab.name]

    def revert(self, number: int | None = None) -> trials.Trial:
        return trials.revert(self.home, number)

    def replay(self, *, cohort: int = 20, accept: bool = False) -> dict[str, Any]:
        """Run the daily replay now. `problems` is empty if its check passed."""
        config = {"cohort": cohort, "accept": accept}
        run = self._execute(
            "replay", {"ops": {"eval_replay": {"config": config}}, "resources": {"brain": self._config({})}}
        )
        if not (checks := run.get_asset_check_evaluations()):
            raise BrainError(f"the Dagster run {run.run_id} failed: {_first_error(run)}")
        metadata = {**run.asset_materializations_for_node("eval_replay")[0].metadata, **checks[0].metadata}
        return {key: entry.value for key, entry in metadata.items()}

    def fix_questions(self, user: str, path: PathLike) -> int:
        """Have the replay ask a user the questions in a file."""
        if not self.home.user(user).exists():
            raise BrainError(f"there is no user {user} in {self.home.path}")
        return replay.fix_questions(self.home.user(user), Path(path))

    def effects(self) -> list[dict[str, Any]]:
        """The rows of `experiment_effects`, with the feedback that came after the last Dream."""
        for user in map(self.home.user, self.home.user_names()):
            if exposures(user):
                write_tables(user)
        return fetch(self.home, "FROM experiment_effects ORDER BY experiment")

    def _on_set(self, job: str, given: PathLike, name: str | None, options: Mapping[str, object]) -> Lab:
        if not (path := Path(given).expanduser().resolve()).exists():
            raise BrainError(f"there is no file or folder {given}")
        lab = Lab.named(self.home, name or plain_name(path.name if path.is_dir() else path.stem))
        run = self._execute(job, {"resources": {"evaluation": self._config({"path": str(path), **options})}}, lab.name)
        if not run.success:
            cause = lab.failure.read_text(encoding="utf-8") if lab.failure.exists() else _first_error(run)
            if not lab.material.exists():
                shutil.rmtree(lab.home.path, ignore_errors=True)
            raise BrainError(cause.partition("\n")[0])
        return lab

    def _config(self, options: Mapping[str, object]) -> dict[str, object]:
        return {"config": {"home": str(self.home.path), **options}}

    def _execute(self, job: str, config: Mapping[str, object], name: str | None = None) -> "ExecuteInProcessResult":
        import dagster as dg

        from brain_pipeline.assets.evaluation import sets
        from brain_pipeline.definitions import defs
        from brain_pipeline.deployment.instance import open_instance

        # A mistake in brain.toml is named here, and not by a step.
        self.home.settings()
        with open_instance(self.home) as instance:
            if name:
                with self.home.lock():
                    instance.add_dynamic_partitions(sets.name or "", [name])
            run = defs.resolve_job_def(job).execute_in_process(
                {**config, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                instance,
                partition_key=name,
                raise_on_error=False,
                tags={"dagster/max_retries": "0"},
                resources={"progress": dg.ResourceDefinition.hardcoded_resource(self.progress)},
            )
        if _first_error(run).startswith("dagster._core.errors.DagsterExecutionInterruptedError"):
            raise KeyboardInterrupt
        return run


def _first_error(run: "ExecuteInProcessResult") -> str:
    errors = (event.step_failure_data.error for event in run.get_step_failure_events())
    return next((error.message for error in errors if error), "")
