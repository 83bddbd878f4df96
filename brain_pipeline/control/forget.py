"""`brain forget`: erase turns and all that came of them, for good."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import orjson
from pydantic import TypeAdapter

from brain_pipeline.connectors.access import unlist, unstored_records
from brain_pipeline.control.derived import purge_derived
from brain_pipeline.control.erase import Erased, erase_turns
from brain_pipeline.control.selection import Request, Selection, keep_out, select
from brain_pipeline.control.verify import files_holding, holds
from brain_pipeline.files import write_atomically
from brain_pipeline.gate.edits import take_edits
from brain_pipeline.gate.rewrite import rewrite_history
from brain_pipeline.gate.scrub import Scrubber
from brain_pipeline.home import User
from brain_pipeline.sessions.database import transaction
from brain_pipeline.sessions.deletions import forget_epoch
from brain_pipeline.sessions.discovery import unwatch, watched
from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import parse_uri, turn_uri
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import contains_quote
from brain_pipeline.wiki.published import Published

OUT_OF_REACH = (
    "Out of Brain's reach: your original files, clones of the wiki, backups, working sets until they are refreshed, "
    "and anything already sent to a model or an agent."
)


@dataclass(frozen=True)
class Excerpt:
    uri: str
    role: str
    text: str


@dataclass(frozen=True)
class Forgetting:
    """What a request covers, and what was done about it."""

    turns: list[Excerpt]
    sessions: int
    # Pages that cite one of the turns, or hold the text.
    pages: list[str]
    # Turns that hold the text only inside a longer word, and are left alone.
    partial_matches: int = 0
    erased: bool = False
    # Files in which the check afterwards still found the text.
    remaining: list[str] = field(default_factory=list)
    out_of_reach: str = OUT_OF_REACH

    @property
    def covers_anything(self) -> bool:
        return bool(self.sessions or self.pages)


@dataclass(frozen=True)
class _Unfinished:
    """On disk from just before the turns are erased until the last trace is gone."""

    epoch: int
    erased: Erased
    everything: bool


def preview(user: User, request: Request) -> Forgetting:
    _take_in(user)
    return _describe(user, request)[0]


def forget(user: User, request: Request) -> Forgetting:
    if not user.exists():
        return _describe(user, request)[0]
    with _exclusive(user):
        _take_in(user)
        forgetting, selection = _describe(user, request)
        selection.keys |= keep_out(unstored_records(user), request)
        needles = [request.phrase] if request.phrase else []
        # Text that no turn or page holds any more may still be in the history or a cache.
        if not (forgetting.covers_anything or selection.keys or request.everything or any(request.days)) and not (
            needles and files_holding(user, needles, partial=request.partial)
        ):
            return forgetting
        epoch = forget_epoch(user) + 1
        with Store(user) as store, transaction(store.db):
            unfinished = _Unfinished(epoch, erase_turns(store, request, selection), request.everything)
            write_atomically(user.forgetting, orjson.dumps(unfinished, default=list), durable=True)
        _finish(user, unfinished)
        remaining = files_holding(user, needles + unfinished.erased.samples, partial=request.partial)
    return replace(forgetting, erased=True, remaining=list(map(str, remaining)))


def finish_forgetting(user: User) -> None:
    """Complete a `forget` that was interrupted, or wait for one that is under way."""
    with _exclusive(user):
        if not user.forgetting.exists():
            return
        unfinished = TypeAdapter(_Unfinished).validate_json(user.forgetting.read_bytes())
        if unfinished.epoch == forget_epoch(user):
            _finish(user, unfinished)
        else:
            # It stopped before anything was erased, or was acknowledged.
            user.forgetting.unlink()


@contextmanager
def _exclusive(user: User) -> Iterator[None]:
    with user.lock("dream"), user.lock("index"), user.lock():
        yield


def _take_in(user: User) -> None:
    """What waits in the inbox, or was typed into the wiki, can only be forgotten once it is stored."""
    if user.exists():
        ingest(user, [user.inbox] if user.inbox.exists() else [])
        take_edits(user)


def _describe(user: User, request: Request) -> tuple[Forgetting, Selection]:
    files = Published(user).read()
    wiki = Draft(files)
    with Store(user) as store:
        selection = select(store, wiki, request)
        wider = select(store, wiki, replace(request, partial=True)) if request.match else selection
    turns = [Excerpt(turn_uri(session, turn.id), turn.role, turn.text) for session, turn in selection.turns]
    uris, phrases = {turn.uri for turn in turns}, Phrases([request.phrase or ""], partial=request.partial)
    pages = [path for path in wiki.pages if not uris.isdisjoint(files[path].split()) or phrases.found_in(files[path])]
    return Forgetting(turns, len(selection.sessions), pages, len(wider.turns) - len(turns)), selection


def _finish(user: User, unfinished: _Unfinished) -> None:
    """Every step may be repeated."""
    traces = unfinished.erased.traces
    unwatch(user, [path for path in watched(user) if unfinished.everything or traces.phrases.found_in(str(path))])
    unlist(user, None if unfinished.everything else traces.phrases)
    _empty_inbox(user, unfinished)
    with Store(user) as store, Ledger(user) as ledger:
        ledger.allow([(uri, quote) for uri, quote in ledger.suppressed() if not _still_said(store, uri, quote)])
        weakened = rewrite_history(user, Scrubber(store, traces))
        if unfinished.everything:
            (user.path / "scope.toml").unlink(missing_ok=True)
        store.db.execute("VACUUM")
    purge_derived(user, list(traces.lost_in_session), weakened)
    user.forgetting.unlink()


def _still_said(store: Store, uri: str, quote: str) -> bool:
    session, turn = parse_uri(uri) or (None, None)
    return bool(session and turn and any(contains_quote(text, quote) for text in store.wordings(session, turn)))


def _empty_inbox(user: User, unfinished: _Unfinished) -> None:
    """Inbox files are copies of what is stored. One that could not be read stays, unless it holds forgotten text."""
    files = [path for path in user.inbox.rglob("*") if path.is_file()]
    traces = unfinished.erased.traces
    needles = [*filter(None, [traces.phrase]), *unfinished.erased.samples]
    for path in files:
        report = ingest(user, [path])
        if unfinished.everything or not report.failed or holds(user, path, needles, partial=traces.partial):
            path.unlink()
