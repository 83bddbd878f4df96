"""What may be shown, unasked, to an agent that works in one directory. The evidence decides; doubt leaves it out."""

import os
import re
from functools import cached_property
from pathlib import Path

from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.source import Source

REMEMBERED = "remember"

# Words that the owner addressed to Brain itself, and not to a chat.
_DELIBERATE = (REMEMBERED, "edit")
_WORKTREE = re.compile(r"gitdir: (.+)/\.git/worktrees/[^/]+")
_LOCAL_WORDING = re.compile(
    r"\b(?:this|that|the|our) (?:repo|repository|project|codebase|client|customer)\b|\bhere\b|://|\w@\w", re.IGNORECASE
)


def repository(directory: Path) -> Path | None:
    """The Git repository that holds `directory`. A worktree counts as its main one, and dotfiles in ~ as none."""
    for folder in _enclosing(directory):
        marker = folder / ".git"
        try:
            if marker.is_dir():
                return folder
            if marker.is_file():
                linked = _WORKTREE.fullmatch(os.fsdecode(marker.read_bytes().strip()))
                return (folder / linked[1]).resolve() if linked else folder
        except OSError:
            continue
    return None


def _enclosing(directory: Path) -> list[Path]:
    """`directory` and the folders above it, as far as they could be one project."""
    home = Path.home().resolve()
    return [folder for folder in (directory, *directory.parents) if not home.is_relative_to(folder)]


class Project:
    """The project that a directory belongs to, and which claims are its own or hold in every project."""

    def __init__(self, store: Store, directory: Path) -> None:
        self._store = store
        self._directory = directory.resolve()
        self._roots: dict[str, Path] = {}

    @cached_property
    def root(self) -> Path:
        """The repository. Outside any, the nearest folder in which a session ran, unless it holds other projects."""
        if found := repository(self._directory):
            return found
        rows = self._store.db.execute("SELECT DISTINCT project FROM sessions WHERE project LIKE '/%'").fetchall()
        known = {Path(project).resolve() for (project,) in rows}
        nearest = next((folder for folder in _enclosing(self._directory) if folder in known), self._directory)
        holds_others = any(nearest in other.parents for other in known)
        return self._directory if holds_others else nearest

    def holds(self, project: str | None) -> bool:
        """Whether a session's or a page's working directory belongs to this project."""
        if not project or not project.startswith("/") or "\0" in project:
            return False
        if project not in self._roots:
            directory = Path(project).resolve()
            self._roots[project] = repository(directory) or directory
        return self._roots[project] == self.root

    def wording(self, claim: Claim, *, preference: bool) -> str | None:
        """What may be shown of a claim. One that also rests on other evidence is cut to the words said in scope."""
        allowed = [source for source in claim.sources if self._allows(claim, source, preference)]
        if not allowed:
            return None
        return claim.text if len(allowed) == len(claim.sources) else markup.one_line(claim.quote(allowed[-1]))

    def _allows(self, claim: Claim, source: Source, preference: bool) -> bool:
        if source.turn is None:
            return False
        query = "SELECT source, project FROM sessions WHERE id = ?"
        rows = self._store.db.execute(query, (self._store.current_id(source.turn[0]),)).fetchall()
        if not rows:
            return False
        origin, project = rows[0]
        if self.holds(project) or (origin in _DELIBERATE and not project):
            return True
        in_coding_session = bool(project) and project.startswith("/")
        return preference and in_coding_session and source.role == "user" and self._travels(claim, source, project)

    def _travels(self, claim: Claim, source: Source, project: str) -> bool:
        """Whether a preference stated in another project shows no sign of being about that project."""
        text = f"{claim.text} {claim.quote(source)}"
        names = _words(project) - _words(str(self.root)) - _words(str(Path.home()))
        return not (claim.links or names & _words(text) or _LOCAL_WORDING.search(text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", text.casefold()))
