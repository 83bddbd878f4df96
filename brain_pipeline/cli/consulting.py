"""`brain connector`: allowing, listing and querying read-only outside sources."""

import os
from pathlib import Path
from typing import Any, Literal

import click
import orjson

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, say, say_json
from brain_pipeline.connectors.allowed import Entry
from brain_pipeline.errors import BrainError
from brain_pipeline.wiki.frontmatter import UNDATED

_name = click.argument("name")


@click.group()
def connector() -> None:
    """Let Brain read a calendar, a folder of documents or named tools of an MCP server."""


@connector.add_command
@command
@click.argument("kind", type=click.Choice(["calendar", "folder", "mcp"]))
@click.argument("target", nargs=-1, required=True)
@click.option("--name", help="What to call it in citations. By default, its kind.")
@click.option("--tool", "tools", multiple=True, metavar="NAME", help="A tool of the MCP server that may be called.")
@click.option("--variable", "variables", multiple=True, metavar="NAME", help="An environment variable for the command.")
@click.option("--token-variable", metavar="NAME", help="The environment variable with the URL's bearer token.")
def add(
    brain: Brain,
    as_json: bool,
    kind: Literal["calendar", "folder", "mcp"],
    target: tuple[str, ...],
    name: str | None,
    **fields: Any,
) -> None:
    """Allow an .ics file, a folder, or an MCP server, whose TARGET is a URL or `-- COMMAND ARGUMENT...`."""
    is_url = "://" in target[0]
    if kind == "mcp" and not is_url:
        # The server is started from the home directory, so the files that it is given need their full paths.
        fields["command"] = tuple(
            os.path.abspath(word) if Path(word).is_file() and (place or os.sep in word) else word  # noqa: PTH100
            for place, word in enumerate(target)
        )
    elif len(target) > 1:
        raise BrainError(f"give one {'URL' if is_url else 'path'} for each connector")
    elif kind == "mcp":
        fields["url"] = target[0]
    elif is_url:
        raise BrainError(f"a {kind} is read from this machine: download it, and give its path")
    else:
        fields["path"] = str(Path(target[0]).expanduser().resolve())
    try:
        entry = Entry(name or kind, kind, **fields)
    except ValueError as error:
        raise BrainError(str(error)) from error
    brain.connectors().add(entry)
    reader = "A model or an outside agent can query it." if kind == "mcp" else "The next Dream reads it."
    say_json(entry) if as_json else say(f"Added {entry.name}. {reader}")


@command
def _list(brain: Brain, as_json: bool) -> None:
    """List the connectors that are allowed."""
    entries = list(brain.connectors().entries.values())
    lines = ["  ".join(filter(None, [e.name, e.kind, e.target, ", ".join(e.tools)])) for e in entries]
    say_json(entries) if as_json else say("\n".join(lines) or "No connectors: nothing outside Brain is read.")


connector.add_command(_list, "list")


@connector.add_command
@command
@_name
def remove(brain: Brain, as_json: bool, name: str) -> None:
    """Stop reading a connector."""
    brain.connectors().remove(name)
    kept = f"Removed {name}. What pages cite from it stays; `brain forget --source {name}` erases that."
    say_json({"removed": name}) if as_json else say(kept)


@connector.add_command
@command
@_name
def show(brain: Brain, as_json: bool, name: str) -> None:
    """Say how to query a connector, with the arguments of an MCP server's allowed tools."""
    description = brain.connectors().describe(name)
    say_json({"description": description}) if as_json else say(description)


@connector.add_command
@command
@_name
@click.argument("words", nargs=-1)
@click.option("--since", metavar="DAY", help="From this day on, as YYYY-MM-DD.")
@click.option("--until", metavar="DAY", help="Up to and including this day.")
@click.option("--tool", metavar="NAME", help="The MCP tool to call.")
@click.option("--arguments", default="{}", metavar="JSON", help="The tool's arguments.")
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True, help="How many records.")
def query(brain: Brain, as_json: bool, name: str, words: tuple[str, ...], arguments: str, **options: Any) -> None:
    """Show the records that hold all WORDS, each under the address and date with which to cite it."""
    try:
        given = orjson.loads(arguments)
    except orjson.JSONDecodeError:
        given = None
    if not isinstance(given, dict):
        raise BrainError('--arguments should be a JSON object, such as {"query": "roof"}')
    records = brain.connectors().query(name, " ".join(words), arguments=given, **options)
    if as_json:
        say_json([{"uri": r.uri, "date": r.date, "label": r.label, "text": r.text} for r in records])
    else:
        say("\n\n".join(f"{r.uri} · {r.date or UNDATED}\n{r.label}: {r.text}" for r in records) or "No records.")
