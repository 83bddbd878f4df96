"""Writing chosen files into a sandbox's `memory/`. Only Brain's own files are replaced, and no link is followed.

The sandbox belongs to an agent that may change it at any moment, so every step goes through an open folder, not a path.
"""

import errno
import fcntl
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import orjson

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.home import Home
from brain_pipeline.wiki.tree import is_inside

# For each file that Brain wrote, the digests of what it may hold: two, while it is being replaced.
_LISTING = ".brain-files.json"
_PARTIAL = ".brain-partial"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Stands for the content of anything that is not a plain file.
_FOREIGN = "foreign"


@dataclass(frozen=True)
class Workspace:
    path: str
    # The chosen files that the folder now holds, and their size.
    files: int
    bytes: int
    removed: int
    # Paths that were left as they are, because someone else wrote or changed what is there.
    kept: list[str]


def memory_folder(directory: Path) -> Path:
    """`directory/memory`, or `directory` itself if that is its name."""
    directory = Path(os.path.abspath(directory.expanduser()))  # noqa: PTH100 (`resolve` would follow a link)
    return directory if directory.name == "memory" else directory / "memory"


def held_paths(directory: Path) -> list[str]:
    """The files that Brain has written into this sandbox."""
    if not memory_folder(directory).exists():
        return []
    with _open_root(memory_folder(directory)) as root:
        return list(_read_listing(root))


def write_files(directory: Path, files: Mapping[str, str], home: Home | None = None) -> Workspace:
    """Make the sandbox, which may not be in `home`, hold `files` in its `memory/` and no other file of Brain's."""
    if outside := next((path for path in files if not is_inside(path)), None):
        raise BrainError(f"{outside!r} is not a path inside memory/")
    folder = memory_folder(directory)
    if home and folder.resolve().is_relative_to(home.path / "users"):
        raise BrainError(f"{folder} is inside Brain's own data: choose a folder outside {home.path}")
    wanted = {path: digest(text) for path, text in files.items()}
    with _open_root(folder) as root:
        listed = _read_listing(root)
        found = {path: _content(root, path) for path in listed.keys() | wanted.keys()}
        ours = {path: content for path, content in found.items() if content and content in listed.get(path, ())}
        kept = {path for path, content in found.items() if content and path not in ours}
        placed = {path: content for path, content in wanted.items() if path not in kept}
        # Listed before they are written, so that after a crash Brain still knows its own files.
        _write_listing(root, ours, placed)
        for path in (stale := ours.keys() - wanted.keys()):
            _remove(root, path)
        for path, content in placed.items():
            if ours.get(path) != content:
                _put(root, path, files[path].encode())
        # One that was changed stays listed, so that every refresh says that it may be out of date.
        _write_listing(root, placed, {path: listed[path][0] for path in kept if listed.get(path)})
    size = sum(len(files[path].encode()) for path in placed)
    return Workspace(str(folder), len(placed), size, len(stale), sorted(kept))


@contextmanager
def _open_root(folder: Path) -> Iterator[int]:
    if folder.is_symlink():
        raise BrainError(f"{folder} is a symbolic link: Brain writes only into a real folder")
    folder.mkdir(parents=True, exist_ok=True)
    root = os.open(folder, _FOLDER)
    try:
        fcntl.flock(root, fcntl.LOCK_EX)
        yield root
    finally:
        os.close(root)


@contextmanager
def _parent(root: int, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
    """The open folder that holds `path`, and its name there. A link on the way is an `OSError`."""
    *folders, name = path.split("/")
    with ExitStack() as opened:
        for folder in folders:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=root)
            root = os.open(folder, _FOLDER, dir_fd=root)
            opened.callback(os.close, root)
        yield root, name


def _read(root: int, path: str) -> bytes:
    with _parent(root, path) as (folder, name):
        if not stat.S_ISREG(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
            raise OSError(errno.EINVAL, "not a plain file", path)
        with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as stream:
            return stream.read()


def _content(root: int, path: str) -> str | None:
    """The digest of what is at `path`, or None if there is room for a file."""
    try:
        return digest(_read(root, path).decode())
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError):
        return _FOREIGN


def _put(root: int, path: str, content: bytes) -> None:
    with _parent(root, path, create=True) as (folder, name):
        with suppress(FileNotFoundError):
            os.unlink(_PARTIAL, dir_fd=root)
        with os.fdopen(os.open(_PARTIAL, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=root), "wb") as stream:
            stream.write(content)
        os.replace(_PARTIAL, name, src_dir_fd=root, dst_dir_fd=folder)


def _remove(root: int, path: str) -> None:
    with _parent(root, path) as (folder, name):
        os.unlink(name, dir_fd=folder)
    # An emptied folder goes too, as its name may be that of a forgotten topic.
    with suppress(OSError):
        while path := path.rpartition("/")[0]:
            with _parent(root, path) as (folder, name):
                os.rmdir(name, dir_fd=folder)


def _read_listing(root: int) -> dict[str, list[str]]:
    try:
        listing = orjson.loads(_read(root, _LISTING)).items()
        return {path: [d for d in digests.split() if d != _FOREIGN] for path, digests in listing if is_inside(path)}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError) as error:
        raise BrainError(
            f"memory/{_LISTING} is damaged, so Brain cannot tell which files are its own: use an empty folder"
        ) from error


def _write_listing(root: int, *states: Mapping[str, str]) -> None:
    paths = sorted({path for state in states for path in state})
    listing = {path: " ".join(state[path] for state in states if path in state) for path in paths}
    _put(root, _LISTING, orjson.dumps(listing))
