"""`brain dream`: ingest, then run the job, batch after batch, until the wiki has caught up."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from brain_pipeline.dream.behind import changes, read_mark
from brain_pipeline.dream.gather import standing_sources
from brain_pipeline.dream.outcome import DreamResult
from brain_pipeline.dream.reports import read_report
from brain_pipeline.home import Home, User
from brain_pipeline.models.calls import CallLog, one_budget
from brain_pipeline.models.hub import download_model, find_weights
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
    if not changes(user, connectors=True):
        embedded = not read_mark(user) or fetch_embedding_model(user.home)
        # The model may have arrived just now, which leaves vectors to be added.
        if not changes(user):
            return DreamResult(user.name, embedded=embedded)
    progress("Dreaming")
    from brain_pipeline.jobs import open_instance, prune_daily, run_dream

    with open_instance(user.home) as instance:
        total = run_dream(user, instance)
        while total.waiting:
            progress(f"Published the newest {total.sessions:,} sessions; {total.waiting:,} to go")
            batch = run_dream(user, instance)
            total = replace(batch, sessions=total.sessions + batch.sessions, facts=total.facts + batch.facts)
        prune_daily(user.home, instance)
    return total


def fetch_embedding_model(home: Home) -> bool:
    """Whether the model is on this machine, after a try at downloading it if it was not."""
    name = home.settings().embedding_model
    if not find_weights(name):
        download_model(name)
    return find_weights(name) is not None
