"""Opening a home's Dagster instance."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from brain_pipeline.deployment.config import POSTGRES_URL, instance_folder
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    folder = instance_folder(home)
    _check_postgres()
    # Dagster creates its tables on first use, and two processes that do so at once collide.
    with home.lock():
        try:
            instance = dg.DagsterInstance.from_config(str(folder))
        except dg.DagsterError as error:
            raise BrainError(f"{folder / 'dagster.yaml'}: {' '.join(str(error).split())}") from error
        # SQLite makes its files without the group's right to write.
        home.share(folder)
    with instance:
        yield instance


def _check_postgres() -> None:
    """Dagster retries for a long time, and then prints a traceback."""
    if url := os.environ.get(POSTGRES_URL):
        from sqlalchemy import NullPool, create_engine
        from sqlalchemy.exc import ArgumentError, OperationalError

        try:
            create_engine(url, poolclass=NullPool, connect_args={"connect_timeout": 10}).connect().close()
        except OperationalError as error:
            raise BrainError(f"{POSTGRES_URL}: {' '.join(str(error.orig).split())}") from error
        except (ArgumentError, ValueError) as error:
            raise BrainError(f"{POSTGRES_URL} should read postgresql://USER:PASSWORD@HOST:PORT/DATABASE") from error
