"""The command that turns sessions into the wiki."""

import atexit
import gc
import sys
from pathlib import Path

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.importing import paths_argument, say_failures, say_ingested
from brain_pipeline.cli.shared import counted, progress, say, say_json
from brain_pipeline.dream.gather import standing_sources
from brain_pipeline.dream.outcome import DreamResult
from brain_pipeline.dream.set_aside import aside_folder, waiting_aside
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_NOT_EMBEDDED = "The embedding model could not be downloaded: search uses keywords until a later Dream gets it."


@click.command()
@paths_argument
@click.option("--user", default="me", show_default=True, metavar="NAME", help="Whose memory.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--all", "everyone", is_flag=True, help="Dream for every user of this home.")
@click.option("--dry-run", is_flag=True, help="Only ingest, and estimate the model's calls and tokens.")
def dream(user: str, as_json: bool, paths: tuple[Path, ...], everyone: bool, dry_run: bool) -> None:
    """Ingest any PATHS, the inbox and watched folders, then bring the wiki and the search index up to date."""
    if everyone and paths:
        raise BrainError("files belong to one user: ingest them with --user, then run `brain dream --all`")
    if everyone and user != "me":
        raise BrainError("choose either --all or --user")
    # Dagster's modules are many objects that live to the end, and collecting at the usual rate rescans them.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if everyone and not dry_run:
        _dream_all(as_json)
        return
    brain = Brain(user=user)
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
        say(_NOT_EMBEDDED, err=True)
    if _say_problems(brain.home, result):
        sys.exit(1)


def _dream_all(as_json: bool) -> None:
    from brain_pipeline.everyone import dream_all

    dreams = dream_all(home := Home.at(), progress)
    progress("")
    if as_json:
        say_json(dreams)
    else:
        for result in dreams.dreamt:
            say(f"{result.user}: {_learned(result)}")
        say(
            f"Users: {len(dreams.dreamt):,} dreamt, {len(dreams.unchanged):,} unchanged, {len(dreams.failed):,} failed."
        )
    if not all(result.embedded for result in dreams.dreamt):
        say(_NOT_EMBEDDED, err=True)
    unreadable = [_say_problems(home, result, f"{result.user}: ") for result in dreams.dreamt]
    for name, cause in sorted(dreams.failed.items()):
        say(f"Error: {name}: {cause}", err=True)
    if dreams.failed or any(unreadable):
        sys.exit(1)


def _say_problems(home: Home, result: DreamResult, whose: str = "") -> bool:
    """Returns whether a file could not be read."""
    for problem in result.problems:
        say(f"{whose}Hand edit kept, but not published: {problem}", err=True)
    for problem in result.connector_problems:
        say(f"{whose}Not read: {problem}", err=True)
    if result.ingest and result.ingest.failed and waiting_aside(user := home.user(result.user)):
        say(f"Inbox files that cannot be read are set aside in {aside_folder(user)}", err=True)
    return bool(result.ingest and say_failures(result.ingest))


def _learned(result: DreamResult) -> str:
    if result.commit is None:
        return "Nothing new to learn."
    read = f"Read {counted(result.sessions, 'session')}, found {counted(result.facts, 'fact')}"
    return f"{read}, changed {counted(len(result.pages), 'page')}."


def _dry_run(brain: Brain, as_json: bool, paths: tuple[Path, ...], everyone: bool) -> None:
    brains = [Brain(brain.home.path, name) for name in brain.home.everyone()] if everyone else [brain]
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
    say(_learned(result))
    if result.commit is None:
        return
    if result.calls:
        say(f"Spent {counted(result.tokens, 'token')} in {counted(result.calls, 'call')} to the model.")
    if result.dropped:
        say(f"Left out {result.dropped:,} of its quotes and edits: see {brain.user.reports / 'dropped.txt'}")
    say(f"Published {result.commit[:10]} in {brain.user.knowledge}")
