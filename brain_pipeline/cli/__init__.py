"""The `brain` command."""

import os
import sqlite3
from importlib import import_module

import click

from brain_pipeline.errors import BrainError

# The module of this package that defines each command. It is imported only when the command runs.
_COMMANDS = {
    "ingest": "importing",
    "dream": "learning",
    "export": "importing",
    "search": "searching",
    "context": "reading",
    "workspace": "reading",
    "recall": "reading",
    "ask": "asking",
    "doctor": "asking",
    "mcp": "connecting",
    "connect": "connecting",
    "hook": "connecting",
    "stage": "staging",
    "publish": "staging",
    "connector": "consulting",
    "cite": "inspecting",
    "log": "inspecting",
    "check": "inspecting",
    "status": "inspecting",
    "ui": "operating",
    "worker": "operating",
    "sql": "analysing",
    "eval": "evaluating",
    "serve": "serving",
    "token": "serving",
    "upload": "serving",
    "remember": "controlling",
    "forget": "controlling",
    "scope": "controlling",
    "revert": "controlling",
    "rebuild": "controlling",
    "backup": "controlling",
    "restore": "controlling",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{_COMMANDS[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (BrainError, OSError, sqlite3.Error) as error:
            raise click.ClickException(" ".join(str(error).split())) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="brain-pipeline")
def cli() -> None:
    """Long-term memory for AI agents: sessions in, a cited wiki out. Data is kept under $BRAIN_HOME."""


def main() -> None:
    # Brain's matrices are small, and idle BLAS threads spin: they would triple the CPU time of a search.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    cli(prog_name="brain")
