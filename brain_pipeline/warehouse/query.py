"""Running an analyst's query, which can change nothing."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home
from brain_pipeline.warehouse.views import ensure_views, is_readable


@contextmanager
def open_warehouse(home: Home, user: str | None = None) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection to a copy of the views, which another client's lock on the file therefore cannot refuse."""
    if not is_readable(home):
        raise BrainError(f"DuckDB cannot read under {home.path}: move the home to a path without a backslash")
    if user is not None and not home.user(user).exists():
        raise BrainError(f"there is no user {user} in {home.path}")
    ensure_views(home)
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(home.warehouse, folder)
        try:
            with duckdb.connect(copy, config={"autoinstall_known_extensions": False}) as db:
                db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                db.execute("SET VARIABLE user_id = ?", [user])
                yield db
        except duckdb.Error as error:
            # What follows the cause is the query again, with a marker under it.
            raise BrainError(" ".join(str(error).partition("\nLINE ")[0].split())) from error


def select(db: duckdb.DuckDBPyConnection, query: str) -> duckdb.DuckDBPyRelation:
    kinds = [statement.type for statement in db.extract_statements(query)]
    if kinds == [duckdb.StatementType.SELECT]:
        return db.sql(query)
    # A PIVOT counts as several statements, and so does a COPY of one. Only the former can be a subquery.
    if kinds == [duckdb.StatementType.MULTI]:
        return db.sql(f"FROM ({query.rstrip().rstrip(';')}\n)")
    raise BrainError("the warehouse is read-only: give one SELECT, FROM, PIVOT, DESCRIBE, SHOW or SUMMARIZE query")


def column_names(result: duckdb.DuckDBPyRelation) -> list[str]:
    """A join may give two columns one name, and an object would keep only the last."""
    names: list[str] = []
    for column in result.columns:
        name, copies = column, 0
        while name in names:
            copies += 1
            name = f"{column}_{copies}"
        names.append(name)
    return names


def fetch(home: Home, query: str, user: str | None = None) -> list[dict[str, Any]]:
    with open_warehouse(home, user) as db:
        result = select(db, query)
        names = column_names(result)
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Where to write `path`, which appears only once it is complete and never replaces a file."""
    if path.exists():
        raise BrainError(f"{path} already exists: name a new file")
    if not path.parent.is_dir():
        raise BrainError(f"there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        partial = Path(folder).resolve() / "partial"
        yield partial
        partial.replace(path)
