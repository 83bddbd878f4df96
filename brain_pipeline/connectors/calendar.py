"""An iCalendar file. Each occurrence of an event is a record, whose first line says what and when."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import recurring_ical_events
from icalendar import Calendar, Component

from brain_pipeline.connectors.allowed import Entry
from brain_pipeline.connectors.interface import EVENT, Query, Reading, Record
from brain_pipeline.errors import BrainError
from brain_pipeline.sessions import limits
from brain_pipeline.sessions.model import timestamp
from brain_pipeline.sessions.redaction import redact_all

LARGEST_BYTES = 20_000_000

_TEXT_CHARACTERS = 4000
_MOST_A_DAY = 4
_FOLD = re.compile(rb"\r?\n[ \t]")
_PERIODS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}


def read_calendar(entry: Entry, query: Query) -> Reading:
    reading = Reading()
    for calendar in _parse(Path(entry.target).expanduser()):
        series = defaultdict(list)
        for event in calendar.walk("VEVENT"):
            series[str(event.get("UID") or event.get("SUMMARY"))].append(event)
        for uid, events in series.items():
            try:
                reading.records += list(_occurrences(entry.name, uid, calendar, events, query))
            except Exception as error:  # The libraries raise every kind for a malformed event.
                reading.unread[uid] = f"the event {events[0].get('SUMMARY', uid)} was left out: {error}"
    texts = redact_all([record.text for record in reading.records])
    records = (replace(r, text=_shortened(text)) for r, text in zip(reading.records, texts, strict=True))
    reading.records = sorted(records, key=lambda record: (record.starts_at, record.text))
    return reading


def _parse(path: Path) -> list[Component]:
    if not path.is_file():
        raise BrainError(f"there is no file {path}")
    limits.check(path.stat().st_size, LARGEST_BYTES, str(path), "bytes")
    try:
        # Unfolded before it is decoded, since a fold may split a character.
        found = Calendar.from_ical(_FOLD.sub(b"", path.read_bytes()), multiple=True)
    except Exception as error:  # As above.
        raise BrainError(f"{path} is not an iCalendar file: {str(error)[:200]}") from error
    if not found or any(component.name != "VCALENDAR" for component in found):
        raise BrainError(f"{path} holds no whole calendar, from BEGIN:VCALENDAR to END:VCALENDAR")
    return list(found)


def _occurrences(name: str, uid: str, calendar: Component, events: list[Component], query: Query) -> Iterator[Record]:
    """One series is expanded at a time, so that a bad one costs no other."""
    series = calendar.copy()
    for event in events:
        for rule in _all(event, "RRULE"):
            times_a_day = math.prod(len(rule.get(part, [0])) for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
            if rule["FREQ"][0] not in _PERIODS or times_a_day > _MOST_A_DAY:
                raise ValueError(f"it repeats by the hour or more than {_MOST_A_DAY} times a day")
        event["UID"] = uid
        series.add_component(event)
    expanded = recurring_ical_events.of(series, keep_recurrence_attributes=True)
    room = query.repeats
    for occurrence in expanded.occurrences_between(query.since, query.until + timedelta(days=1)):
        is_exception = bool(occurrence.recurrence_ids)
        room -= not is_exception
        if room < 0 and not is_exception:
            continue
        event = occurrence.as_component(keep_recurrence_attributes=True)
        if "CANCELLED" in str(event.get("STATUS")).upper() or str(calendar.get("METHOD")).upper() == "CANCEL":
            continue
        rules = [] if is_exception else _all(event, "RRULE")
        when = ", ".join([_span(occurrence.start, _all(event, "DTEND")[0].dt), *map(_rhythm, rules)])
        text = "\n".join([f"{_line(event.get('SUMMARY')) or 'Untitled'}, {when}", *_details(event)])
        starts_at = timestamp(_moment(occurrence.start).replace(tzinfo=None))
        yield Record(name, uid, EVENT, text, _written_at(event), starts_at, bool(rules))


def _span(start: date, end: date) -> str:
    if not isinstance(start, datetime) or not isinstance(end, datetime):
        last = end - timedelta(days=1)
        return f"{start} to {last}" if last > start else f"{start}"
    end = end.astimezone(start.tzinfo) if start.tzinfo else end
    until = "" if end == start else f" to {end:%H:%M}" if end.date() == start.date() else f" to {end:%Y-%m-%d %H:%M}"
    # A zone that only the file defines has no name that a reader could look up.
    zone = f" {getattr(start.tzinfo, 'key', None) or f'UTC{start:%z}'}" if start.tzinfo else ""
    return f"{start:%Y-%m-%d %H:%M}{until}{zone}"


def _rhythm(rule: Any) -> str:
    period, interval = _PERIODS[rule["FREQ"][0]], rule.get("INTERVAL", [1])[0]
    days = f" ({', '.join(rule['BYDAY'])})" if len(rule.get("BYDAY", [])) > 1 else ""
    ends = [f" until {day:%Y-%m-%d}" for day in rule.get("UNTIL", [])]
    ends += [f", {count} times in all" for count in rule.get("COUNT", [])]
    return f"repeats every {period if interval == 1 else f'{interval} {period}s'}{days}{''.join(ends)}"


def _details(event: Component) -> Iterator[str]:
    details = {
        "Status": "tentative" if str(event.get("STATUS")).upper() == "TENTATIVE" else "",
        "Place": _line(event.get("LOCATION")),
        "Organiser": "; ".join(map(_person, _all(event, "ORGANIZER"))),
        "Invited": "; ".join(map(_person, _all(event, "ATTENDEE"))),
        "Description": "\n".join(_all(event, "DESCRIPTION")).strip(),
    }
    return (f"{name}: {value}" for name, value in details.items() if value)


def _person(address: Any) -> str:
    name = _line(address.params.get("CN") or address.email)
    return f"{name} (declined)" if address.params.get("PARTSTAT") == "DECLINED" else name


def _written_at(event: Component) -> str | None:
    """Some programs set DTSTAMP to the time of the export, so it comes last."""
    stamps = (stamp for name in ("LAST-MODIFIED", "CREATED", "DTSTAMP") for stamp in _all(event, name))
    return next((timestamp(_moment(stamp.dt)) for stamp in stamps), None)


def _moment(when: date) -> datetime:
    return when if isinstance(when, datetime) else datetime.combine(when, time())


def _all(event: Component, name: str) -> list[Any]:
    value = event.get(name, [])
    return value if isinstance(value, list) else [value]


def _line(value: object) -> str:
    return " ".join(str(value or "").split())


def _shortened(text: str) -> str:
    return text if len(text) <= _TEXT_CHARACTERS else f"{text[:_TEXT_CHARACTERS]}…"
