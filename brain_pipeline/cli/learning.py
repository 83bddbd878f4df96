"""The command that turns sessions into the wiki."""

import sys
from pathlib import Path

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.importing import paths_argument, say_failures, say_ingested
from brain_pipeline.cli.shared import command, counted, progress, say, say_json
from brain_pipeline.dream.outcome import DreamResult
from brain_pipeline.errors import BrainError


@command
@paths_argument
@click.option("--all", "everyone", is_flag=True, help="Dream for every user of this home.")
def dream(brain: Brain, as_json: bool, paths: tuple[Path, ...], everyone: bool) -> None:
    """Ingest any PATHS, the inbox and watched folders, then bring the wiki and the search index up to date."""
    if everyone and paths:
        raise BrainError("files belong to one user: ingest them with --user, then run `brain dream --all`")
    result = brain.dream(paths, progress=progress)
    progress("")
    if as_json:
        say_json(result)
    else:
        _say_dreamt(brain, result)
    if not result.embedded:
        say("The embedding model could not be downloaded: search uses keywords until a later Dream gets it.", err=True)
    for problem in result.problems:
        say(f"Hand edit kept, but not published: {problem}", err=True)
    if result.ingest and say_failures(result.ingest):
        sys.exit(1)


def _say_dreamt(brain: Brain, result: DreamResult) -> None:
    report = result.ingest
    if report and (report.new or report.grown or report.unchanged or report.skipped or report.failed):
        say_ingested(report)
    if result.commit is None:
        say("Nothing new to learn.")
        return
    read = f"Read {counted(result.sessions, 'session')}, found {counted(result.facts, 'fact')}"
    say(f"{read}, changed {counted(len(result.pages), 'page')}.")
    say(f"Published {result.commit[:10]} in {brain.user.knowledge}")
