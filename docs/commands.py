"""Prints docs/commands.md. `make docs` writes it, and a test fails when it is out of date."""

from collections.abc import Iterator

import click

from brain_pipeline.cli import cli

HEAD = """# Commands

Generated from `brain --help` by `make docs`. Commands read `BRAIN_HOME`, and take `--user NAME` (default `me`) and
`--json` where those apply. A failure ends with a non-zero exit and one line that names the cause."""
COMMON = ("--user NAME", "--json")


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if command is None or command.hidden:
            continue
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            yield from sections(command, context)
            continue
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
        options = filter(
            None, (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
        )
        rows = [f"| `{cell(flags)}` | {cell(text)} |" for flags, text in options if flags not in COMMON]
        table = ["", "| Option | Does |", "|---|---|", *rows] if rows else []
        yield "\n".join([f"## `{usage}`", "", " ".join((command.help or "").split()), *table])


def reference() -> str:
    return "\n\n".join([HEAD, *sections(cli, click.Context(cli, info_name="brain"))]) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
