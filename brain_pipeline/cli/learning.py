"""The command that turns sessions into the wiki."""

import sys
from pathlib import Path

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.importing import paths_argument, say_failures, say_ingested
from brain_pipeline.cli.shared import command, counted, progress, say, say_json
from brain_pipeline.dream.gather import standing_sources
from brain_pipeline.dream.outcome import DreamResult
from brain_pipeline.errors import BrainError


@command
@paths_argument
@click.option("--all", "everyone", is_flag=True, help="Dream for every user of this home.")
@click.option("--dry-run", is_flag=True, help="Only ingest, and estimate the model's calls and tokens.")
def dream(brain: Brain, as_json: bool, paths: tuple[Path, ...], everyone: bool, dry_run: bool) -> None:
    """Ingest any PATHS, the inbox and watched folders, then bring the wiki and the search index up to date."""
    if everyone and paths:
        raise BrainError("files belong to one user: ingest them with --user, then run `brain dream --all`")
    if dry_run:
        _dry_run(brain, as_json, paths, everyone)
        return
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
    for problem in result.connector_problems:
        say(f"Not read: {problem}", err=True)
    if result.ingest and say_failures(result.ingest):
        sys.exit(1)


def _dry_run(brain: Brain, as_json: bool, paths: tuple[Path, ...], everyone: bool) -> None:
    brains = [Brain(brain.home.path, name) for name in brain.home.user_names()] if everyone else [brain]
    reports = [each.ingest([*paths, *standing_sources(each.user)], progress=progress) for each in brains]
    estimates = {each.user.name: each.estimate() for each in brains}
    progress("")
    if as_json:
        say_json(estimates if everyone else estimates[brain.user.name])
    else:
        for name, estimate in estimates.items():
            say(f"{name}: {estimate}" if everyone else str(estimate))
    if sum(map(say_failures, reports)):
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
    if result.calls:
        say(f"Spent {counted(result.tokens, 'token')} in {counted(result.calls, 'call')} to the model.")
    if result.dropped:
        say(f"Left out {result.dropped:,} of its quotes and edits: see {brain.user.reports / 'dropped.txt'}")
    say(f"Published {result.commit[:10]} in {brain.user.knowledge}")
