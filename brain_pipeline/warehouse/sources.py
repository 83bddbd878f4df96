"""The rows of the tables that come from a user's records: sessions, Dream's work and the ledger."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any

import orjson

from brain_pipeline.dream.work import Work
from brain_pipeline.files import digest
from brain_pipeline.home import User
from brain_pipeline.models.calls import CallLog
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.store import Store
from brain_pipeline.warehouse.schema import TRACED, Table
from brain_pipeline.warehouse.segments import Row, Source
from brain_pipeline.wiki.history import Commit
from brain_pipeline.wiki.markup import one_line


def of_rows(rows: Iterable[Row]) -> Source:
    """For rows that cost no more to make than to check."""
    by_key: dict[str, list[Row]] = {}
    for row in rows:
        by_key.setdefault(str(row[0]), []).append(row)
    return Source({key: digest(repr(group)) for key, group in by_key.items()}, by_key.__getitem__)


def sessions(store: Store) -> Source:
    fields = "id", "title", "source", "project", "started_at", "updated_at", "stored_at", "turns", "characters"
    return of_rows(map(attrgetter(*fields), store.catalogue()))


def turns(store: Store) -> Source:
    def rows(session_id: str) -> list[Row]:
        if not (session := store.session(session_id)):
            return []
        return [
            (session_id, t.id, position, t.role, t.speaker, session.said_at(t), len(t.text), t.text, session.title)
            for position, t in enumerate(session.turns, 1)
        ]

    return Source({info.id: info.digest for info in store.catalogue()}, rows)


def summaries(work: Work) -> Source:
    return of_rows((summary.session, summary.title, summary.text) for summary in work.summaries().values())


def facts(work: Work) -> Source:
    def rows(session_id: str) -> list[Row]:
        found = {fact.id: fact for fact in work.of_sessions([session_id])}
        return [
            (
                *(session_id, fact.turn, fact_id, fact.role, fact.topic, fact.about),
                *(fact.said_on, fact.happened_on, fact.text, one_line(fact.quote)),
            )
            for fact_id, fact in found.items()
        ]

    suppressed = digest(repr(work.suppressions))
    return Source({session: digest(key, suppressed) for session, key in work.keys("facts").items()}, rows)


def runs(ledger: Ledger, history: Sequence[Commit]) -> Source:
    commits = {commit.id: commit for commit in history}
    rows: list[Row] = []
    for run in ledger.runs():
        commit = commits.pop(run.id, None)
        fields = run.id, run.writer, run.status, run.started_at, run.finished_at, run.sessions, run.dagster_run
        rows.append((*fields, commit and commit.commit))
    # A crash may come between a commit and its entry in the ledger.
    rows += [(c.id, None, "published", None, c.at, len(c.inputs), None, c.commit) for c in commits.values()]
    return of_rows(rows)


def checks(ledger: Ledger) -> Source:
    return of_rows((run, name, not problems, problems) for run, name, problems in ledger.checks())


def model_calls(log: CallLog) -> Source:
    about = "run", "id", "started_at", "purpose", "model", "status"
    cost = "input_tokens", "cached_tokens", "output_tokens", "milliseconds"
    return of_rows(map(attrgetter(*about, *cost), log.calls()))


def traces(user: User) -> list[tuple[Table, Source]]:
    """Each file in `results/` is named for its set, and lists the rows of each table as objects."""
    files = {path.stem: path for path in user.traces.glob("results/*.json")}
    versions = {name: f"{path.stat().st_mtime_ns} {path.stat().st_size}" for name, path in files.items()}

    @lru_cache(maxsize=1)
    def read(name: str) -> Any:
        return orjson.loads(files[name].read_bytes())

    def rows(table: Table, name: str) -> list[Row]:
        return [tuple(map(({table.key: name} | row).get, table.columns)) for row in read(name)[table.name]]

    return [(table, Source(versions, partial(rows, table))) for table in TRACED]
