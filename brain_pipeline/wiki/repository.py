"""Writing to a user's Git repository. Only the gate does, under the user's `write` lock."""

import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence

from git import Git

from brain_pipeline.home import User
from brain_pipeline.wiki.published import PUBLISHED_REF, git_environment

BRANCH = "refs/heads/main"

_SCRATCH_REF = "refs/brain/scratch"
JOURNAL_NAME = "brain-checkout.json"
_ESSENTIAL = {"HEAD", "config", "hooks", "index", "info", "objects", "packed-refs", "refs", JOURNAL_NAME}
_NO_COMMIT = "0" * 40
_OPTIONS = [
    "core.hooksPath=/dev/null",
    "core.fsync=committed",
    "core.logAllRefUpdates=false",
    "gc.autoDetach=false",
    # A loose ref lets readers notice a publish without starting Git.
    "gc.packRefs=false",
]


class Repository:
    def __init__(self, user: User) -> None:
        self._git_dir = user.knowledge / ".git"
        if not self._git_dir.exists():
            _initialise(user)
        self.git = Git(user.knowledge)
        self.git.update_environment(**git_environment(user))
        self.git.set_persistent_git_options(c=_OPTIONS)
        # Only the holder of the write lock touches these refs, so a lock on one was left by a crash.
        for stale in self._git_dir.glob("refs/brain/*.lock"):
            stale.unlink()

    def resolve(self, ref: str) -> str | None:
        return str(self.git.for_each_ref(ref, format="%(objectname)")) or None

    def write_commits(self, stream: Iterable[bytes]) -> str:
        """Store the commits made by `commit_commands`, one after another, and return the last. Nothing is published."""
        with tempfile.TemporaryFile(dir=self._git_dir) as commands:
            commands.write(f"reset {_SCRATCH_REF}\n".encode())
            commands.writelines(stream)
            commands.write(b"get-mark :1\ndone\n")
            commands.seek(0)
            return str(self.git.fast_import("--quiet", "--force", "--done", istream=commands))

    def commit(self, base: str | None, changes: Mapping[str, str | None], message: str) -> str:
        """Publish `base` with `changes` as one commit, unless the published ref has moved on from `base`."""
        parents = [base] if base else []
        branch = self.resolve(BRANCH)
        # What the owner committed by hand stays in the history, as a second parent.
        if base and branch and branch != base and self.git.rev_list("-1", branch, f"^{base}"):
            parents.append(branch)
        commit = self.write_commits(commit_commands(changes, message, int(time.time()), parents))
        self.move_published(commit, base)
        return commit

    def move_published(self, commit: str, expected: str | None) -> None:
        self.git.update_ref(PUBLISHED_REF, commit, expected or _NO_COMMIT)

    def follow(self, commit: str) -> None:
        """Point the branch and Git's index at `commit`, leaving the files alone."""
        self._outwait_locks()
        self.git.update_ref(BRANCH, commit)
        self.git.read_tree("--reset", commit)
        self.git.gc("--auto", "--quiet")

    def return_to_branch(self) -> None:
        """End the owner's visit to another commit or branch, leaving the files alone."""
        self._outwait_locks()
        self.git.symbolic_ref("HEAD", BRANCH)

    def prune(self) -> None:
        """Destroy every object that the published commit does not lead to, and every note of Git's that names one."""
        self.return_to_branch()
        for ref in set(self.git.for_each_ref(format="%(refname)").split()) - {PUBLISHED_REF, BRANCH}:
            self.git.update_ref("--no-deref", "-d", ref)
        for entry in self._git_dir.iterdir():
            if entry.name not in _ESSENTIAL:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        # An import that was cut short leaves its pack marked to be kept.
        for marker in self._git_dir.glob("objects/pack/*.keep"):
            marker.unlink()
        self.git.gc("--prune=now", "--quiet")

    def _outwait_locks(self, seconds: float = 2.0) -> None:
        """The owner's own Git holds these for a moment; one that is older was left by a crash."""
        for lock in (self._git_dir / f"{name}.lock" for name in (BRANCH, "HEAD", "index", "packed-refs")):
            try:
                while 0 <= time.time() - lock.stat().st_mtime < seconds:
                    time.sleep(0.05)
                lock.unlink()
            except FileNotFoundError:
                continue


def is_off_branch(user: User) -> bool:
    """Whether the owner has checked out an old commit or a branch of their own, so that the files are not the wiki."""
    head = user.knowledge / ".git" / "HEAD"
    return head.exists() and head.read_bytes().strip() != f"ref: {BRANCH}".encode()


def commit_commands(
    changes: Mapping[str, str | None], message: str, seconds: int, parents: Sequence[str] = ()
) -> Iterable[bytes]:
    """One commit for `git fast-import`, which stores exactly these bytes whatever filters or ignore files there are."""
    yield f"commit {_SCRATCH_REF}\nmark :1\ncommitter Brain <brain@localhost> {seconds} +0000\n".encode()
    yield _data(message)
    for keyword, parent in zip(("from", "merge"), parents, strict=False):
        yield f"{keyword} {parent}\n".encode()
    for path, text in changes.items():
        quoted = '"' + path.replace('"', '\\"') + '"'
        yield f"D {quoted}\n".encode() if text is None else f"M 100644 inline {quoted}\n".encode() + _data(text)
    yield b"\n"


def _data(text: str) -> bytes:
    content = text.encode()
    return b"data %d\n%s\n" % (len(content), content)


def _initialise(user: User) -> None:
    """Make the repository beside its place and move it in, so that a crash leaves none rather than half of one."""
    partial = user.knowledge / ".git-partial"
    shutil.rmtree(partial, ignore_errors=True)
    user.knowledge.mkdir(parents=True, exist_ok=True)
    git = Git(user.knowledge)
    git.update_environment(
        **{
            name: value.replace(str(user.knowledge / ".git"), str(partial))
            for name, value in git_environment(user).items()
        }
    )
    git.init("--quiet", "--initial-branch=main", "--template=")
    git.config("--unset-all", "core.worktree", with_exceptions=False)
    partial.rename(user.knowledge / ".git")
