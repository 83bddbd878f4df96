"""A user's memory as files at stable paths: `knowledge/`, `notes/`, `sessions/`, and the pages' `history/`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from brain_pipeline.files import file_name
from brain_pipeline.home import User
from brain_pipeline.wiki.history import commits
from brain_pipeline.wiki.page import is_page
from brain_pipeline.wiki.published import Published, read_git
from brain_pipeline.wiki.tree import is_inside

KNOWLEDGE = "knowledge/"
HISTORY = "history/"

_RECENT_COMMITS = 20
_CHANGES_PER_PAGE = 5
# With more pages than this, Git is asked about all of them.
_MOST_PATHSPECS = 200
_DIFF_HEADER = re.compile(r"^diff --git .*\n(?:.*\n)??index .*\n--- .*\n\+\+\+ b/(.*?)\t?\n", re.MULTILINE)


def summary_path(session: str) -> str:
    return f"sessions/summaries/{file_name(session)}.md"


def transcript_path(session: str) -> str:
    return f"sessions/transcripts/{file_name(session)}.md"


def history_path(page: str) -> str:
    return f"{HISTORY}{page.removesuffix('.md')}.diff"


class MemoryFiles:
    """Pages and their history are read at one commit. No path leads out of the user's `memory/`."""

    def __init__(self, user: User) -> None:
        self.user = user
        self.published = Published(user)
        self._root = user.memory.resolve()

    def read(self, paths: Sequence[str]) -> dict[str, str]:
        """The text of those of `paths` that exist, in their order."""
        pages = self.published.read(path.removeprefix(KNOWLEDGE) for path in paths if path.startswith(KNOWLEDGE))
        found = {KNOWLEDGE + path: text for path, text in pages.items()}
        if asked := {path for path in paths if path.startswith(HISTORY)}:
            found |= self.histories([page for page in self.published.blobs if history_path(page) in asked])
        texts = ((path, found.get(path) or self.read_plain(path)) for path in paths)
        return {path: text for path, text in texts if text}

    def read_plain(self, path: str, most_bytes: int | None = None) -> str | None:
        """A file of `notes/` or `sessions/`, unless it is larger than `most_bytes`."""
        if not (path.startswith(("notes/", "sessions/")) and is_inside(path)):
            return None
        file = self._root / path
        try:
            if file.resolve() != file or not file.is_file() or (most_bytes and file.stat().st_size > most_bytes):
                return None
            return file.read_bytes().decode(errors="replace")
        except OSError:
            # A Dream is replacing it, or no file can have this name.
            return None

    @cached_property
    def _notes(self) -> dict[str, list[str]]:
        by_session = defaultdict(list)
        for note in sorted(self.user.notes.glob("*/*.md")):
            by_session[note.stem].append(f"notes/{note.parent.name}/{note.name}")
        return by_session

    def note_paths(self, session: str) -> list[str]:
        return self._notes.get(file_name(session), [])

    def histories(self, pages: Iterable[str]) -> dict[str, str]:
        """For each of `pages` that a recent publish changed, the lines that changed, newest first."""
        wanted = set(filter(is_page, pages))
        recent = commits(self.user, self.published.commit, _RECENT_COMMITS) if wanted else []
        if not recent:
            return {}
        options = ["--format=%x00%cs", "--first-parent", "--diff-filter=M", "--unified=0", "--no-renames"]
        plain = ["--no-ext-diff", "--no-textconv", "--no-color"]
        only = sorted(wanted) if len(wanted) <= _MOST_PATHSPECS else []
        shown = read_git(self.user, "show", *options, *plain, *(commit.commit for commit in recent), "--", *only)
        changes: dict[str, list[str]] = defaultdict(list)
        for record in shown.decode(errors="replace").split("\0")[1:]:
            day, *parts = _DIFF_HEADER.split(record)
            for page, hunks in zip(parts[::2], parts[1::2], strict=True):
                if page in wanted and len(changes[page]) < _CHANGES_PER_PAGE:
                    lines = [line for line in hunks.split("\n") if line.startswith(("+", "-")) and line[1:].strip()]
                    changes[page].append("\n".join([f"@@ published {day.split()[0]} @@", *lines, ""]))
        return {history_path(page): "".join(entries) for page, entries in changes.items()}
