"""Commands that hand memory to an agent."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.serving import local_or_remote, server_options
from brain_pipeline.cli.shared import command, counted, say, say_json

if TYPE_CHECKING:
    from brain_pipeline.recall.workspace.write import Workspace

_SIZE = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) ?([kmg]?)b?", re.IGNORECASE)
_FOLDER = click.Path(path_type=Path, file_okay=False)


def scope_option(default: str, meaning: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--scope", type=click.Choice(["project", "all"]), default=default, show_default=True, help=meaning
    )


def _size(text: str) -> int:
    if not (match := _SIZE.fullmatch(text)):
        raise ValueError(f"{text!r} is not a size, such as 200kB or 10MB")
    return int(float(match[1]) * 1000 ** ["", "k", "m", "g"].index(match[2].lower()))


@command
@scope_option("all", "With `project`, only what a start hook shows: working preferences and this directory's project.")
def context(brain: Brain, as_json: bool, scope: str) -> None:
    """Print a digest for an agent's first message. It favours the current directory's project."""
    text = brain.context(scoped=scope == "project")
    if as_json:
        say_json({"context": text})
    else:
        say(text)


@command
@click.argument("directory", metavar="DIR", type=_FOLDER)
@click.option("--budget", type=_size, metavar="SIZE", help="The most it may hold, such as 200kB.  [default: 10MB]")
@server_options
def workspace(
    brain: Brain, as_json: bool, directory: Path, budget: int | None, server: str | None, token: str | None
) -> None:
    """Fill or refresh DIR/memory with the index, the pages, their history, and recent notes and sessions."""
    written = local_or_remote(brain, server, token).workspace(directory, budget=budget)
    if as_json:
        say_json(written)
    else:
        say(f"{written.path}: {counted(written.files, 'file')}, {written.bytes:,} bytes; {written.removed} removed.")
    _say_kept(written)


@command
@click.argument("need")
@click.option("--into", metavar="DIR", type=_FOLDER, help="Also put the supporting files in DIR/memory.")
@click.option("--tokens", type=int, help="Give the sessions' own words, within this many tokens.")
@server_options
def recall(
    brain: Brain, as_json: bool, need: str, into: Path | None, tokens: int | None, server: str | None, token: str | None
) -> None:
    """Search all memory for NEED, and print a short cited answer with the files that support it."""
    found = local_or_remote(brain, server, token).recall(need, into=into, tokens=tokens)
    if as_json:
        say_json({"text": found.text, "paths": found.paths, "workspace": found.workspace})
    else:
        say(found.message(found.workspace.path if found.workspace else None if server else str(brain.user.memory)))
    if found.workspace:
        _say_kept(found.workspace)


def _say_kept(written: "Workspace") -> None:
    for path in written.kept:
        say(f"Left alone, as Brain did not write what is there: {written.path}/{path}", err=True)
