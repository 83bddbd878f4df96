"""`brain dream`: ingest, then run the job, batch after batch, until the wiki has caught up."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from brain_pipeline.dream.gather import standing_sources
from brain_pipeline.dream.outcome import DreamResult
from brain_pipeline.dream.reports import read_report
from brain_pipeline.home import User
from brain_pipeline.models.calls import CallLog, one_budget
from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.wiki.page import is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import differing


def dream(user: User, paths: Sequence[Path], progress: Callable[[str], None]) -> DreamResult:
    report = ingest(user, [*paths, *standing_sources(user)], lambda count: progress(f"Storing sessions: {count:,}"))
    before = Published(user)
    spent, dropped = CallLog(user).spend(), len(read_report(user, "dropped"))
    with one_budget():
        result = _run_batches(user, progress)
    spend = CallLog(user).spend()
    after = Published(user)
    return replace(
        result,
        commit=after.commit if after.commit != before.commit else None,
        pages=list(filter(is_page, differing(before.blobs, after.blobs))),
        calls=spend.calls - spent.calls,
        tokens=spend.tokens - spent.tokens,
        dropped=len(read_report(user, "dropped")) - dropped,
        ingest=report,
        connector_problems=read_report(user, "connectors"),
        problems=read_report(user, "edits"),
    )


def _run_batches(user: User, progress: Callable[[str], None]) -> DreamResult:
    progress("Dreaming")
    from brain_pipeline.jobs import open_instance, run_dream

    with open_instance(user.home) as instance:
        total = run_dream(user, instance)
        while total.waiting:
            progress(f"Published the newest {total.sessions:,} sessions; {total.waiting:,} to go")
            batch = run_dream(user, instance)
            total = replace(batch, sessions=total.sessions + batch.sessions, facts=total.facts + batch.facts)
    return total
