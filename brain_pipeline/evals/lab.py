"""Where a set is evaluated: a home of its own inside the real one, whose users are the set's accounts."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import tomlkit

from brain_pipeline.dream.behind import changes
from brain_pipeline.errors import BrainError
from brain_pipeline.evals.questions import Question, as_lines, read_questions
from brain_pipeline.evals.sets import QUESTIONS, SESSIONS, Account
from brain_pipeline.files import write_atomically
from brain_pipeline.home import Home, User, is_user_name
from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.settings import Settings
from brain_pipeline.warehouse.tables import write_tables

# Runs the Dream job until the user's wiki has caught up.
JobRunner = Callable[[User], None]
Progress = Callable[[str], None]

REPLAY = "replay-"


@dataclass(frozen=True)
class Lab:
    name: str
    home: Home

    @classmethod
    def named(cls, outer: Home, name: str) -> "Lab":
        if not is_user_name(name) or name.startswith(REPLAY):
            raise BrainError(f"{name!r} cannot name a set: use letters, digits and . @ + - _, and not {REPLAY} first")
        return cls(name, Home(outer.evals / name))

    @classmethod
    def existing(cls, outer: Home, name: str) -> "Lab":
        if not (lab := cls.named(outer, name)).home.path.is_dir():
            known = ", ".join(each.name for each in labs(outer)) or "none: `brain eval run FOLDER` makes one"
            raise BrainError(f"there is no set {name}. The sets are: {known}")
        return lab

    @property
    def material(self) -> Path:
        """The set in the native format. It lies outside the accounts, where no search or tool reaches."""
        return self.home.path / "set"

    @property
    def failure(self) -> Path:
        return self.home.path / "failure.txt"

    def users(self) -> list[User]:
        return [self.home.user(file.parent.name) for file in sorted(self.material.glob(f"*/{QUESTIONS}"))]

    def questions(self, user: User) -> list[Question]:
        return read_questions(self.material / user.name / QUESTIONS)

    def results(self, user: User) -> Path:
        return results_file(user, self.name)

    def take(self, accounts: Iterable[Account]) -> None:
        """Replace the set, once all of it has been read. An account whose sessions have changed is emptied."""
        arriving = self.home.path / "set.partial"
        shutil.rmtree(arriving, ignore_errors=True)
        changed = []
        for account in filter(lambda each: each.questions, accounts):
            write_atomically(arriving / account.name / SESSIONS, account.sessions)
            write_atomically(arriving / account.name / QUESTIONS, as_lines(account.questions))
            if not (had := _given(self.home.user(account.name))).exists() or had.read_bytes() != account.sessions:
                changed.append(account.name)
        if not arriving.exists():
            raise BrainError("the set holds no question")
        for user in map(self.home.user, self.home.user_names()):
            if user.name in changed:
                shutil.rmtree(user.path)
            elif not (arriving / user.name).exists() and self.results(user).exists():
                self.results(user).unlink()
                write_tables(user)
        shutil.rmtree(self.material, ignore_errors=True)
        arriving.rename(self.material)

    def fill(self, settings: Settings, run_job: JobRunner, progress: Progress, *, fresh: bool = False) -> int:
        """Dream for each account that is behind, and return how many were."""
        if fresh:
            shutil.rmtree(self.home.path / "users", ignore_errors=True)
        if self.home.user_names() and (had := _editor(self.home.settings())) != _editor(settings):
            raise BrainError(
                f"the set {self.name} was filled by another editor ({had[0]}) or with other guidance: "
                "give this run another --name, or fill it anew with --fresh"
            )
        given = asdict(settings, dict_factory=lambda pairs: {key: value for key, value in pairs if value is not None})
        write_atomically(self.home.path / "brain.toml", tomlkit.dumps(given))
        users, filled = self.users(), 0
        for done, user in enumerate(users):
            progress(f"{self.name}: filling account {done + 1:,} of {len(users):,}")
            if not _given(user).exists():
                self._store(user)
            if changes(user):
                run_job(user)
                filled += 1
        return filled

    def _store(self, user: User) -> None:
        file = self.material / user.name / SESSIONS
        if failed := ingest(user, [file]).failed:
            raise BrainError(f"{user.name}/{SESSIONS}, line {failed[0].line or 1}: {failed[0].cause}")
        user.create()
        _given(user).hardlink_to(file)


def labs(outer: Home) -> list[Lab]:
    return [Lab(path.name, Home(path)) for path in sorted(outer.evals.glob("*/")) if is_user_name(path.name)]


def results_file(user: User, name: str) -> Path:
    """`warehouse.sources.traces` reads these."""
    return user.traces / "results" / f"{name}.json"


def _given(user: User) -> Path:
    """The sessions that the account was filled from. It exists once they are all stored."""
    return user.path / SESSIONS


def _editor(settings: Settings) -> tuple[str, ...]:
    return (settings.model.name, settings.guidance.dream) if settings.model else ("embedded",)
