"""Bringing what is derived into line with the evidence and the wiki, outside a Dream."""

import shutil
import sqlite3
from collections.abc import Collection
from pathlib import Path

from brain_pipeline.dream import memory_tree
from brain_pipeline.dream.work import Work
from brain_pipeline.gate.checkout import Journal, update_checkout
from brain_pipeline.home import User
from brain_pipeline.recall.search import index
from brain_pipeline.warehouse import tables
from brain_pipeline.wiki.page import CHANGELOG, INDEX

# What knows how to drop single sessions. Anything else under `derived/` is a cache, and is deleted whole.
_PURGED_IN_PLACE = {"work.db", "search", "tables"}
# Replies that were paid for, and the replay's fixed questions and past results.
_KEPT_BY_REBUILD = {"model-cache", "evals"}


def refresh_derived(user: User) -> None:
    """After a publish that no Dream made."""
    with user.lock("dream"):
        memory_tree.write_notes(user)
        index.index_pages(user)
        tables.write_tables(user)


def purge_derived(user: User, sessions: Collection[str], weakened: Collection[str]) -> None:
    """Leave no byte that came from the former content of `sessions`. The next Dream reads what is left of them."""
    _clear(user.derived, keep=_PURGED_IN_PLACE)
    for folder in (user.stages, user.reports):
        _clear(folder)
    for partial in user.path.rglob(".*.partial"):
        partial.unlink()
    try:
        _purge_work(user, sessions, weakened)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            raise
        # No command runs until a forget has finished, so a damaged copy must not hold it up. A Dream makes it anew.
        for file in user.derived.glob("work.db*"):
            file.unlink()
        _purge_work(user, sessions, weakened)
    index.purge(user)
    tables.purge(user)


def _purge_work(user: User, sessions: Collection[str], weakened: Collection[str]) -> None:
    with Work(user) as work:
        work.drop(list(sessions))
        work.set_weakened({*weakened, *(path for path in work.weakened() if (user.knowledge / path).exists())})
        for step in ("transcript", "summary file", "notes"):
            work.unmark(step, sessions)
    memory_tree.write_transcripts(user)
    memory_tree.write_summaries(user)
    memory_tree.write_notes(user)
    with Work(user) as work:
        work.db.execute("VACUUM")


def clear_derived(user: User) -> None:
    """Delete all that the next Dream can make again."""
    with user.lock("dream"), user.lock("index"), user.lock():
        _clear(user.derived, keep=_KEPT_BY_REBUILD)
        _clear(user.notes)
        _clear(user.sessions)
        if Journal.read(user).commit:
            update_checkout(user, {path: None for path in (INDEX, CHANGELOG) if not (user.knowledge / path).exists()})


def _clear(folder: Path, keep: Collection[str] = ()) -> None:
    for entry in folder.glob("*"):
        # SQLite needs its journal to undo a write that was cut short.
        if entry.name.removesuffix("-journal") not in keep:
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
