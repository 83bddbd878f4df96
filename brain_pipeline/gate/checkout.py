"""`knowledge/` on disk: a checkout of the published commit that never overwrites what a person changed."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import User
from brain_pipeline.wiki.page import is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.repository import JOURNAL_NAME, Repository, is_off_branch
from brain_pipeline.wiki.tree import differing, read_page


@dataclass(frozen=True)
class Journal:
    """What Brain last wrote to the checkout. A file that is neither this nor the published one was edited by hand."""

    commit: str | None = None
    # Files that lag behind `commit` because they were modified: what each held when Brain last knew it.
    held: dict[str, str | None] = field(default_factory=dict)

    @classmethod
    def read(cls, user: User) -> "Journal":
        path = _journal_path(user)
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def write(self, user: User) -> None:
        write_atomically(_journal_path(user), json.dumps(asdict(self), ensure_ascii=False), durable=True)

    def files(self, user: User, paths: list[str] | None = None) -> dict[str, str]:
        written: dict[str, str | None] = {
            **(Published(user, self.commit).read(paths) if self.commit else {}),
            **self.held,
        }
        return {path: text for path, text in written.items() if text is not None}


def _journal_path(user: User) -> Path:
    return user.knowledge / ".git" / JOURNAL_NAME


def update_checkout(user: User, taken: Mapping[str, str | None] = {}) -> None:
    """Bring the files up to the published commit, one by one. After a crash, it picks up where it stopped.

    `taken` is the text of hand edits that the commit now includes, which may therefore be replaced.
    """
    journal, published = Journal.read(user), Published(user)
    if published.commit is None or (journal.commit == published.commit and not journal.held and not taken):
        return
    if is_off_branch(user):
        return
    if taken:
        journal = Journal(journal.commit, {**journal.held, **taken})
        journal.write(user)
    blobs = Published(user, journal.commit).blobs if journal.commit else {}
    paths = sorted({*differing(blobs, published.blobs), *journal.held})
    before, after = journal.files(user, paths), published.read(paths)
    held = {path: before.get(path) for path in paths if not _replace(user, path, before.get(path), after.get(path))}
    if journal.commit != published.commit:
        Repository(user).follow(published.commit)
    Journal(published.commit, held).write(user)


def _replace(user: User, path: str, before: str | None, after: str | None) -> bool:
    """Make a file hold `after`, unless it has been edited. Returns whether it does now."""
    file = user.knowledge / path
    if file.resolve() != user.knowledge.resolve() / path:
        return False
    try:
        found = read_page(file) if file.exists() else None
    except (UnicodeDecodeError, IsADirectoryError):
        return False
    if found == after:
        return True
    if found != before:
        if is_page(path):
            return False
        if found is not None:
            # The index and the changelog are always Brain's, so an edit to one is set aside and not merged.
            write_atomically(user.reports / f"edited-{digest(found)}-{path}", found, durable=True)
    if after is None:
        file.unlink(missing_ok=True)
    else:
        write_atomically(file, after)
    return True
