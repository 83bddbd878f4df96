"""Stamps of all that a Dream reads and writes. Taking one reads no transcript and no page, and starts no Git."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from brain_pipeline.code_version import code_version
from brain_pipeline.connectors.allowed import load_allowed
from brain_pipeline.dream.queue import queued
from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.home import Home, User
from brain_pipeline.models.hub import find_weights
from brain_pipeline.sessions.discovery import watched
from brain_pipeline.sessions.readers.registry import readers_version
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.walk import FoundFile, walk
from brain_pipeline.wiki.published import published_commit

Reason = Literal["inbox", "watched", "queued", "sessions", "wiki", "connectors", "settings", "derived", "failure"]

_SETTLED_SECONDS = 5
_records: dict[Path, tuple[str, tuple[int, list[Path]]]] = {}
# Like Brain's own code, the installed readers are taken to stay as they are for the life of a process.
_readers_version = cache(readers_version)


@dataclass(frozen=True, slots=True)
class Stamp:
    reason: Reason
    # A hash, since paths and page names are the user's text.
    key: str
    # When it last changed, for what may still be being written.
    at: float = 0.0


@dataclass(frozen=True)
class Setup:
    """What all users of a home share, so that a pass over them looks at it once."""

    recipe: Stamp
    # None until the embedding model has been downloaded.
    embeddings: Stamp | None

    @classmethod
    def of(cls, home: Home) -> "Setup":
        settings = home.settings()
        code = code_version("sessions", "dream", "models", "wiki", "recall/search", "warehouse")
        recipe = stamp("settings", code, _readers_version(), settings.guidance.dream if settings.model else None)
        name = settings.embedding_model
        return cls(recipe, embeddings(name) if find_weights(name) else None)


def stamp(reason: Reason, *parts: object, at: float = 0.0) -> Stamp:
    return Stamp(reason, digest(reason, ascii(parts)), at)


def embeddings(model: str) -> Stamp:
    return stamp("settings", "embeddings", model)


def written_at(status: os.stat_result) -> float:
    """The modification time, unless a copy or a wrong clock has put that in the future."""
    return min(status.st_mtime, status.st_ctime)


def records(user: User) -> tuple[int, list[Path]]:
    """The store's revision and the watched paths. A database that has not changed is not opened again."""
    try:
        status = user.records.stat()
    except FileNotFoundError:
        return 0, []
    state, known = _records.get(user.records, (None, (0, [])))
    if state != _state(status):
        with Store(user) as store:
            known = store.revision(), watched(user)
        # File times are coarse, so a second write just after the last one could leave them as they are.
        if time.time() - status.st_ctime > _SETTLED_SECONDS:
            _records[user.records] = _state(status), known
    return known


def arrivals(user: User, watched_paths: list[Path]) -> list[Stamp]:
    """One stamp a file, so that a file that is removed gives a Dream nothing to do."""
    return [
        *_files(user, "inbox", [user.inbox]),
        *_files(user, "watched", watched_paths),
        *_files(user, "queued", queued(user).values()),
    ]


def connected(user: User) -> list[Stamp]:
    """Calendars and folders. An MCP server is asked only about new sessions, so it has no stamp."""
    try:
        paths = [Path(entry.path).expanduser() for entry in load_allowed(user).values() if entry.path]
    except BrainError:
        # The Dream that follows any edit of the list reports what is wrong with it.
        return []
    return [stamp("connectors", [each.key for each in _files(user, "connectors", paths)])] if paths else []


def own_settings(user: User) -> Stamp:
    files = [name for name in _names(user.path) if name.endswith(".toml")]
    return stamp("settings", [(name, _state((user.path / name).stat())) for name in files])


def sessions(user: User, revision: int) -> Stamp:
    return stamp("sessions", revision, at=written_at(user.records.stat()))


def page_files(user: User) -> dict[str, os.stat_result]:
    """The Markdown files of the checkout, by their path in the wiki."""
    found = {}
    folders = [(str(user.knowledge), "")]
    while folders:
        folder, prefix = folders.pop()
        with suppress(FileNotFoundError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append((entry.path, f"{prefix}{entry.name}/"))
                elif entry.name.endswith(".md"):
                    found[prefix + entry.name] = entry.stat(follow_symlinks=False)
    return found


def page_states(files: dict[str, os.stat_result]) -> dict[str, str]:
    return {path: _state(status) for path, status in files.items()}


def wiki(user: User, files: dict[str, os.stat_result]) -> Stamp:
    newest = max(map(written_at, files.values()), default=0.0)
    return stamp("wiki", published_commit(user), sorted(page_states(files).items()), at=newest)


def derived(user: User) -> Stamp:
    """Changes when a part of what a Dream derives has been deleted, or the home has moved away from its views."""
    root, memory = user.derived, user.memory
    folders = [f"{root}/search/sessions", f"{root}/tables", f"{memory}/sessions", f"{memory}/notes"]
    files = [root / "work.db", root / "search/pages", user.home.warehouse]
    return stamp("derived", str(root), list(map(_names, folders)), [file.exists() for file in files])


def _files(user: User, reason: Reason, paths: Iterable[Path]) -> list[Stamp]:
    return [
        stamp(reason, found.real_path, _state(found.status), at=written_at(found.status))
        for found in walk(user.home, paths)
        if isinstance(found, FoundFile)
    ]


def _state(status: os.stat_result) -> str:
    # The change time catches a rewrite that restored the modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _names(folder: str | Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208 (Paths are slow)
    except FileNotFoundError:
        return []
