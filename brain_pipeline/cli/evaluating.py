"""`brain eval`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, counted, progress, say, say_json
from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically

if TYPE_CHECKING:
    from brain_pipeline.evals.report import Report
    from brain_pipeline.evals.trials import Trial

_PATH = click.Path(path_type=Path)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_prices = click.option(
    "--prices", type=click.FloatRange(0, 1e6), nargs=2, metavar="IN OUT", help="Of a million tokens, to give a cost."
)


def _set_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--fresh", is_flag=True, help="Empty the accounts and fill them anew."),
        click.option("--model/--no-model", "use_model", default=True, help="Use the model in brain.toml, if any."),
        click.option("--users", type=click.IntRange(1, 10**6), metavar="N", help="Only the first N users."),
        click.option("--name", help="What to call the set.  [default: the folder's name]"),
    ):
        function = option(function)
    return function


@click.group()
def eval() -> None:
    """Measure what the wiki is worth, and tune it."""


@eval.command()
@click.argument("folders", metavar="FOLDER...", type=_PATH, nargs=-1, required=True)
@_set_options
@_prices
@_json
def run(folders: Sequence[Path], as_json: bool, **options: Any) -> None:
    """Ask each set's questions with the wiki, without it, by keywords and with full context. It resumes.

    A FOLDER has USER/sessions.jsonl and USER/questions.jsonl. LoCoMo's or LongMemEval's JSON file does as well.
    """
    if len({options["name"] or folder.resolve().name for folder in folders}) < len(folders):
        raise BrainError("two sets would have one name: run each by itself, with its own --name")
    evaluation = Brain().evaluation(progress)
    _say_reports([evaluation.run(folder, **options) for folder in folders], as_json)


@eval.command()
@click.argument("names", metavar="[SET]...", nargs=-1)
@click.option("-o", "--html", "path", type=_PATH, metavar="FILE", help="Where the HTML goes.  [default: in the home]")
@_json
def report(names: Sequence[str], path: Path | None, as_json: bool) -> None:
    """Print the results of some sets or all, and write them as one HTML file with charts and every question."""
    evaluation = Brain().evaluation()
    reports = evaluation.reports(*names)
    # A replay quotes real users, and `forget` could not reach a copy.
    if path or not any(name.startswith("replay-") for name in names):
        path = path or evaluation.report_file
        write_atomically(path, evaluation.html(reports))
    _say_reports(reports, as_json)
    if path:
        say(f"\nCharts and questions: {path}", err=as_json)


@eval.command()
@click.argument("folder", type=_PATH)
@_set_options
@click.option("--try", "tries", multiple=True, metavar="SETTING=VALUE", help="Try this, and no proposals of its own.")
@click.option("--dry-run", is_flag=True, help="Record the trials, but leave brain.toml as it is.")
@_json
def tune(folder: Path, tries: Sequence[str], as_json: bool, **options: Any) -> None:
    """Try changes on half of a set's users, and write to brain.toml those that also win on the other half."""
    if not all("=" in each for each in tries):
        raise BrainError("--try takes a setting and a value, such as recall.hits=20")
    changes = dict(each.split("=", 1) for each in tries)
    trials = Brain().evaluation(progress).tune(folder, changes=changes, **options)
    _say_trials(trials, as_json)
    if not as_json and any(trial.outcome == "kept" for trial in trials):
        say("\nWhat was kept is in brain.toml. `brain eval revert NUMBER` undoes it.")


@eval.command()
@click.argument("number", type=int, required=False)
@_json
def revert(number: int | None, as_json: bool) -> None:
    """Undo a change that tuning kept, by default the latest."""
    _say_trials([Brain().evaluation().revert(number)], as_json)


@eval.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same set.")
@click.option("--personas", type=click.IntRange(1, 100_000), default=44, show_default=True, help="How many.")
@_json
def generate(folder: Path, seed: int, personas: int, as_json: bool) -> None:
    """Write a set of invented people to a new folder."""
    from brain_pipeline.evals.personas import generate, write_set

    questions = write_set(folder, generate(seed, personas))
    _say({"personas": personas, "questions": questions}, f"{folder}: {counted(questions, 'question')}", as_json)


@eval.command()
@click.argument("name", metavar="SET")
@click.option("--tokens", default=2000, show_default=True, help="The budget of the contexts: 250, 500 or 2000.")
def export(name: str, tokens: int) -> None:
    """Print JSON Lines for an outside reader: each question with one arm's context, and no gold."""
    for line in Brain().evaluation().export(name, tokens):
        click.echo(line)


@eval.command("import")
@click.argument("name", metavar="SET")
@click.argument("file", type=_PATH)
@_prices
@_json
def import_(name: str, file: Path, prices: Sequence[float] | None, as_json: bool) -> None:
    """Score an outside reader's answers: JSON Lines with the exported `id` and an `answer`, null for not known."""
    _say_reports([Brain().evaluation(progress).take_answers(name, file, prices=prices)], as_json)


@eval.command()
@click.argument("name", metavar="SET")
@_json
def drop(name: str, as_json: bool) -> None:
    """Delete a set's accounts and results."""
    Brain().evaluation().drop(name)
    _say({"dropped": name}, f"Deleted the set {name}.", as_json)


@eval.command()
@click.option("--cohort", type=click.IntRange(1, 10**6), default=20, show_default=True, help="How many users.")
@click.option("--accept", is_flag=True, help="Compare later replays with this one, even if it is worse.")
@_json
def replay(cohort: int, accept: bool, as_json: bool) -> None:
    """Ask some of this home's users their fixed questions, with the wiki and without. A regression fails."""
    done = Brain().evaluation(progress).replay(cohort=cohort, accept=accept)
    progress("")
    lines = [f"{done['set']}: {counted(done['users'], 'user')}"]
    for key, label in {"lift": "over no wiki", "change": "since the last replay that passed"}.items():
        if done.get(key) is not None:
            lines.append(f"Points of evidence recall {label}: {_points(done[key], done[f'{key}_margin'])}")
    _say(done, "\n".join(lines), as_json)
    if done["problems"]:
        raise BrainError(f"the replay failed its check: {done['problems']}")


@eval.add_command
@command
@click.argument("file", type=_PATH)
def questions(brain: Brain, as_json: bool, file: Path) -> None:
    """Have the replay ask a user the questions in FILE."""
    count = brain.evaluation().fix_questions(brain.user.name, file)
    _say({"questions": count}, f"The replay will ask {counted(count, 'question')}.", as_json)


@eval.group()
def experiment() -> None:
    """Randomised experiments on real sessions."""


@experiment.command()
@click.argument("name")
@click.option("--prefill", is_flag=True, help="In the arm off, the start hook gives no context.")
@_json
def start(name: str, prefill: bool, as_json: bool) -> None:
    """Assign each session from now on to the arm on or off. Without --prefill, Brain treats them alike."""
    from brain_pipeline.recall import experiments

    experiments.start(Brain().home, started := experiments.Experiment(name, prefill))
    _say(started, f"The experiment {name} is running.", as_json)


@experiment.command()
@_json
def stop(as_json: bool) -> None:
    """Assign no more sessions. Feedback can still be given."""
    from brain_pipeline.recall import experiments

    experiments.stop(Brain().home)
    _say({"running": None}, "No experiment is running.", as_json)


@experiment.add_command
@command
@click.argument("session")
def assign(brain: Brain, as_json: bool, session: str) -> None:
    """Print a session's arm and log its exposure, as the start hook does."""
    arm = brain.assign(session)
    _say({"arm": arm}, arm, as_json)


@experiment.add_command
@command
@click.argument("session")
@click.option("--score", type=float, required=True, help="Such as 1 for good and 0 for bad.")
def feedback(brain: Brain, as_json: bool, session: str, score: float) -> None:
    """Say how a session went."""
    brain.feedback(session, score)
    _say({"score": score}, "Noted.", as_json)


@experiment.command()
@_json
def effects(as_json: bool) -> None:
    """Print each experiment's effect on feedback, with the margin of its 95% interval."""
    from tabulate import tabulate

    rows = Brain().evaluation().effects()
    _say(rows, tabulate(rows, "keys", floatfmt=".3f") or "No session has taken part in an experiment.", as_json)


def _say(value: object, text: str, as_json: bool) -> None:
    progress("")
    say_json(value) if as_json else say(text)


def _say_reports(reports: Sequence["Report"], as_json: bool) -> None:
    _say(reports, "\n\n\n".join(map(str, reports)), as_json)


def _say_trials(trials: Sequence["Trial"], as_json: bool) -> None:
    from tabulate import tabulate

    headers = ["", "Setting", "From", "To", "Gain", "Held out", "Outcome", "Tokens", "Seconds"]
    rows = [
        [
            *(trial.number, trial.setting, f"{trial.before!r:.30}", f"{trial.after!r:.30}", _points(trial.gain, None)),
            *(_points(trial.held_out_gain, trial.held_out_margin), trial.outcome, trial.tokens, round(trial.seconds)),
        ]
        for trial in trials
    ]
    _say([trial.model_dump() for trial in trials], tabulate(rows, headers, disable_numparse=True), as_json)


def _points(share: float | None, margin: float | None) -> str:
    return "" if share is None else f"{100 * share:+z.1f}" + ("" if margin is None else f" ± {100 * margin:.1f}")
