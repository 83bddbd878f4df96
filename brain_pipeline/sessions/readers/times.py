"""The ways in which files spell a time."""

import re
from datetime import UTC, datetime, timedelta

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.model import timestamp

_EPOCH = re.compile(r"\d{9,19}(?:\.\d+)?")
_ADVICE = "write it as 2026-08-03T09:15:00Z"


def moment(value: object) -> str | None:
    """An ISO 8601 time or an epoch in seconds or finer, as programs write them. Anything else is unknown."""
    try:
        if isinstance(value, str):
            parsed = datetime.fromisoformat(value)
            # The spelling on every line of an agent's log, and formatting a time costs more than parsing one.
            is_usual = len(value) == 24 and value[4::3].startswith("--T::.") and value[23] == "Z"
            return value[:19] + "Z" if is_usual else timestamp(parsed)
        if isinstance(value, int | float) and 1e8 <= value < 1e20:
            while value >= 1e11:
                value /= 1000
            return timestamp(datetime.fromtimestamp(value, UTC))
    except (ValueError, OverflowError):
        pass
    return None


def after_withdrawals(time: str | None, withdrawals: int) -> str | None:
    """A second later for each rewind. One may bear no time, and the shorter copy must still count as the newer."""
    if not time or time.startswith("9999"):
        return time or None
    return timestamp(datetime.fromisoformat(time) + timedelta(seconds=withdrawals))


def typed_moment(value: object) -> str | None:
    """A time as a person may write it. One that could mean two things is refused."""
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    if known := moment(float(text) if _EPOCH.fullmatch(text) else text.upper()):
        return known
    readings = _readings(text) if len(text) < 100 and re.search(r"\d{4}", text) else set()
    if len({reading[:4] for reading in readings}) != 1:
        raise BrainError(f"{_shown(text)} is not a time that Brain can read: {_ADVICE}")
    if len(readings) > 1:
        raise BrainError(f"the date {_shown(text)} is ambiguous: {_ADVICE}")
    return readings.pop()


def _readings(text: str) -> set[str]:
    """What `text` means with the day first and with the month first. A missing part makes the two differ as well."""
    from dateutil import parser

    guesses = [(False, datetime(2000, 1, 1, tzinfo=UTC)), (not text[:4].isdigit(), datetime(2004, 3, 3, tzinfo=UTC))]
    try:
        # dateutil reads GMT+2 as POSIX does, two hours behind. People mean ahead.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)
        return {timestamp(parser.parse(text, dayfirst=first, default=fill, tzinfos=_zone)) for first, fill in guesses}
    except (ValueError, ArithmeticError):
        return set()


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError("abbreviations such as CST name several zones")
    return offset or 0


def _shown(text: str) -> str:
    # Cutting a long value short could leave part of a secret that redaction no longer knows.
    return repr(text) if len(text) < 100 else "a long value"
