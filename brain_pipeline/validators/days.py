"""Dates in a claim that do not follow from its evidence."""

import calendar
import re
from dataclasses import dataclass
from datetime import date

from brain_pipeline.sessions.dates import When, find_dates
from brain_pipeline.validators.grounds import Cited, Grounds
from brain_pipeline.validators.numbers import numbers_in

_MONTHS = "January February March April May June July August September October November December".split()
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_DAY = r"(?<![\d:,.])(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# Where two overlap, the earlier wins.
_CLAIMED = [
    re.compile(rf"(?<![\w$£€]){pattern}(?![\w%]|[.,:]\d)")
    for pattern in (
        rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>\d\d))?",
        rf"{_DAY} (?:of )?(?P<month>{_MONTH})(?:,? {_YEAR})?",
        rf"(?P<month>{_MONTH}) {_DAY}(?:,? {_YEAR})?",
        rf"(?P<month>{_MONTH}),? {_YEAR}",
        rf"(?<=[a-z][ -])(?P<month>{'|'.join(_MONTHS)})",
        _YEAR,
    )
]
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})s?\b")
# How far from the day of speaking a date can be, if it was given without its year, its month or its day.
_WITHOUT_YEAR, _WITHOUT_MONTH, _WITHOUT_DAY = 300, 92, 14


@dataclass(frozen=True)
class _Claimed:
    year: int | None
    month: int | None
    day: int | None

    def holds(self, day: date) -> bool:
        return self.year in (None, day.year) and self.month in (None, day.month) and self.day in (None, day.day)

    def days_from(self, said: date) -> int:
        if self.year is None:
            return 0
        month = self.month or (said.month if self.year == said.year else 1 if self.year > said.year else 12)
        return abs((date(self.year, month, 1) - said).days + (self.day or said.day) - 1)


def unfound_dates(statement: str, grounds: Grounds) -> tuple[list[str], str]:
    """The dates that the evidence does not give, and the statement without any date."""
    wrong = []

    def check(match: re.Match[str]) -> str:
        parts = match.groupdict()
        month = parts.get("month") or ""
        number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1 if month else 0
        claimed = _Claimed(int(parts.get("year") or 0) or None, number or None, int(parts.get("day") or 0) or None)
        is_verbatim = re.search(rf"(?<!\d){re.escape(match[0])}(?!\d)", grounds.nearby)
        if not is_verbatim and not any(_follows(claimed, each, grounds.is_english) for each in grounds.cited):
            wrong.append(match[0])
        return "_"

    def check_weekday(match: re.Match[str]) -> str:
        days = [day for each in grounds.cited for day in (each.said_on, *(when.first for when in _whens(each))) if day]
        named = re.search(rf"(?i)\b{match[1][:3]}", grounds.nearby)
        if grounds.is_english and not named and _WEEKDAYS.index(match[1]) not in map(date.weekday, days):
            wrong.append(match[0])
        return "_"

    for pattern in _CLAIMED:
        statement = pattern.sub(check, statement)
    return wrong, _WEEKDAY.sub(check_weekday, statement)


def _whens(cited: Cited) -> list[When]:
    texts = (cited.quote, cited.evidence.text, cited.before)
    return [when for text in texts for when in find_dates(text, cited.said_on)]


def _follows(claimed: _Claimed, cited: Cited, is_english: bool) -> bool:
    said = cited.said_on
    if said and claimed.holds(said):
        return True
    return any(_within(claimed, when) for when in _whens(cited)) or _in_pieces(claimed, cited, is_english)


def _within(claimed: _Claimed, when: When) -> bool:
    """A claim may be vaguer than its evidence, but not more precise."""
    length = (when.last - when.first).days
    if (claimed.day and length > 6 and not when.relative) or (claimed.month and length > 200):
        return False
    return any(claimed.holds(date.fromordinal(when.first.toordinal() + offset)) for offset in range(length + 1))


def _in_pieces(claimed: _Claimed, cited: Cited, is_english: bool) -> bool:
    """For wording that `find_dates` does not read, such as "18 to 29 May", "the 14th" or another language."""
    text, said = f"{cited.before}\n{cited.evidence.text}", cited.said_on
    numbers = numbers_in(text)
    away = claimed.days_from(said) if said else None

    def near(days: int) -> bool:
        return claimed.year is None or (away is not None and away <= days)

    if str(claimed.year) not in numbers and not near(_WITHOUT_YEAR if is_english else 2 * 366):
        return False
    years = {number for number in numbers if re.fullmatch(_YEAR, number)}
    if claimed.year and years and str(claimed.year) not in years:
        return False
    if claimed.month is None:
        return str(claimed.year) in numbers or not is_english or bool(re.search(rf"\b(?:{_MONTH})\b", text))
    months = {name[:3].title() for name in re.findall(rf"(?i)\b(?:{_MONTH})\b", text) if name != "may"}
    in_figures = re.search(rf"(?<!\d)0?{claimed.month}[/.-]\d|\d[/.-]0?{claimed.month}(?!\d)", text)
    has_month = not is_english or _MONTHS[claimed.month - 1][:3] in months or bool(in_figures)
    if claimed.day is None:
        return has_month
    has_day = str(claimed.day) in numbers_in(re.sub("[A-Za-z]+", " ", text))
    if has_day and (has_month or (not months and near(_WITHOUT_MONTH))):
        return True
    year = claimed.year or (said.year if said else None)
    if not (year and near(_WITHOUT_DAY) and 0 < claimed.day <= calendar.monthrange(year, claimed.month)[1]):
        return False
    day = date(year, claimed.month, claimed.day)
    # "Next Friday" may be either of two, but "last Friday" is within the week.
    is_recent = said is None or (said - day).days <= 8
    return not is_english or (is_recent and _WEEKDAYS[day.weekday()].lower() in text.lower())
