"""Editing another program's JSON or TOML settings, with as little else changed as the format allows."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from brain_pipeline.errors import BrainError

Table = MutableMapping[str, Any]

_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)


def read(path: Path) -> str:
    """Empty for a file that does not exist."""
    try:
        return path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError as error:
        raise BrainError(f"{path} is not UTF-8 text, so nothing was changed") from error


def parse(path: Path, text: str) -> Table:
    try:
        settings = tomlkit.parse(text) if path.suffix == ".toml" else json.loads(text.strip() or "{}")
    except ValueError as error:
        form = "valid TOML" if path.suffix == ".toml" else "plain JSON"
        raise BrainError(f"{path} is not {form}, so nothing was changed: {error}") from error
    if not isinstance(settings, MutableMapping):
        raise BrainError(f"{path} does not hold an object of settings, so nothing was changed")
    return settings


def render(path: Path, settings: Table, like: str = "") -> str:
    """The settings as text, indented `like` the text they came from. Empty if there are none."""
    if path.suffix == ".toml":
        text = tomlkit.dumps(settings).rstrip()
    else:
        indent = found[1] if (found := _INDENT.search(like)) else "  "
        text = json.dumps(settings, indent=indent, ensure_ascii=False) if settings else ""
    return text and text + (like[len(like.rstrip()) :] if like.strip() else "\n")


def write(path: Path, text: str) -> None:
    """Replace a file in one step, keeping its permissions and any link to it. One left with no text is removed."""
    if not text and not path.is_symlink():
        path.unlink(missing_ok=True)
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # Private from the start: these files hold other servers' keys.
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=".brain-")
    try:
        with os.fdopen(handle, "wb") as stream:
            # JSON may hold half of a surrogate pair, which this turns back into its escape.
            stream.write((text or ("{}\n" if path.suffix == ".json" else "")).encode(errors="backslashreplace"))
            stream.flush()
            os.fsync(handle)
        if target.exists():
            shutil.copymode(target, name)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)
