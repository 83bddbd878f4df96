"""Keeping a user's Parquet tables in step with their memory."""

import fcntl
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from brain_pipeline.dream.work import Work
from brain_pipeline.home import Home, User
from brain_pipeline.models.calls import CallLog
from brain_pipeline.recall.experiments import exposures
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.store import Store
from brain_pipeline.warehouse import schema, sources
from brain_pipeline.warehouse.segments import Row, Segments, Source
from brain_pipeline.warehouse.views import ensure_views, tables_folder, unowned
from brain_pipeline.warehouse.wiki_sources import WikiSources, additions
from brain_pipeline.wiki.history import Commit, commits
from brain_pipeline.wiki.published import Published


def write_tables(user: User) -> int:
    """Write the rows that have changed since the last call, and return how many."""
    ensure_views(user.home)
    if not user.exists():
        return 0
    with _locked(user) as root:
        return _write(user, root)


def write_trials(home: Home, rows: Iterable[Row]) -> None:
    """Tuning's record belongs to no user."""
    ensure_views(home)
    with home.lock():
        Segments(tables_folder(unowned(home, ".tuning")), schema.EVAL_TRIALS).update(sources.of_rows(rows))


def purge(user: User) -> int:
    """Write the tables anew, since outdated rows linger in their files. A query that is reading them may fail."""
    ensure_views(user.home)
    if not user.exists():
        return 0
    with _locked(user) as root:
        shutil.rmtree(root)
        return _write(user, root)


@contextmanager
def _locked(user: User) -> Iterator[Path]:
    """No other lock is taken inside this one, so the caller may hold any."""
    with (user.path / ".tables.flock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        root = tables_folder(user)
        root.mkdir(parents=True, exist_ok=True)
        for left_by_a_crash in root.glob("*.partial"):
            left_by_a_crash.unlink()
        yield root


def _write(user: User, root: Path) -> int:
    # A new folder counts as a change that needs a Dream, and these get their first rows outside of one.
    for table in (schema.EXPOSURES, *schema.TRACED):
        (root / table.folder).mkdir(parents=True, exist_ok=True)
    published = Published(user)
    history = commits(user, published.commit)
    with Store(user) as store, Work(user) as work, Ledger(user) as ledger:
        records = [
            (schema.SESSIONS, sources.sessions(store)),
            (schema.TURNS, sources.turns(store)),
            (schema.SUMMARIES, sources.summaries(work)),
            (schema.FACTS, sources.facts(work)),
            (schema.RUNS, sources.runs(ledger, history)),
            (schema.CHECKS, sources.checks(ledger)),
            (schema.MODEL_CALLS, sources.model_calls(CallLog(user))),
            (schema.EXPOSURES, sources.of_rows(exposures(user))),
            *sources.traces(user),
        ]
        written = sum(Segments(root, table).update(source) for table, source in records)
    # Last, so that a citation is never seen before its turn and run.
    return written + _write_wiki(published, history, root)


def _write_wiki(published: Published, history: list[Commit], root: Path) -> int:
    added = Segments(root, schema.ADDITIONS)
    added.update(additions(published, history, added))
    wiki = WikiSources(published, history, added)
    tables = [
        (Segments(root, schema.PAGES), wiki.pages),
        (Segments(root, schema.LINKS), wiki.links),
        (Segments(root, schema.CLAIMS), wiki.claims),
        (Segments(root, schema.CITATIONS), wiki.citations),
    ]
    wiki.load({path for table, _ in tables for path in table.changed(wiki.blobs)})
    return sum(table.update(Source(wiki.blobs, rows)) for table, rows in tables)
