"""The record of what tuning has tried, and the changes to brain.toml that it kept."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import tomlkit
from pydantic import TypeAdapter, ValidationError

from brain_pipeline.errors import BrainError
from brain_pipeline.evals.questions import Record, as_lines, first_problem, read_lines
from brain_pipeline.files import write_atomically
from brain_pipeline.home import Home
from brain_pipeline.sessions.model import now
from brain_pipeline.settings import Settings
from brain_pipeline.warehouse.schema import EVAL_TRIALS
from brain_pipeline.warehouse.tables import write_trials

Value = int | float | str
# `would keep` is a dry run's.
Outcome = Literal["kept", "would keep", "no gain", "worse", "not on held-out users", "reverted"]

_TUNABLE = ("recall", "guidance")


class Trial(Record):
    started_at: str
    eval_set: str
    number: int = 0
    # As `table.key` of brain.toml.
    setting: str
    before: Value
    after: Value
    metric: str | None = None
    gain: float | None = None
    held_out_gain: float | None = None
    held_out_margin: float | None = None
    outcome: Outcome
    tokens: int = 0
    seconds: float = 0


def value_of(settings: Settings, setting: str) -> Value:
    table, _, key = setting.partition(".")
    if table not in _TUNABLE or key not in vars(getattr(settings, table)):
        known = ", ".join(f"{name}.{each}" for name in _TUNABLE for each in vars(getattr(settings, name)))
        raise BrainError(f"{setting} cannot be tuned. The settings are: {known}")
    value: Value = getattr(getattr(settings, table), key)
    return value


def changed(settings: Settings, setting: str, value: Value) -> Settings:
    value_of(settings, setting)
    table, _, key = setting.partition(".")
    section = getattr(settings, table)
    try:
        return replace(settings, **{table: TypeAdapter(type(section)).validate_python(vars(section) | {key: value})})
    except ValidationError as error:
        raise BrainError(f"{setting}: {first_problem(error)}") from error


def trials(home: Home) -> list[Trial]:
    return list(read_lines(_file(home), Trial)) if _file(home).exists() else []


def enter(home: Home, trial: Trial) -> Trial:
    """Record a trial, and only then make the change, so that none is ever made that cannot be reverted."""
    with home.lock():
        earlier = trials(home)
        trial = trial.model_copy(update={"number": len(earlier) + 1})
        write_atomically(_file(home), as_lines([*earlier, trial]), durable=True)
        if trial.outcome in ("kept", "reverted"):
            _configure(home, trial.setting, trial.after)
        rows = (
            each.model_dump() | {"before": str(each.before), "after": str(each.after)} for each in [*earlier, trial]
        )
        write_trials(home, (tuple(map(row.get, EVAL_TRIALS.columns)) for row in rows))
    return trial


def revert(home: Home, number: int | None) -> Trial:
    """Undo a kept change that is still in force: that of trial `number`, or the latest."""
    settings = home.settings()
    for trial in reversed(trials(home)):
        if (
            trial.outcome == "kept"
            and number in (None, trial.number)
            and value_of(settings, trial.setting) == trial.after
        ):
            undone = {
                "eval_set": trial.eval_set,
                "setting": trial.setting,
                "before": trial.after,
                "after": trial.before,
            }
            return enter(home, Trial.model_validate({"started_at": now(), "outcome": "reverted", **undone}))
    raise BrainError("no change that tuning kept is in force" if number is None else f"trial {number} is not in force")


def _configure(home: Home, setting: str, value: Value) -> None:
    path = (home.path / "brain.toml").resolve()
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    table, _, key = setting.partition(".")
    document.setdefault(table, tomlkit.table())[key] = value
    write_atomically(path, tomlkit.dumps(document), durable=True)


def _file(home: Home) -> Path:
    return home.evals / ".trials.jsonl"
