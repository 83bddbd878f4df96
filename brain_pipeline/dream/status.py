"""The state of one user's memory."""

from dataclasses import dataclass

from brain_pipeline.dream.orient import count_pending
from brain_pipeline.dream.reports import read_report
from brain_pipeline.home import FORMAT_VERSION, User
from brain_pipeline.models.calls import CallLog, Spend
from brain_pipeline.sessions.discovery import watched
from brain_pipeline.sessions.ledger import Ledger, Run
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.published import Published


@dataclass(frozen=True)
class Status:
    user: str
    memory: str
    format: int
    sessions: int
    turns: int
    # Sessions that the wiki has not read yet.
    pending: int
    pages: int
    claims: int
    commit: str | None
    last_run: Run | None
    watched: list[str]
    spend: Spend
    # A model's quotes and edits that were left out. `reports/dropped.txt` says why.
    dropped: int
    # Unreadable files, hand edits that were not taken, and why the last Dream stopped.
    problems: list[str]


def status(user: User) -> Status:
    published = Published(user)
    pages = published.pages()
    with Store(user) as store, Ledger(user) as ledger:
        catalogue, runs = store.catalogue(), ledger.runs(1)
    reported = [*read_report(user, "ingest"), *read_report(user, "edits"), *read_report(user, "checks")]
    reported += read_report(user, "connectors")
    return Status(
        user=user.name,
        memory=str(user.memory),
        format=FORMAT_VERSION,
        sessions=len(catalogue),
        turns=sum(info.turns for info in catalogue),
        pending=count_pending(user),
        pages=len(pages),
        claims=sum(len(page.claims) for page in pages),
        commit=published.commit,
        last_run=runs[0] if runs else None,
        watched=list(map(str, watched(user))),
        spend=CallLog(user).spend(),
        dropped=len(read_report(user, "dropped")),
        problems=list(dict.fromkeys(reported + read_report(user, "failure")[:1] + read_report(user, "hooks"))),
    )
