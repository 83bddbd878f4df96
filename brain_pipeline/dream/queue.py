"""Transcripts that an agent's end hook has handed over. An entry holds a path, so no unredacted text is copied."""

import os
import time
from contextlib import suppress
from pathlib import Path

from brain_pipeline.files import write_atomically
from brain_pipeline.home import User


def enqueue(user: User, transcript: Path) -> None:
    user.create()
    # Never the name of an earlier entry, which a Dream may be about to remove.
    write_atomically(user.path / "queue" / f"{time.time_ns()}-{os.getpid()}.path", os.fsencode(transcript))


def queued(user: User) -> dict[Path, Path]:
    """The transcript of each entry, by the entry's file, which is removed once the transcript has been dreamed."""
    found = {}
    for entry in sorted(user.path.glob("queue/*.path")):
        with suppress(FileNotFoundError):
            found[entry] = Path(os.fsdecode(entry.read_bytes()))
    return found
