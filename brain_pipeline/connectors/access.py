"""The one way to a user's connectors: only what is listed, in scope and not forgotten comes through."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import orjson

from brain_pipeline.connectors.allowed import Entry, load_allowed, save_allowed
from brain_pipeline.connectors.interface import Connector, Query, Reading, Record
from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import User
from brain_pipeline.sessions.database import transaction
from brain_pipeline.sessions.deletions import Deletions
from brain_pipeline.sessions.ingest import store_session
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.redaction import redact
from brain_pipeline.sessions.store import Store

# How far a calendar is read on each side of the present, unless days are given.
REACH = timedelta(days=366)
# How long a record that a query returned can be cited without asking again.
_SEEN_SECONDS = 14 * 24 * 3600
_FIRST_DAY, _LAST_DAY = date(1970, 1, 2), date(2100, 1, 1)


class Connectors:
    def __init__(self, user: User) -> None:
        self.user = user

    @property
    def entries(self) -> dict[str, Entry]:
        return load_allowed(self.user)

    @property
    def names(self) -> list[str]:
        """Empty if the list cannot be read, which a Dream reports and goes on."""
        try:
            return list(self.entries)
        except BrainError:
            return []

    def add(self, entry: Entry) -> None:
        """List a connector, once it has been seen to work."""
        if redact(entry.target) != entry.target:
            raise BrainError("that would store a secret: hand it over in an environment variable, and name that")
        if entry.kind == "mcp":
            _describe(entry)
        else:
            _read(self.user, entry, Query(_today(), _today()))
        with self.user.lock():
            entries = self.entries
            if entries.setdefault(entry.name, entry) != entry:
                raise BrainError(f"another connector is called {entry.name}: remove it, or choose another name")
            save_allowed(self.user, entries.values())

    def remove(self, name: str) -> None:
        """Stop reading a connector. Its snapshots stay, and so do the claims that cite them."""
        removed = self._entry(name)
        with self.user.lock():
            save_allowed(self.user, [entry for entry in self.entries.values() if entry != removed])

    def describe(self, name: str) -> str:
        """How to query a connector, for a model or an agent."""
        return _describe(self._entry(name))

    def read(self, name: str, query: Query) -> Reading:
        """Everything that a connector holds. Pass what is to be shown or filed through `admitted`."""
        return _read(self.user, self._entry(name), query)

    def query(
        self,
        name: str,
        text: str = "",
        *,
        since: str | None = None,
        until: str | None = None,
        tool: str | None = None,
        arguments: Mapping[str, object] | None = None,
        limit: int = 20,
    ) -> list[Record]:
        """The records that hold every word of `text`. Each may be cited, once `keep` has been given its address."""
        kind = self._entry(name).kind
        if kind != "mcp" and (tool or arguments):
            raise BrainError(f"{name} is a {kind}, which has no tools")
        first, last = _day(since), _day(until)
        if first and last and first > last:
            raise BrainError(f"the range from {since} to {until} ends before it starts")
        first = first or min(last or _today(), _today()) - REACH
        query = Query(first, last or max(first, _today()) + REACH, tool=tool, arguments=arguments or {})
        wanted = [Phrases([word]) for word in text.split()]
        records = [r for r in self.read(name, query).records if all(w.found_in(r.label, r.text) for w in wanted)]
        if kind == "folder":
            records = [r for r in records if (since or "") <= (r.date or "") <= (until or str(_LAST_DAY))]
        elif kind == "calendar" and not since:
            # With no day to start from, the nearest occurrences say most.
            near = min(last or _today(), _today())
            records.sort(key=lambda record: abs(date.fromisoformat((record.starts_at or "")[:10]) - near))
        with self.user.lock(), Store(self.user) as store:
            found = list(islice(admitted(store, records), limit))
            self._note_seen(found)
        return found

    def keep(self, uris: Iterable[str]) -> None:
        """Snapshot the records with these addresses that a query has returned. Other addresses are passed over."""
        if paths := [path for uri in set(uris) if (path := _seen(self.user, uri)).exists()]:
            with self.user.lock(), Store(self.user) as store:
                snapshot(store, [Record(**orjson.loads(path.read_bytes())) for path in paths if path.exists()])

    def _entry(self, name: str) -> Entry:
        if not (entry := self.entries.get(name)):
            raise BrainError(f"there is no connector {name!r}: `brain connector list` shows those that are allowed")
        return entry

    def _note_seen(self, records: list[Record]) -> None:
        for record in records:
            write_atomically(_seen(self.user, record.uri), orjson.dumps(asdict(record)))
        for path in _seen(self.user, "").parent.glob("*.json"):
            if path.stat().st_mtime < time.time() - _SEEN_SECONDS:
                path.unlink()


def admitted(store: Store, records: Iterable[Record]) -> Iterator[Record]:
    """The records that are in scope and not forgotten. One that has a snapshot keeps the date of that."""
    deletions, never = Deletions(store.db), Phrases(store.scope.never_topics)
    for record in records:
        session = record.snapshot()
        if not never.found_in(record.label) and store.scope.admit(session) and deletions.admit(session):
            kept = store.session(record.uri)
            yield replace(record, written_at=kept.turns[0].at) if kept else record


def snapshot(store: Store, records: Iterable[Record]) -> None:
    """Store records as evidence. A snapshot is never altered: a record that changes gets another address."""
    with store.user.lock(), transaction(store.db):
        for record in admitted(store, records):
            store_session(store, record.snapshot())


def unstored_records(user: User) -> list[Session]:
    """One of each record that a Dream could come upon, so that `forget` can keep out those not yet cited."""
    found = [Record(**orjson.loads(path.read_bytes())) for path in _seen(user, "").parent.glob("*.json")]
    # A connector that is broken, or their list, must not stand in the way of forgetting.
    with suppress(BrainError):
        for entry in load_allowed(user).values():
            if entry.kind != "mcp":
                with suppress(BrainError):
                    found += _read(user, entry, Query(_FIRST_DAY, _today() + 5 * REACH, repeats=1)).records
    return [record.snapshot() for record in found]


def unlist(user: User, named: Phrases | None) -> None:
    """For `forget`: stop reading the connectors whose entry holds these words, or all of them."""
    with suppress(BrainError):
        entries = load_allowed(user).values() if named else []
        kept = [entry for entry in entries if named and not named.found_in(entry.name, entry.target, *entry.tools)]
        if not named or len(kept) < len(entries):
            save_allowed(user, kept)


def _read(user: User, entry: Entry, query: Query) -> Reading:
    try:
        return _connector(user, entry)(entry, query)
    except (BrainError, OSError) as error:
        raise BrainError(f"connector {entry.name}: {redact(str(error))}") from error


def _connector(user: User, entry: Entry) -> Connector:
    """Imported on demand: the calendar's and MCP's libraries are slow to load."""
    match entry.kind:
        case "calendar":
            from brain_pipeline.connectors.calendar import read_calendar

            return read_calendar
        case "folder":
            from brain_pipeline.connectors.folder import read_folder

            return partial(read_folder, home=user.home.path)
        case "mcp":
            from brain_pipeline.connectors.mcp_tools import call_tool

            return call_tool


def _describe(entry: Entry) -> str:
    if entry.kind == "calendar":
        return f"{entry.name}: a calendar. Query it by words, and by the days `since` and `until`."
    if entry.kind == "folder":
        return f"{entry.name}: a folder of documents. Query it by words."
    from brain_pipeline.connectors.mcp_tools import allowed_tools

    tools = (
        f"- {tool.name}: {' '.join((tool.description or '').split())[:500]} {orjson.dumps(tool.input_schema).decode()}"
        for tool in allowed_tools(entry)
    )
    return "\n".join([f"{entry.name}: an MCP server. Query it with a `tool` and its `arguments`.", *tools])


def _seen(user: User, uri: str) -> Path:
    return user.derived / "records" / f"{digest(uri)}.json"


def _day(text: str | None) -> date | None:
    try:
        day = date.fromisoformat(text) if text else None
    except ValueError:
        day = date.min
    if day and not (str(day) == text and _FIRST_DAY <= day <= _LAST_DAY):
        raise BrainError(f"{text!r} is not a day between 1970 and 2100, written as YYYY-MM-DD")
    return day


def _today() -> date:
    return datetime.now(UTC).date()
