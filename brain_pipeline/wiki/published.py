"""Reading the published wiki at one commit. It calls Git directly, as importing GitPython costs more than a read."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.wiki.page import Page, is_page

# Only the gate moves this ref. The branch follows it, but a person may commit there too.
PUBLISHED_REF = "refs/brain/published"


def git_environment(user: User) -> dict[str, str]:
    """Points Git at the user's repository and away from their own settings, even when run from another's hook."""
    git_dir = user.knowledge / ".git"
    return {
        "GIT_DIR": str(git_dir),
        "GIT_COMMON_DIR": str(git_dir),
        "GIT_WORK_TREE": str(user.knowledge),
        "GIT_INDEX_FILE": str(git_dir / "index"),
        "GIT_OBJECT_DIRECTORY": str(git_dir / "objects"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
    }


def read_git(user: User, *arguments: str, given: bytes = b"") -> bytes:
    command = ["git", "-c", "core.quotePath=false", *arguments]
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | git_environment(user), cwd="/")
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise BrainError(f"Git could not read {user.knowledge}: {cause}")
    return done.stdout


def stream_objects(user: User, size: int) -> Iterator[bytes]:
    """The content of every Git object, reachable or not, in pieces: a long history would not fit in memory."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch=%(objectsize)", "--unordered"]
    environment = os.environ | git_environment(user)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, cwd="/") as git:
        while git.stdout and (piece := git.stdout.read(size)):
            yield piece
    if git.returncode:
        raise BrainError(f"Git could not read every object in {user.knowledge}: run `git fsck` there")


def published_commit(user: User) -> str | None:
    """The commit that is published now. It takes microseconds, so a long-lived reader can ask on every request."""
    git_dir = user.knowledge / ".git"
    try:
        return (git_dir / PUBLISHED_REF).read_text().strip()
    except FileNotFoundError:
        if not (git_dir / "packed-refs").exists():
            return None
        return read_git(user, "for-each-ref", "--format=%(objectname)", PUBLISHED_REF).decode().strip() or None


class Published:
    """The wiki at the commit that is published when this is made, or at `commit`. Empty before the first Dream."""

    def __init__(self, user: User, commit: str | None = None) -> None:
        self.user = user
        self.commit = commit or published_commit(user)

    @cached_property
    def blobs(self) -> Mapping[str, str]:
        """The id of each file's content, by path."""
        return _listing(self.user, self.commit) if self.commit else {}

    def read(self, paths: Iterable[str] | None = None) -> dict[str, str]:
        """The text of every file, or of those of `paths` that exist, in one call to Git."""
        if paths is None:
            return dict(_all_files(self.user, self.commit)) if self.commit else {}
        return _files(self.user, {path: self.blobs[path] for path in paths if path in self.blobs})

    def pages(self, paths: Iterable[str] | None = None) -> list[Page]:
        wanted = filter(is_page, self.blobs if paths is None else paths)
        return [Page(path, text) for path, text in self.read(wanted).items()]


# A commit never changes, and each step of a Dream reads the one that it started from.
@lru_cache(maxsize=2)
def _listing(user: User, commit: str) -> Mapping[str, str]:
    entries = (entry.split("\t", 1) for entry in read_git(user, "ls-tree", "-rz", commit).decode().split("\0") if entry)
    return {path: header.split()[2] for header, path in entries}


@lru_cache(maxsize=1)
def _all_files(user: User, commit: str) -> Mapping[str, str]:
    return _files(user, _listing(user, commit))


def _files(user: User, blobs: Mapping[str, str]) -> dict[str, str]:
    return dict(zip(blobs, read_blobs(user, list(blobs.values())), strict=True))


def read_blobs(user: User, ids: list[str]) -> list[str]:
    if not ids:
        return []
    output = read_git(user, "cat-file", "--batch", "--buffer", given="\n".join([*ids, ""]).encode())
    texts, at = [], 0
    for blob in ids:
        start = output.index(b"\n", at) + 1
        size = output[at:start].split()[-1]
        if not size.isdigit():
            raise BrainError(f"{user.knowledge} lacks the Git object {blob}")
        texts.append(output[start : start + int(size)].decode())
        at = start + int(size) + 1
    return texts
