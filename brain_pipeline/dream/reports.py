"""Reports in the user's folder. They hold the detail that logs may not, because it can quote the user's text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from brain_pipeline.files import write_atomically
from brain_pipeline.home import User

# Files that could not be read, hand edits that were not taken, a rejected stage, an error, hooks and connectors.
# `dropped` lists the quotes and edits of a model that were left out.
Report = Literal["ingest", "edits", "checks", "failure", "hooks", "connectors", "dropped", "replay"]


def write_report(user: User, name: Report, lines: Iterable[object]) -> Path:
    """Replace the report of this name. With nothing to say, it is removed."""
    path = user.reports / f"{name}.txt"
    if text := "".join(f"{line}\n" for line in lines):
        write_atomically(path, text.encode(errors="replace"))
    else:
        path.unlink(missing_ok=True)
    return path


def read_report(user: User, name: Report) -> list[str]:
    path = user.reports / f"{name}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []
