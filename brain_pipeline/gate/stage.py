"""A stage: a copy of the wiki in a folder of its own, with a record of what it started from."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.home import User
from brain_pipeline.sessions.deletions import forget_epoch
from brain_pipeline.sessions.model import now
from brain_pipeline.wiki.tree import is_inside

_RECORD = "stage.json"


@dataclass(frozen=True)
class Origin:
    """Who is writing, and from what."""

    # Names the run in the ledger, the commit and the lineage.
    id: str
    # Dream, Agent, Edit, Revert or Forget.
    writer: str
    opened_at: str
    base: str | None
    # How often something had been forgotten. A stage from an earlier epoch is void.
    epoch: int
    # What the commit will record as consumed: see `wiki.history`.
    inputs: dict[str, str]
    dagster_run: str | None = None

    @classmethod
    def new(
        cls, user: User, writer: str, base: str | None, inputs: Mapping[str, str] = {}, dagster_run: str | None = None
    ) -> "Origin":
        return cls(os.urandom(5).hex(), writer, now(), base, forget_epoch(user), dict(inputs), dagster_run)


@dataclass(frozen=True)
class Stage:
    folder: Path
    origin: Origin

    @property
    def path(self) -> Path:
        """The copy of `knowledge/`."""
        return self.folder / "knowledge"

    def discard(self) -> None:
        discard_stage(self.folder)


def open_stage(user: User, origin: Origin, files: Mapping[str, str], name: str | None = None) -> Stage:
    """Write `files` to a new stage, in place of any other of that name."""
    stage = Stage(user.stages / (name or origin.id), origin)
    stage.discard()
    if outside := [path for path in files if not is_inside(path)]:
        raise BrainError(f"{outside[0]}:1: a page's path must stay inside the wiki")
    for folder in {stage.path, *((stage.path / path).parent for path in files)}:
        folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        (stage.path / path).write_bytes(text.encode())
    # Written last: a folder without its record is not a stage.
    write_atomically(stage.folder / _RECORD, json.dumps(asdict(origin)))
    return stage


def find_stage(user: User, where: str | os.PathLike[str]) -> Stage | None:
    """The user's stage of this name, or at this path."""
    path = Path(where).resolve()
    for folder in (path, path.parent, (user.stages / where).resolve()):
        if folder.parent == user.stages.resolve() and (folder / _RECORD).exists():
            return Stage(folder, Origin(**json.loads((folder / _RECORD).read_bytes())))
    return None


def discard_stage(folder: Path) -> None:
    (folder / _RECORD).unlink(missing_ok=True)
    if folder.exists():
        shutil.rmtree(folder)
