"""The `dagster.yaml` of a home: Brain's own, with the storage and launcher that the environment asks for."""

import os
import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.home import Home

# They hold passwords, so the file names the variables and never their values.
POSTGRES_URL = "BRAIN_POSTGRES_URL"
BROKER_URL = "BRAIN_BROKER_URL"


def instance_folder(home: Home) -> Path:
    """`$DAGSTER_HOME` if it is set, else a folder in the home whose `dagster.yaml` Brain keeps up to date."""
    _check_environment()
    if chosen := os.environ.get("DAGSTER_HOME"):
        if not (folder := Path(chosen).expanduser().resolve()).is_dir():
            raise BrainError(f"DAGSTER_HOME is {chosen}, which is not a folder")
        return folder
    # One folder per kind, so that a command without the variables leaves a running service's file alone.
    kind = "celery" if os.environ.get(BROKER_URL) else "postgres" if os.environ.get(POSTGRES_URL) else ""
    folder = home.path / "dagster" / kind
    text = "# Brain rewrites this file. To use your own, set DAGSTER_HOME.\n" + yaml.safe_dump(_config(home, folder))
    file = folder / "dagster.yaml"
    if not file.exists() or file.read_text(encoding="utf-8") != text:
        home.create()
        write_atomically(file, text)
    return folder


def _check_environment() -> None:
    if url := os.environ.get(POSTGRES_URL):
        if not re.match(r"postgres(ql)?(\+psycopg2)?://", url):
            raise BrainError(f"{POSTGRES_URL} should start with postgresql://")
        _require("dagster_postgres", "postgres", POSTGRES_URL)
        # dagster-postgres needs psycopg2, which SQLAlchemy 2.1 no longer takes by default.
        os.environ[POSTGRES_URL] = f"postgresql+psycopg2://{url.partition('://')[2]}"
    if broker := os.environ.get(BROKER_URL):
        if not broker.startswith(("redis://", "rediss://")):
            raise BrainError(f"{BROKER_URL} should start with redis:// or rediss://")
        if not url:
            raise BrainError(
                f"{BROKER_URL} needs {POSTGRES_URL} too, since workers cannot share Dagster's SQLite files"
            )
        _require("dagster_celery", "workers", BROKER_URL)


def _require(module: str, extra: str, variable: str) -> None:
    if not find_spec(module):
        raise BrainError(f'{variable} needs another package: in Brain\'s checkout, run pip install ".[{extra}]"')


def _config(home: Home, folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = yaml.safe_load(files("brain_pipeline").joinpath("dagster.yaml").read_bytes())
    config["concurrency"]["runs"]["max_concurrent_runs"] = home.settings().pipeline.concurrent_runs
    if os.environ.get(POSTGRES_URL):
        config["storage"] = {"postgres": {"postgres_url": {"env": POSTGRES_URL}}}
    else:
        config["event_log_storage"] = {
            "module": "brain_pipeline.deployment.event_log",
            "class": "EventLog",
            "config": {"base_dir": str(folder / "history")},
        }
    if os.environ.get(BROKER_URL):
        # A run counts as starting while it waits for a free worker.
        config["run_monitoring"]["start_timeout_seconds"] = 1800
        config["run_launcher"] = {
            "module": "dagster_celery.launcher",
            "class": "CeleryRunLauncher",
            "config": {"broker": {"env": BROKER_URL}, "backend": {"env": BROKER_URL}},
        }
    return config
