"""Commands that call the configured language model."""

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, progress, say, say_json
from brain_pipeline.errors import BrainError


@command
@click.argument("question")
def ask(brain: Brain, as_json: bool, question: str) -> None:
    """Have the model explore memory and answer QUESTION with citations, or say that it is not known."""
    progress("Looking")
    answer = brain.ask(question)
    progress("")
    if as_json:
        say_json(answer)
    else:
        say(str(answer))


@command
def doctor(brain: Brain, as_json: bool) -> None:
    """Try the model in brain.toml with one small call that holds nothing of yours."""
    trials = brain.doctor()
    problems = [trial.problem for trial in trials if trial.problem]
    if as_json:
        say_json({"passed": not problems, "models": trials})
    elif not trials:
        say("No model is configured: Dream uses the embedded editor, and no text leaves this machine.")
        say(f'To use one, put [model] and name = "PROVIDER/MODEL" in {brain.home.path / "brain.toml"}')
    for trial in trials:
        if not as_json and not trial.problem:
            say(f"{trial.model} answered in {trial.seconds:g} s.")
    if problems:
        raise BrainError(problems[0])
