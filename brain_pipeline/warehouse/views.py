"""`brain.duckdb`: views over every user's Parquet files. It holds no data, so no Dream needs to open it."""

import re
import tempfile
from importlib.resources import files
from pathlib import Path

from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import Home, User
from brain_pipeline.warehouse.schema import EVALUATED, LINEAGE, TABLES, Table

# DuckDB refuses a pattern that matches no file, so tables without rows sit under a name that no user can have.
_NOBODY = ".empty"
# Older clients open it too.
FILE_FORMAT = "v1.2.0"


def tables_folder(user: User) -> Path:
    return user.derived / "tables"


def unowned(home: Home, name: str) -> User:
    """A place among the evaluation sets for tables that are nobody's. `name` starts with a dot, as no set's can."""
    return User(Home(home.evals / name), name)


def sql_file(name: str) -> str:
    return files("brain_pipeline.warehouse").joinpath(name).read_text(encoding="utf-8")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def is_readable(home: Home) -> bool:
    """DuckDB takes a backslash for a separator, however it is escaped. That is no reason to fail a Dream."""
    return "\\" not in str(home.path)


def ensure_views(home: Home) -> None:
    """Build the file if it is missing, or was built for another path or other tables."""
    script = _script(home)
    empty = tables_folder(User(home, _NOBODY))
    stamp = empty / f"{digest(script)}.built"
    if not is_readable(home) or (stamp.exists() and home.warehouse.exists()):
        return
    import duckdb

    from brain_pipeline.warehouse.segments import write_empty

    with home.lock():
        if stamp.exists() and home.warehouse.exists():
            return
        for outdated in empty.glob("*.built"):
            outdated.unlink()
        for table in TABLES:
            write_empty(empty, table)
        for table in EVALUATED:
            write_empty(tables_folder(unowned(home, _NOBODY)), table)
        with tempfile.TemporaryDirectory() as folder:
            built = Path(folder) / home.warehouse.name
            with duckdb.connect(built, config={"storage_compatibility_version": FILE_FORMAT}) as db:
                db.execute(script)
            # A client's log belongs to the file that it has open, which is about to lose its name.
            Path(f"{home.warehouse}.wal").unlink(missing_ok=True)
            write_atomically(home.warehouse, built.read_bytes(), durable=True)
        stamp.touch()


def _script(home: Home) -> str:
    views = [*((table, _newest_rows(home, table)) for table in TABLES), (LINEAGE, sql_file("lineage.sql"))]
    statements = (
        f"CREATE VIEW {table.name} AS {query};\nCOMMENT ON VIEW {table.name} IS {literal(table.description)};"
        for table, query in views
    )
    return "\n".join([*statements, sql_file("intervals.sql"), sql_file("effects.sql")])


def _newest_rows(home: Home, table: Table) -> str:
    """The reading half of `segments`. A condition on `user_id` reaches the file names, so others' files stay shut."""
    escaped = Home(Path(re.sub(r"[*?\[]", r"[\g<0>]", str(home.path))))
    owners, user_id = [User(escaped, "*")], "string_split(filename, '/')[-5]"
    if table in EVALUATED:
        owners.append(User(Home(escaped.evals / "*"), "*"))
        # An account is called SET/NAME, which no user can be.
        user_id = f"""CASE
            WHEN starts_with({user_id}, '.') THEN NULL
            WHEN starts_with(filename, {literal(f"{home.evals}/")})
            THEN string_split(filename, '/')[-7] || '/' || {user_id} ELSE {user_id} END"""
    patterns = ", ".join(literal(str(tables_folder(owner) / table.folder / "**")) for owner in owners)
    columns = ", ".join(f'"{column}"' for column in table.columns)
    return f"""
        SELECT user_id, {columns} FROM (
            SELECT * FROM (
                SELECT {user_id} AS user_id, {columns}, _generation, _removed
                FROM read_parquet([{patterns}], filename = true, hive_partitioning = false)
                WHERE suffix(filename, '.parquet'))
            WHERE getvariable('user_id') IS NULL OR user_id = getvariable('user_id')::VARCHAR
            QUALIFY rank() OVER (PARTITION BY user_id, "{table.key}" ORDER BY _generation DESC) = 1)
        WHERE NOT _removed"""
