"""`brain forget`: erase turns and all that came of them, for good."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

import orjson
from pydantic import TypeAdapter

from brain_pipeline.connectors.access import unlist, unstored_records
from brain_pipeline.control.derived import purge_derived
from brain_pipeline.control.erase import Erased, erase_turns
from brain_pipeline.control.selection import Request, Selection, keep_out, select
from brain_pipeline.control.verify import Search, files_holding
from brain_pipeline.dream.gather import standing_sources
from brain_pipeline.dream.queue import queued
from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.gate.edits import OFF_BRANCH, take_edits
from brain_pipeline.gate.own_words import without_stamps
from brain_pipeline.gate.rewrite import rewrite_history
from brain_pipeline.gate.scrub import Scrubber
from brain_pipeline.home import User
from brain_pipeline.sessions.database import transaction
from brain_pipeline.sessions.deletions import forget_epoch
from brain_pipeline.sessions.discovery import unwatch, watched
from brain_pipeline.sessions.file_cache import FileCache
from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.scope import scope_path
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import parse_uri, turn_uri
from brain_pipeline.sessions.walk import FoundFile, walk
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import contains_quote
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.repository import is_off_branch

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
    # Files in which the check afterwards still found the text. In a preview: those that hold it though no turn does.
    remaining: list[str] = field(default_factory=list)
    # Whether an entry of `brain scope` names the text. It stays, since it may be what keeps the text out.
    named_in_scope: bool = False
    out_of_reach: str = OUT_OF_REACH

    @property
    def covers_anything(self) -> bool:
        return bool(self.sessions or self.pages or self.remaining)


@dataclass(frozen=True)
class _Unfinished:
    """On disk from just before the turns are erased until the last trace is gone."""

    epoch: int
    erased: Erased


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
        if not (forgetting.covers_anything or selection.keys or request.everything or any(request.days)):
            return forgetting
        epoch = forget_epoch(user) + 1
        with Store(user) as store, transaction(store.db):
            unfinished = _Unfinished(epoch, erase_turns(store, request, selection))
            write_atomically(user.forgetting, orjson.dumps(unfinished, default=list), durable=True)
        _finish(user, unfinished)
        return _searched(user, replace(forgetting, erased=True), unfinished.erased.needles, request)


def _searched(user: User, forgetting: Forgetting, needles: list[str], request: Request) -> Forgetting:
    found, scope = files_holding(user, needles, partial=request.partial), scope_path(user)
    return replace(forgetting, remaining=[str(path) for path in found if path != scope], named_in_scope=scope in found)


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
    """What waits for the next Dream, or was typed into the wiki, can only be forgotten once it is stored."""
    if is_off_branch(user):
        raise BrainError(OFF_BRANCH)
    if user.exists():
        ingest(user, standing_sources(user))
        take_edits(user)


def _describe(user: User, request: Request) -> tuple[Forgetting, Selection]:
    files = Published(user).read()
    wiki = Draft(files)
    with Store(user) as store:
        selection = select(store, wiki, request)
        wider = select(store, wiki, replace(request, partial=True)) if request.match else selection
    turns = [Excerpt(turn_uri(session, turn.id), turn.role, turn.text) for session, turn in selection.turns]
    uris, phrases = {turn.uri for turn in turns}, Phrases([request.needle or ""], partial=request.partial)
    pages = [
        path
        for path in wiki.pages
        if request.everything
        or not uris.isdisjoint(files[path].split())
        or phrases.found_in(without_stamps(files[path]))
    ]
    forgetting = Forgetting(turns, len(selection.sessions), pages, len(wider.turns) - len(turns))
    if request.needle and not forgetting.covers_anything:
        # Text that no turn or page holds any more may still be in the history or a cache.
        forgetting = _searched(user, forgetting, [request.needle], request)
    return forgetting, selection


def _finish(user: User, unfinished: _Unfinished) -> None:
    """Every step may be repeated."""
    traces = unfinished.erased.traces
    unwatch(user, [path for path in watched(user) if traces.everything or traces.phrases.found_in(str(path))])
    for entry, transcript in queued(user).items():
        if traces.everything or traces.phrases.found_in(str(transcript)):
            entry.unlink(missing_ok=True)
    unlist(user, None if traces.everything else traces.phrases)
    _empty_inbox(user, unfinished.erased)
    with Store(user) as store, Ledger(user) as ledger:
        ledger.allow([(uri, quote) for uri, quote in ledger.suppressed() if not _still_said(store, uri, quote)])
        weakened = rewrite_history(user, Scrubber(store, traces))
        if traces.everything:
            scope_path(user).unlink(missing_ok=True)
        store.db.execute("VACUUM")
    purge_derived(user, list(traces.lost_in_session), weakened)
    user.forgetting.unlink()


def _still_said(store: Store, uri: str, quote: str) -> bool:
    session, turn = parse_uri(uri) or (None, None)
    return bool(session and turn and any(contains_quote(text, quote) for text in store.wordings(session, turn)))


def _empty_inbox(user: User, erased: Erased) -> None:
    """A file whose sessions are all stored is only a copy. Any other stays, unless it holds forgotten text."""
    if not user.inbox.exists():
        return
    ingest(user, [user.inbox])
    with Store(user) as store, closing(FileCache(store)) as cache:
        tallies = [cache.get(file) for file in walk(user.home, [user.inbox]) if isinstance(file, FoundFile)]
    copies = {tally.file.path for tally in tallies if tally and (tally.sessions or tally.skipped["forgotten"])}
    search = Search(user, erased.needles, partial=erased.traces.partial)
    # In reverse, a folder comes after what is in it.
    for path in sorted(user.inbox.rglob("*"), reverse=True):
        if path.is_file():
            if erased.traces.everything or path in copies or search.finds(path):
                path.unlink()
        elif path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
            path.rmdir()
