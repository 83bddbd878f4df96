"""What all commands have in common: `--user`, `--json`, and how they print."""

import re
import sys
import threading
from collections.abc import Callable
from typing import Any

import click
import orjson

from brain_pipeline.brain import Brain

_TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PROGRESS_SECONDS = 10.0


def command(function: Callable[..., Any]) -> click.Command:
    """A command whose function takes `brain` and `as_json`."""
    user = click.option(
        "--user",
        "brain",
        default="me",
        show_default=True,
        metavar="NAME",
        help="Whose memory.",
        callback=lambda _context, _parameter, name: Brain(user=name),
    )
    as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    return click.command(function.__name__)(user(as_json(function)))


def say(text: str, *, err: bool = False) -> None:
    """Print text that may be a user's, without any character that a terminal would act on."""
    click.echo(_TERMINAL_CONTROLS.sub("", text), err=err)


def say_json(value: object) -> None:
    click.echo(orjson.dumps(value, default=str))


class _LoggedProgress:
    """In a pipe or a log no line can be replaced, so the latest is printed every so often, and none in a short run."""

    def __init__(self) -> None:
        self._line = ""
        self._timer: threading.Timer | None = None

    def update(self, line: str) -> None:
        self._line = line
        if self._timer and not line:
            self._timer.cancel()
            self._timer = None
        elif line and not (self._timer and self._timer.is_alive()):
            self._timer = threading.Timer(_PROGRESS_SECONDS, lambda: click.echo(self._line, err=True))
            self._timer.daemon = True
            self._timer.start()


_logged_progress = _LoggedProgress()


def progress(line: str) -> None:
    """One line on a terminal's standard error, which the next replaces. An empty one clears it."""
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{line}", err=True, nl=False)
    else:
        _logged_progress.update(line)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
