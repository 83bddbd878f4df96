"""Where everything lives: the home, and one user's folder in it."""

import fcntl
import grp
import os
import re
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.settings import Settings, load_toml

FORMAT_VERSION = 1

_USER_NAME = re.compile(r"\w[\w.@+-]{0,63}")
# New files in such a folder get its group.
_SHARED_FOLDER = stat.S_ISGID | stat.S_IRWXG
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
        home = cls(Path(chosen).expanduser().resolve())
        if home.is_shared():
            _let_group_write()
        return home

    @property
    def inbox(self) -> Path:
        return self.path / "inbox"

    @property
    def evals(self) -> Path:
        """Each evaluation set has a home of its own in here, so its accounts are never this home's users."""
        return self.path / "evals"

    @property
    def cache(self) -> Path:
        """Tuned copies of the embedding model. They hold nothing of any user's."""
        return self.path / "cache"

    @property
    def warehouse(self) -> Path:
        return self.path / "brain.duckdb"

    def settings(self) -> Settings:
        return load_toml(self.path / "brain.toml", Settings)

    def create(self) -> None:
        # The folders inside are private too, because the home itself may be one that already existed.
        folders = [self.inbox, self.evals, self.cache, self.path / "dagster", self.path / "users"]
        for folder in (self.path, *folders):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (group := self.settings().group) is not None:
            _let_group_write()
            if not self.is_shared() or (self.path / "users").stat().st_gid != _group_id(group):
                own_files = [self.path / ".home.flock", self.path / "brain.toml", self.warehouse]
                inside = [path for folder in folders for path in folder.rglob("*")]
                # `users` comes last, so that work that was cut short is done again.
                _share([self.path, *own_files, *inside, *folders], _group_id(group))

    def is_shared(self) -> bool:
        """Whether the `group` setting has been applied. Unlike reading the settings, this costs a reader nothing."""
        users = self.path / "users"
        return users.exists() and users.stat().st_mode & _SHARED_FOLDER == _SHARED_FOLDER

    def share(self, folder: Path) -> None:
        """In a shared home, open to the group what a library has made with modes of its own."""
        if self.is_shared() and folder.is_relative_to(self.path):
            _share([folder, *folder.rglob("*")], (self.path / "users").stat().st_gid)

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

    def everyone(self) -> list[str]:
        """The users who have data or an inbox folder."""
        return sorted(filter(is_user_name, {*self.user_names(), *(folder.name for folder in self.inbox.glob("*/"))}))


@dataclass(frozen=True)
class User:
    home: Home
    name: str

    @cached_property
    def path(self) -> Path:
        return self.home.path / "users" / self.name

    @property
    def inbox(self) -> Path:
        return self.home.inbox / self.name

    @cached_property
    def records(self) -> Path:
        """The database of evidence and ledger. With the Git repository, it is all that cannot be rebuilt."""
        return self.path / "records.db"

    @cached_property
    def memory(self) -> Path:
        return self.path / "memory"

    @cached_property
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
    def traces(self) -> Path:
        """Evaluation's questions, contexts and answers. They quote the user, so `forget` deletes them."""
        return self.derived / "evals"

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

    def is_dreaming(self) -> bool:
        """Whether any process holds the `dream` lock."""
        try:
            with (self.path / ".dream.flock").open() as stream:
                fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False


def _let_group_write() -> None:
    os.umask(os.umask(0o007) & ~0o070)


def _group_id(group: str | int) -> int:
    try:
        return int(group) if str(group).isdecimal() else grp.getgrnam(str(group)).gr_gid
    except KeyError:
        raise BrainError(f"brain.toml: group: this machine has no group {group!r}") from None


def _share(paths: Iterable[Path], group: int) -> None:
    """Give a group the owner's rights to those of `paths` that this account may change."""
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.lstat()
            if not stat.S_ISLNK(status.st_mode) and os.geteuid() in (0, status.st_uid):
                mode = stat.S_IMODE(status.st_mode) | (status.st_mode & stat.S_IRWXU) >> 3
                os.chown(path, -1, group)
                path.chmod(mode | _SHARED_FOLDER if stat.S_ISDIR(status.st_mode) else mode)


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
