"""`scope.toml`: a user's standing instructions, and what is never to be remembered."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import ClassVar

from brain_pipeline.files import write_atomically
from brain_pipeline.home import User
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import Phrases, with_echoes
from brain_pipeline.settings import load_toml


@dataclass(frozen=True)
class Scope:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    # For editors that can read: a model, or an outside agent.
    instructions: tuple[str, ...] = ()
    # Topics that deserve more room than they would otherwise get.
    favour: tuple[str, ...] = ()
    never_sources: tuple[str, ...] = ()
    never_projects: tuple[str, ...] = ()
    never_topics: tuple[str, ...] = ()

    @cached_property
    def _topics(self) -> Phrases:
        return Phrases(self.never_topics)

    def admit(self, session: Session) -> Session | None:
        """As much of a session as may be stored."""
        if session.source.casefold() in map(str.casefold, self.never_sources):
            return None
        if any(in_project(session.project, project) for project in self.never_projects):
            return None
        if not self.never_topics:
            return session
        named = {place for place, turn in enumerate(session.turns) if self._topics.found_in(turn.text)}
        return without_turns(
            session, with_echoes(session.turns, named), drop_title=self._topics.found_in(session.title)
        )


def without_turns(session: Session, places: set[int], *, drop_title: bool = False) -> Session | None:
    """A session without some turns, and then without its title, which may have been written from them."""
    if not places and not drop_title:
        return session
    turns = tuple(turn for place, turn in enumerate(session.turns) if place not in places)
    return replace(session, turns=turns, title=None) if turns else None


def in_project(directory: str | None, project: str) -> bool:
    """Whether a session's directory is in `project`, which is a path, or the name of a folder or project."""
    if not directory or not project.strip():
        return False
    path, wanted = (PurePosixPath(text.replace("\\", "/").casefold()) for text in (directory, project))
    if project.startswith("~/"):
        wanted = PurePosixPath(str(Path(project).expanduser()).casefold())
    size = len(wanted.parts)
    return size > 0 and any(path.parts[at : at + size] == wanted.parts for at in range(len(path.parts)))


def scope_path(user: User) -> Path:
    return user.path / "scope.toml"


def load_scope(user: User) -> Scope:
    return load_toml(scope_path(user), Scope)


def save_scope(user: User, scope: Scope) -> None:
    import tomlkit

    user.create()
    write_atomically(scope_path(user), tomlkit.dumps(asdict(scope)), durable=True)
