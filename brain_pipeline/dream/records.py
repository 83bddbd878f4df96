"""Keeping the wiki in step with calendars and folders: a dated line on the page of each subject that a record names.

The lines repeat a record's own words, so they need no model, whichever editor wrote the rest. No cursor is kept: the
pages are compared with what the connectors hold, and stay as they are when the two agree.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice

from brain_pipeline.connectors.access import REACH, Connectors, admitted, snapshot
from brain_pipeline.connectors.allowed import Entry, load_allowed
from brain_pipeline.connectors.interface import EVENT, Query, Reading, Record, identity_id
from brain_pipeline.dream.mentions import Mentions
from brain_pipeline.dream.reports import write_report
from brain_pipeline.dream.work import Work
from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.home import User
from brain_pipeline.sessions.admission import admit
from brain_pipeline.sessions.ledger import Ledger, Suppressions
from brain_pipeline.sessions.model import Session, now
from brain_pipeline.sessions.redaction import redact
from brain_pipeline.sessions.sentences import sentences
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import RECORD, RECORD_SCHEME, record_identity
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import contains_quote, escape, one_line
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.withdraw import withdraw

_SECTIONS = {"calendar": "Calendar", "folder": "Documents"}
# A page takes the events nearest to the present, and sentences of the newest documents.
_MOST_LINES = {"calendar": 8, "folder": 5}
_START = re.compile(r", \d{4}-\d\d-\d\d[ \d:]*")
_SHORTEST_SENTENCE, _LONGEST_LINE = 25, 400


@dataclass(frozen=True)
class _Line:
    record: Record
    quote: str

    @property
    def markdown(self) -> str:
        record = self.record
        said = self.quote if record.starts_at else f'"{self.quote}" ({record.date})'
        return escape(f"{record.label}: {said}")

    @property
    def source(self) -> Source:
        return Source(self.record.uri, self.record.date, RECORD, self.quote)


def file_records(user: User, draft: Draft, today: str | None) -> None:
    """Add and retire lines. A connector that cannot be read is reported, and its lines are left alone."""
    problems: list[str] = []
    # A session with a mistyped year must not take the present with it.
    present = date.fromisoformat(min(max(today or now(), "1970-01-01"), now())[:10])
    try:
        entries = load_allowed(user)
    except BrainError as error:
        entries, problems = {}, [str(error)]
    for entry in [entry for entry in entries.values() if entry.kind in _SECTIONS]:
        try:
            problems += _file(user, entry, draft, present)
        except BrainError as error:
            problems.append(str(error))
    write_report(user, "connectors", map(one_line, problems))


def _file(user: User, entry: Entry, draft: Draft, today: date) -> list[str]:
    name, kind = entry.name, entry.kind
    prefix = f"{RECORD_SCHEME}{name}/"
    with Store(user) as store, Ledger(user) as ledger, Work(user) as work:
        citing = [page for page in draft.pages.values() if prefix in page.render()]
        uris = {source.uri for page in citing for claim in page.claims for source in claim.sources}
        cited = {uri: kept for uri in uris if uri.startswith(prefix) and (kept := store.session(uri))}
        # Wide enough for every cited event, which would otherwise look cancelled once it is long past.
        days = [date.fromisoformat(start[:10]) for start in map(_starts_at, cited.values()) if start]
        reading = Connectors(user).read(name, Query(min([today - REACH, *days]), max([today + REACH, *days])))
        current = _Current(reading, cited)
        work.mark("retired record", {digest(uri): "" for page in citing for uri in _retire(page, current)})
        retired = work.keys("retired record")
        # What a model or an agent has worked into a page is not repeated beside it.
        worked_in = {
            source.uri
            for page in citing
            for claim in page.claims
            for source in claim.sources
            if source.uri in cited and not claim.statement.startswith(escape(_label(cited[source.uri])))
        }
        suppressions, added = ledger.suppressions(), []
        for page, lines in _lines_by_page(draft, reading.records, today).items():
            for line in islice(_usable(store, suppressions, lines), _MOST_LINES[kind]):
                if line.record.uri not in worked_in and _add(page, line, _SECTIONS[kind], retired):
                    added.append(line.record)
        snapshot(store, added)
    return [f"connector {name}: {redact(cause)}" for cause in reading.unread.values()]


def _label(kept: Session) -> str:
    return kept.turns[0].speaker or ""


def _starts_at(kept: Session) -> str | None:
    return kept.started_at if _label(kept) == EVENT else None


class _Current:
    """Whether the connector still says what a snapshot was cited for."""

    def __init__(self, reading: Reading, cited: dict[str, Session]) -> None:
        self._cited = cited
        self._uris = {record.uri for record in reading.records}
        self._unread = {*reading.unread, *map(identity_id, reading.unread)}
        self._versions: dict[str, list[Record]] = defaultdict(list)
        for record in reading.records:
            self._versions[record_identity(record.uri) if record.starts_at else record.label].append(record)

    def _place(self, kept: Session) -> str:
        """The event, or the document."""
        return record_identity(kept.id) if _starts_at(kept) else _label(kept)

    def is_gone(self, claim: Claim, source: Source) -> bool:
        kept = self._cited.get(source.uri)
        if kept is None or source.uri in self._uris or self._place(kept) in self._unread:
            return False
        return not any(
            record.starts_at == _starts_at(kept) and contains_quote(record.text, claim.quote(source))
            for record in self._versions[self._place(kept)]
        )

    def changed_on(self, source: Source) -> str:
        """The day on which the source was changed if it tells, else the day on which that was noticed."""
        days = (record.date or "" for record in self._versions[self._place(self._cited[source.uri])])
        latest = max(days, default="")
        return min(latest, now()[:10]) if latest > (source.date or "") else now()[:10]


def _retire(page: Page, current: _Current) -> list[str]:
    """Returns the addresses that the retired claims cite."""
    uris = []
    for claim in page.claims:
        if claim.sources and not claim.superseded and all(current.is_gone(claim, each) for each in claim.sources):
            page.retire(claim, current.changed_on(claim.sources[0]))
            uris += [source.uri for source in claim.sources]
    withdraw(page, lambda claim, source: not claim.superseded and current.is_gone(claim, source))
    return uris


def _lines_by_page(draft: Draft, records: list[Record], today: date) -> dict[Page, list[_Line]]:
    mentions = Mentions(draft)
    lines: dict[Page, list[_Line]] = defaultdict(list)
    for record in _events(records, today):
        headline = one_line(record.text.partition("\n")[0])
        for page in mentions.pages(record.text, title=headline):
            lines[page].append(_Line(record, headline))
    for record in records:
        if not record.starts_at and not record.text.startswith(("#", "|")) and mentions.pages(record.text):
            for sentence in sentences(record.text, code=False):
                for page in mentions.pages(sentence) if len(sentence) >= _SHORTEST_SENTENCE else ():
                    lines[page].append(_Line(record, one_line(sentence)))
    return lines


def _events(records: list[Record], today: date) -> list[Record]:
    """The events within reach, nearest first. A series stands once, as its next occurrence or else its last."""

    def away(record: Record) -> int:
        return (date.fromisoformat((record.starts_at or "")[:10]) - today).days

    events = [record for record in records if record.starts_at and abs(away(record)) <= REACH.days]
    series: dict[str, Record] = {}
    for record in sorted(events, key=lambda record: (away(record) < 0, abs(away(record)))):
        if record.repeats:
            series.setdefault(record.identity, record)
    return sorted([*series.values(), *(each for each in events if not each.repeats)], key=lambda r: abs(away(r)))


def _usable(store: Store, suppressions: Suppressions, lines: list[_Line]) -> Iterator[_Line]:
    seen: set[str] = set()
    for line in lines:
        if len(line.quote) <= _LONGEST_LINE and line.quote not in seen:
            seen.add(line.quote)
            if not _was_removed(suppressions, line):
                yield from (_Line(record, line.quote) for record in admitted(store, [line.record]))


def _was_removed(suppressions: Suppressions, line: _Line) -> bool:
    """A line that was taken off a page stays off, when its record is edited elsewhere or its event repeats."""
    record = line.record
    return any(
        (record.starts_at and record_identity(uri) == record_identity(record.uri))
        or (not record.starts_at and suppressions.cover(uri, line.quote))
        for uri in suppressions.by_uri
        if uri.startswith(RECORD_SCHEME)
    )


def _add(page: Page, line: _Line, section: str, retired: Container[str]) -> bool:
    """Put a line on a page, unless it is there. It comes back from History only if it was `retired` from here."""
    identity = record_identity(line.record.uri)
    returning = []
    for claim in page.claims:
        for source in [source for source in claim.sources if source.role == RECORD]:
            quote = claim.quote(source)
            same_series = line.record.repeats and record_identity(source.uri) == identity and ", repeats " in quote
            if quote != line.quote and not same_series:
                continue
            if not claim.superseded or digest(source.uri) not in retired:
                return False
            if quote == line.quote and len(claim.sources) == 1:
                returning.append(claim)
    # Storing would alter the record, as it does Brain's own recalled text, and the quote might then not be found.
    if admit(line.record.snapshot()) != line.record.snapshot():
        return False
    for claim in returning:
        page.remove(claim)
    beside = (claim for claim in page.claims if claim.section == section and line.record.starts_at)
    later = next((claim for claim in beside if _start(claim.text) > _start(line.quote)), None)
    page.add(line.markdown, [line.source], section, later)
    return True


def _start(text: str) -> str:
    return match[0] if (match := _START.search(text)) else ""
