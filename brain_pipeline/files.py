"""File names that cannot leave their folder, and writes that a crash cannot tear."""

import hashlib
import os
import re
from pathlib import Path

_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")


def digest(*parts: str) -> str:
    """A stable 16-character id for a sequence of strings."""
    return hashlib.sha256("\x1f".join(parts).encode()).hexdigest()[:16]


def file_name(identifier: str) -> str:
    """One path segment for any id. Distinct ids get distinct names, on case-insensitive disks too."""
    if _PLAIN_NAME.fullmatch(identifier):
        return identifier
    readable = re.sub(r"[\W_]+", "-", identifier.lower())[:40].strip("-")
    return f"{readable or 'id'}~{digest(identifier)}"


def write_atomically(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """Replace `path` in one step. `durable` also survives a power cut, for what cannot be rebuilt."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
