"""Having every session read again, though neither it nor the editor's recipe has changed."""

from contextlib import closing

from brain_pipeline.home import User
from brain_pipeline.sessions.database import connect

# In the ledger, so that a redo that takes several runs, or is cut short, goes on where it stopped.
_SCHEMA = "CREATE TABLE IF NOT EXISTS redos (dagster_run TEXT PRIMARY KEY);"


def request_redo(user: User, dagster_run: str) -> None:
    with closing(connect(user.records, _SCHEMA)) as db:
        db.execute("INSERT OR IGNORE INTO redos VALUES (?)", (dagster_run,))


def redos(user: User) -> list[str]:
    """They are part of the key under which a session's work is kept."""
    with closing(connect(user.records if user.exists() else None, _SCHEMA)) as db:
        return [run for (run,) in db.execute("SELECT dagster_run FROM redos ORDER BY 1").fetchall()]
