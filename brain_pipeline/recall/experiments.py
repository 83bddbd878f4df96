"""Randomised experiments: which arm a session is in, and the log of exposures and feedback. It holds no text."""

import json
import math
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import Home, User, is_user_name
from brain_pipeline.sessions.database import connect
from brain_pipeline.sessions.model import now

Arm = Literal["on", "off"]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS exposures (
    experiment TEXT NOT NULL, unit TEXT NOT NULL, arm TEXT NOT NULL, exposed_at TEXT NOT NULL, feedback REAL,
    PRIMARY KEY (unit, experiment));
"""


@dataclass(frozen=True)
class Experiment:
    name: str
    # Whether the start hook gives no context in the arm `off`. If not, Brain treats both arms alike.
    prefill: bool

    def arm(self, unit: str) -> Arm:
        """An even split that depends on nothing else, so every process and every restart agrees."""
        return "on" if int(digest(self.name, unit), 16) % 2 else "off"


def running(home: Home) -> Experiment | None:
    try:
        return Experiment(**json.loads(_file(home).read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError) as error:
        raise BrainError(f"{_file(home)} is damaged: run `brain eval experiment stop`") from error


def start(home: Home, experiment: Experiment) -> None:
    if not is_user_name(experiment.name):
        raise BrainError("an experiment's name has up to 64 letters, digits and . @ + - _, a letter or digit first")
    with home.lock():
        if (current := running(home)) and current != experiment:
            raise BrainError(f"the experiment {current.name} is running: stop it first")
        write_atomically(_file(home), json.dumps(asdict(experiment)), durable=True)


def stop(home: Home) -> None:
    _file(home).unlink(missing_ok=True)


def expose(user: User, session: str) -> Arm:
    """The session's arm, which is logged the first time. With no experiment running, every session is `on`."""
    if not (experiment := running(user.home)):
        return "on"
    user.create()
    unit = _unit(user, session)
    with _open(user) as db:
        row = experiment.name, unit, experiment.arm(unit), now()
        db.execute("INSERT OR IGNORE INTO exposures VALUES (?, ?, ?, ?, NULL)", row)
    return experiment.arm(unit)


def withholds_prefill(user: User, session: object) -> bool:
    """For the start hook. A session that the agent does not name takes no part."""
    experiment = running(user.home) if session else None
    return experiment is not None and expose(user, str(session)) == "off" and experiment.prefill


def give_feedback(user: User, session: str, score: float) -> None:
    if not math.isfinite(score) or abs(score) > 1e12:
        raise BrainError("feedback should be an ordinary number, such as 1 for good and 0 for bad")
    with _open(user) as db:
        if not db.execute("UPDATE exposures SET feedback = ? WHERE unit = ?", (score, _unit(user, session))).rowcount:
            raise BrainError(f"the session {session!r} of {user.name} took part in no experiment")


def exposures(user: User) -> list[tuple[object, ...]]:
    with _open(user) as db:
        return db.execute("SELECT * FROM exposures ORDER BY rowid").fetchall()


def _unit(user: User, session: str) -> str:
    return digest(user.name, ascii(session))


def _file(home: Home) -> Path:
    return home.evals / ".experiment.json"


def _open(user: User) -> "closing[Connection]":
    return closing(connect(user.records if user.exists() else None, _SCHEMA))
