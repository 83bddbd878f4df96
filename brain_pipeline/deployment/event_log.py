"""Dagster's event log in one SQLite file, at under half of the default's cost per run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from sqlalchemy import Connection, Engine, NullPool, create_engine


class EventLog(ConsolidatedSqliteEventLogStorage):
    """Dagster makes an engine for each statement, and so compiles each anew. This keeps one."""

    @cached_property
    def _engine(self) -> Engine:
        # Connections are not kept: closing the last one writes the file, which is how the UI learns of new events.
        return create_engine(
            self._conn_string, poolclass=NullPool, connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}
        )

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            yield connection
