"""Dagster's event log in one SQLite file, which spares each run the making of a database of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from sqlalchemy import Connection, Engine, NullPool, create_engine, inspect


class EventLog(ConsolidatedSqliteEventLogStorage):
    """Dagster makes an engine for each statement, and so compiles each anew. This keeps one."""

    @cached_property
    def _engine(self) -> Engine:
        # Connections are not kept: closing the last one writes the file, which is how the UI learns of new events.
        return create_engine(
            self._conn_string, poolclass=NullPool, connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}
        )

    @cached_property
    def _tables(self) -> frozenset[str]:
        return frozenset(inspect(self._engine).get_table_names())

    def has_table(self, table_name: str) -> bool:
        """Asked some sixty times a run. No table is ever dropped."""
        return table_name in self._tables or super().has_table(table_name)

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            yield connection
