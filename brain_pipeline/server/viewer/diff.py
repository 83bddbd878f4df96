"""What one publish changed, page by page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from brain_pipeline.home import User
from brain_pipeline.wiki.page import is_page
from brain_pipeline.wiki.published import read_git

_SHOW = ["show", "--format=", "--first-parent", "--no-renames", "--no-ext-diff", "--no-textconv"]
_FILE_START = re.compile(r"^diff --git .*\n", re.MULTILINE)
_KINDS = {"+": "added", "-": "removed", " ": "same", "@": "gap"}


@dataclass(frozen=True)
class PageDiff:
    path: str
    status: str
    # The kind of each line, and its text.
    lines: list[tuple[str, str]]

    def count(self, kind: str) -> int:
        return sum(line[0] == kind for line in self.lines)


def changed_pages(user: User, commit: str) -> list[str]:
    return list(filter(is_page, read_git(user, *_SHOW, "--name-only", "-z", commit).decode().split("\0")))


def page_diffs(user: User, commit: str, paths: Sequence[str]) -> list[PageDiff]:
    """`paths` are some of `changed_pages`, in its order."""
    if not paths:
        return []
    patch = read_git(user, *_SHOW, "--patch", "--unified=2", commit, "--", *paths).decode()
    return [_parse(path, text) for path, text in zip(paths, _FILE_START.split(patch)[1:], strict=True)]


def _parse(path: str, patch: str) -> PageDiff:
    header, _, hunks = patch.partition("\n@@")
    status = "new" if header.startswith("new file") else "deleted" if header.startswith("deleted file") else "changed"
    lines = [(_KINDS[line[0]], line[1:]) for line in hunks.split("\n")[1:] if line[:1] in _KINDS]
    return PageDiff(path, status, lines)
