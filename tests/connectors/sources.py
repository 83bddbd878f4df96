"""Calendars and folders for tests."""

import os
from datetime import UTC, datetime

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.connectors.allowed import Entry


def event(uid, title, start, *lines, written="20260220T080000Z"):
    """`start` is a time in UTC, or a whole DTSTART line."""
    start = start if start.startswith("DTSTART") else f"DTSTART:{start}Z"
    return ["BEGIN:VEVENT", f"UID:{uid}", f"DTSTAMP:{written}", f"SUMMARY:{title}", start, *lines, "END:VEVENT"]


def calendar(user, *parts, name="calendar"):
    """Write the user's calendar anew, and list it if it is not listed."""
    path = user.home.path.parent / f"{name}.ics"
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", *(line for part in parts for line in part), "END:VCALENDAR", ""]
    path.write_bytes("\r\n".join(lines).encode())
    Connectors(user).add(Entry(name, "calendar", str(path)))
    return path


def folder(user, documents, day=10):
    """Write documents, dated that day of February 2026, to the user's folder."""
    root = user.home.path.parent / "documents"
    root.mkdir(exist_ok=True)
    for name, text in documents.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        os.utime(root / name, (datetime(2026, 2, day, tzinfo=UTC).timestamp(),) * 2)
    Connectors(user).add(Entry("folder", "folder", str(root)))
    return root


def texts(user, name="calendar", words=""):
    found = Connectors(user).query(name, words, since="2026-01-01", until="2026-12-31", limit=100)
    return [record.text for record in found]
