"""Which files the named paths stand for, and which of them may be a person's notes."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from brain_pipeline.home import Home
from brain_pipeline.sessions.discovery import agent_folders
from brain_pipeline.sessions.ingest_report import Failure

_AGENT_HOMES = {".claude", ".codex", ".gemini"}
# A tool's output can look like anything, a transcript included.
_NEVER_ENTERED = {"node_modules", "site-packages", "__pycache__", "__MACOSX", "tool-results", "tool-outputs"}
# Beside one of these, Markdown is a program's documentation or an attachment in an export.
_NO_NOTES_BESIDE = {"pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle"}
_NO_NOTES_BESIDE |= {"CMakeLists.txt", "Gemfile", "composer.json", "chat.html"}
_NOT_A_NOTE = re.compile(
    r"(?i:readme|licen[cs]e|copying|changelog|contributing|code_of_conduct|requirements|robots)\b"
    r"|(?:CLAUDE|AGENTS|GEMINI|SKILL|MEMORY|SECURITY|NOTICE)\."
)


@dataclass(frozen=True)
class FoundFile:
    path: Path
    # The same for every spelling of the path.
    real_path: str
    status: os.stat_result
    # The user named this very file, and so expects sessions from it.
    named: bool
    may_be_note: bool


def walk(home: Home, paths: Iterable[Path]) -> Iterator[FoundFile | Failure]:
    """Each file once, in the order of `paths` and then by name. Links to folders are not followed."""
    seen: set[str] = set()
    for path in paths:
        for found in _under(home, path):
            key = found.real_path if isinstance(found, FoundFile) else found.path
            if key not in seen:
                seen.add(key)
                yield found


def _under(home: Home, path: Path) -> Iterator[FoundFile | Failure]:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        yield Failure.of(str(path), error)
        return
    real = path.resolve()
    if _is_brains_own(home, str(real)):
        yield Failure(str(path), None, "this is Brain's own memory, which is never read as evidence")
    elif stat.S_ISDIR(status.st_mode):
        yield from _in_folder(home, path, real)
    elif stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode):
        yield FoundFile(path, str(real), status, named=True, may_be_note=True)
    else:
        yield Failure(str(path), None, "not a file or a folder")


def _in_folder(home: Home, top: Path, real_top: Path) -> Iterator[FoundFile | Failure]:
    agents = {folder for _, folder, _ in agent_folders()}
    in_agent = any(folder in agents or folder.name in _AGENT_HOMES for folder in real_top.parents)
    waiting = [(top, real_top, not in_agent)]
    while waiting:
        folder, real, notes = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            yield Failure.of(str(folder), error)
            continue
        names = {entry.name for entry in entries}
        if {"records.db", "format"} <= names:  # A user's folder in some other home.
            continue
        notes = notes and real not in agents and not _is_agents(real) and names.isdisjoint(_NO_NOTES_BESIDE)
        inner = []
        for entry in entries:
            if entry.name in _NEVER_ENTERED or (entry.name.startswith(".") and entry.name not in _AGENT_HOMES):
                continue
            real_path = os.path.realpath(entry) if entry.is_symlink() else f"{real}/{entry.name}"
            if _is_brains_own(home, real_path):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    inner.append((folder / entry.name, Path(real_path), notes))
                elif entry.is_file():
                    may_be_note = notes and not _NOT_A_NOTE.match(entry.name)
                    yield FoundFile(folder / entry.name, real_path, entry.stat(), False, may_be_note)
            except OSError as error:
                yield Failure.of(entry.path, error)
        waiting += reversed(inner)


def _is_agents(folder: Path) -> bool:
    """An agent's home, or a copy of a Claude Code project, whose name is its working directory with dashes."""
    return folder.name in _AGENT_HOMES or re.match(r"-\w+-|[A-Z]--", folder.name) is not None


def _is_brains_own(home: Home, real_path: str) -> bool:
    return f"{real_path}/".startswith((f"{home.path}/users/", f"{home.path}/dagster/"))
