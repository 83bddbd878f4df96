"""Where everything lives: the home, and one user's folder in it."""

import fcntl
import os
import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.settings import Settings, load_toml

FORMAT_VERSION = 1

_USER_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_held_locks: set[tuple[int, Path]] = set()


def is_user_name(name: str) -> bool:
    return _USER_NAME.fullmatch(name) is not None


def check_format_stamp(stamp: bytes, where: str) -> None:
    if not stamp.strip().isdigit():
        raise BrainError(f"the file `format` in {where} should hold a format version, such as {FORMAT_VERSION}")
    if int(stamp) > FORMAT_VERSION:
        raise BrainError(
            f"{where} has format version {int(stamp)}, newer than this Brain's {FORMAT_VERSION}: upgrade Brain"
        )


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None = None) -> "Home":
        """The home at `path`, else at `$BRAIN_HOME`, else in the platform's data folder."""
        if not (chosen := path or os.environ.get("BRAIN_HOME")):
            from platformdirs import user_data_dir

            chosen = user_data_dir("brain")
        return cls(Path(chosen).expanduser().resolve())

    @property
    def inbox(self) -> Path:
        return self.path / "inbox"

    @property
    def warehouse(self) -> Path:
        return self.path / "brain.duckdb"

    def settings(self) -> Settings:
        return load_toml(self.path / "brain.toml", Settings)

    def create(self) -> None:
        # The folders inside are private too, because the home itself may be one that already existed.
        for folder in (self.path, self.inbox, self.path / "users"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def lock(self) -> AbstractContextManager[None]:
        """A brief lock on what all users share."""
        self.create()
        return _locked(self.path / ".home.flock")

    def user(self, name: str) -> "User":
        """A user's folder, which need not exist yet. Data in a newer format is refused here, before any is touched."""
        if not is_user_name(name):
            raise BrainError(
                f"{name!r} is not a user name: use up to 64 letters, digits and . @ + - _, a letter or digit first"
            )
        user = User(self, name)
        if user.exists():
            check_format_stamp((user.path / "format").read_bytes(), str(user.path))
        return user

    def user_names(self) -> list[str]:
        return sorted(stamp.parent.name for stamp in self.path.glob("users/*/format"))


@dataclass(frozen=True)
class User:
    home: Home
    name: str

    @property
    def path(self) -> Path:
        return self.home.path / "users" / self.name

    @property
    def inbox(self) -> Path:
        return self.home.inbox / self.name

    @property
    def records(self) -> Path:
        """The database of evidence and ledger. With the Git repository, it is all that cannot be rebuilt."""
        return self.path / "records.db"

    @property
    def memory(self) -> Path:
        return self.path / "memory"

    @property
    def knowledge(self) -> Path:
        return self.memory / "knowledge"

    @property
    def notes(self) -> Path:
        return self.memory / "notes"

    @property
    def sessions(self) -> Path:
        return self.memory / "sessions"

    @property
    def derived(self) -> Path:
        """Facts, search index, tables and caches. Any of it may be deleted between runs."""
        return self.path / "derived"

    @property
    def stages(self) -> Path:
        return self.path / "stages"

    @property
    def reports(self) -> Path:
        """Readable detail about failures, which logs may not hold because it quotes the user's text."""
        return self.path / "reports"

    @property
    def forgetting(self) -> Path:
        """Exists only while a `forget` is unfinished."""
        return self.path / "forgetting.json"

    def exists(self) -> bool:
        return (self.path / "format").exists()

    def create(self) -> None:
        if not self.exists():
            self.home.create()
            self.inbox.mkdir(exist_ok=True)
            write_atomically(self.path / "format", f"{FORMAT_VERSION}\n", durable=True)

    def lock(self, name: Literal["write", "dream", "index"] = "write") -> AbstractContextManager[None]:
        """Wait for one of the user's locks. It is re-entrant, and the kernel frees it if the process dies.

        `write` is held around ingest, publish and forget. `dream` keeps two Dreams from doing the same work, and
        `index` guards writers of the search index. Take `dream` first and `write` last. Readers take none.
        """
        self.create()
        return _locked(self.path / f".{name}.flock")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    holder = (threading.get_ident(), path)
    if holder in _held_locks:
        yield
        return
    with path.open("a") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        _held_locks.add(holder)
        try:
            yield
        finally:
            _held_locks.remove(holder)
