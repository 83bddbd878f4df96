"""Commands that take sessions in, and give them back."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, counted, progress, say, say_json
from brain_pipeline.errors import BrainError
from brain_pipeline.sessions import discovery
from brain_pipeline.sessions.ingest_report import IngestReport

paths_argument = click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))


@command
@paths_argument
@click.option("--discover", is_flag=True, help="Find the installed agents' transcripts, read them and watch them.")
@click.option("--watch", is_flag=True, help="Also read PATHS before every Dream from now on.")
@click.option("--unwatch", is_flag=True, help="Stop watching PATHS. Their sessions stay.")
def ingest(brain: Brain, as_json: bool, paths: tuple[Path, ...], discover: bool, watch: bool, unwatch: bool) -> None:
    """Store the sessions in files, folders or zips. The format is detected, and secrets are redacted."""
    if unwatch and (discover or watch):
        raise BrainError("--unwatch cannot be combined with --watch or --discover")
    if not paths and not discover:
        raise BrainError("name the files or folders, or use --discover to find your agents' transcripts")
    if unwatch:
        discovery.unwatch(brain.user, paths)
        if as_json:
            say_json({"watched": discovery.watched(brain.user)})
        else:
            say(f"No longer watching {', '.join(map(str, paths))}.")
        return

    found = _discover(quietly=as_json, required=not paths) if discover else []
    folders = [source.path for source in found]
    if to_watch := [*folders, *(path for path in paths if watch and path.exists())]:
        discovery.watch(brain.user, to_watch)
    report = brain.ingest([*paths, *folders], progress=progress)
    progress("")
    if as_json:
        say_json({**asdict(report), "discovered": found} if discover else report)
    else:
        say_ingested(report)
        if to_watch:
            say(f"Watching {counted(len(to_watch), 'source')} for every Dream. To stop: brain ingest --unwatch PATH")
    if say_failures(report):
        sys.exit(1)


@command
def export(brain: Brain, as_json: bool) -> None:
    """Print the stored sessions as native JSON Lines."""
    for line in brain.export():
        sys.stdout.buffer.write(line.encode() + b"\n")


def say_ingested(report: IngestReport) -> None:
    say(
        f"Sessions: {report.new:,} new, {report.grown:,} grown, {report.unchanged:,} unchanged, "
        f"{report.skipped:,} skipped, {len(report.failed):,} failed."
    )
    if report.skipped:
        say(f"Skipped: {', '.join(f'{reason} ({count:,})' for reason, count in report.skipped_by_reason.items())}.")
    if report.bad_records:
        say(f"Left out {counted(report.bad_records, 'damaged line')}.")
    if report.redacted:
        say(f"Redacted {counted(report.redacted, 'secret')}.")


def say_failures(report: IngestReport) -> bool:
    for failure in report.failed:
        say(f"Error: {failure}", err=True)
    return bool(report.failed)


def _discover(*, quietly: bool, required: bool) -> list[discovery.FoundSource]:
    found = discovery.discover()
    if required and not found:
        looked_in = ", ".join(str(folder) for _, folder, _ in discovery.agent_folders())
        raise BrainError(f"found no agent's transcripts in {looked_in}: name the files or folders to read")
    for source in [] if quietly else found:
        say(f"Found {source.agent}: {counted(source.files, 'transcript')} in {source.path}")
    return found
