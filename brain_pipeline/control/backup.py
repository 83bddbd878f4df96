"""A user's sources of truth as one zip file, and back."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User, check_format_stamp
from brain_pipeline.sessions.store import Store


def back_up(user: User, archive: Path) -> None:
    """Write a consistent copy, even while Dreams run. What can be rebuilt is left out."""
    if not user.exists():
        raise BrainError(f"user {user.name} has nothing to back up")
    if archive.resolve().is_relative_to(user.home.path):
        raise BrainError(f"{archive} is inside the home: keep a backup somewhere else")
    left_out = {user.derived, user.notes, user.sessions, user.stages, user.reports}
    with user.lock(), tempfile.TemporaryDirectory(dir=user.path) as scratch, Store(user) as store:
        records = Path(scratch) / user.records.name
        with closing(sqlite3.connect(records)) as copy:
            store.db.backup(copy)
        # Made private before anything is written to it; an existing file is never replaced.
        with open(archive, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            try:
                with ZipFile(stream, "w", ZIP_DEFLATED, strict_timestamps=False) as zipped:
                    zipped.write(records, user.records.name)
                    for path in sorted(user.path.rglob("*")):
                        name = path.relative_to(user.path)
                        passing = name.parts[0].startswith((".", user.records.name, Path(scratch).name))
                        if not (passing or path.is_symlink() or left_out & {path, *path.parents}):
                            zipped.write(path, name)
            except BaseException:
                archive.unlink()
                raise


def restore(user: User, archive: Path) -> None:
    """Unpack a backup as a user who does not exist yet, in this home or any other."""
    if user.path.exists():
        raise BrainError(f"user {user.name} already exists: restore under another name, or remove {user.path} first")
    user.home.create()
    unpacked = Path(tempfile.mkdtemp(prefix=".restoring-", dir=user.home.path))
    try:
        with ZipFile(archive) as zipped:
            if not {"format", user.records.name} <= set(zipped.namelist()):
                raise BrainError(f"{archive} is not a backup made by `brain backup`")
            check_format_stamp(zipped.read("format"), f"{archive}")
            zipped.extractall(unpacked)
        unpacked.rename(user.path)
    except BadZipFile as error:
        raise BrainError(f"{archive}: {error}") from error
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)
