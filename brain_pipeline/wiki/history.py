"""The published commits, and what each one's message records. A message holds ids and counts, never a user's text."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.home import User
from brain_pipeline.sessions.model import timestamp
from brain_pipeline.wiki.markup import link_key
from brain_pipeline.wiki.page import page_name
from brain_pipeline.wiki.published import Published, read_git
from brain_pipeline.wiki.tree import is_inside

# Stands for the key of a session that is no longer stored.
GONE = "gone"


@dataclass(frozen=True)
class Commit:
    commit: str
    # The id of the run that made it, which stays the same when `forget` rewrites the history.
    id: str
    seconds: int
    subject: str
    # The key of each session's content and recipe, by `input_id`.
    inputs: dict[str, str]

    @property
    def at(self) -> str:
        return timestamp(datetime.fromtimestamp(self.seconds, UTC))


@dataclass(frozen=True)
class LogEntry:
    commit: str
    id: str
    at: str
    subject: str
    files: list[str]
    diff: str | None


def input_id(session_id: str) -> str:
    """A session's id may be a file name or a title, so commits hold a hash of it."""
    return digest("input", session_id)


def commit_message(subject: str, run_id: str, inputs: Mapping[str, str]) -> str:
    trailers = [f"Run: {run_id}", *(f"Input: {session} {key}" for session, key in sorted(inputs.items()))]
    return "\n".join([subject, "", *trailers, ""])


def commits(user: User, head: str | None, limit: int | None = None, path: str | None = None) -> list[Commit]:
    """The gate's commits up to `head`, newest first; with a path, those that changed it."""
    if head is None:
        return []
    options = ["--first-parent", "-z", "--format=%H %ct%n%B", f"--max-count={-1 if limit is None else limit}"]
    output = read_git(user, "log", *options, head, "--", *([path] if path else []))
    return [_parse(record) for record in output.decode().split("\0") if record]


def _parse(record: str) -> Commit:
    header, subject, *trailers = record.split("\n")
    commit, seconds = header.split()
    fields = [line.split() for line in trailers if line]
    run_id = next((field[1] for field in fields if field[0] == "Run:"), commit)
    inputs = {field[1]: field[2] for field in fields if field[0] == "Input:"}
    return Commit(commit, run_id, int(seconds), subject, inputs)


def consumed(user: User, head: str | None) -> dict[str, str]:
    """The cursor: for each session that the wiki has taken in, the key under which it last did."""
    keys = {session: key for commit in reversed(commits(user, head)) for session, key in commit.inputs.items()}
    return {session: key for session, key in keys.items() if key != GONE}


def log(user: User, page: str | None, limit: int | None, *, diff: bool) -> list[LogEntry]:
    """The published commits, newest first. `page` is a page's name, or the path of one that may since be deleted."""
    published = Published(user)
    path = page and next((path for path in published.blobs if link_key(page_name(path)) == link_key(page)), page)
    found = commits(user, published.commit, limit, path) if not path or is_inside(path) else []
    if page and not found:
        raise BrainError(f"there has never been a page {page!r}: `index.md` lists the pages")
    return [_describe(user, commit, path, diff=diff) for commit in found]


def _describe(user: User, commit: Commit, path: str | None, *, diff: bool) -> LogEntry:
    def show(*options: str) -> str:
        common = ["--format=", "--first-parent", "--no-renames", "--no-ext-diff", "--no-textconv"]
        return read_git(user, "show", *common, *options, commit.commit, "--", *([path] if path else [])).decode()

    files = [name for name in show("--name-only", "-z").split("\0") if name]
    return LogEntry(commit.commit, commit.id, commit.at, commit.subject, files, show("--patch") if diff else None)
