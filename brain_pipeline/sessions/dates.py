"""Dates in English text, resolved against the day on which it was said, and no more precise than their wording."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = {
    **{word: n for n, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)},
    "a": 1,
    "an": 1,
    "couple": 2,
    "few": 3,
    "several": 4,
}
_DAYS_AWAY = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    **dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0),
}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SHORT_DAYS = "mon|tues?|wed|thu(?:rs?)?|fri|sat"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_STEP = r"(?<!the )(?<!my )(?<!our )(?P<step>last|next|this past|this coming|this)"
_COUNT = (
    rf"(?:a (?=couple|few))?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?: of)? (?P<unit>day|weekend|week|month|year)s?"
)
# After a weekday: a date that says it better, or a habit such as "on Monday evenings".
_NOT_THAT_DAY = rf"(?!,? (?:the |\d|{_MONTH}|(?:morning|afternoon|evening|night)s))"
# "This weekend retreat" may be any weekend.
_OUTING = r"(?:retreat|getaway|trip|course|workshop)\b"
# Every rule needs one of these, and most text has none.
_HINTS = [*(name[:3] for name in _MONTHS), "last", "next", "this", "tonight", "tomorrow", "ago", "back", "now"]
_HINT = re.compile(rf"(?:19|20)\d\d|day|\b(?:{'|'.join(_HINTS)})", re.IGNORECASE | re.ASCII)
_AHEAD = re.compile(
    r"(?i)\b(?:will|\w+['’]ll|going to|gonna|plan\w*|due|deadline|until|upcoming|coming|scheduled|starting|"
    r"hop(?:e|ing)|want|need|aim\w*|by|booked|let['’]s|(?:moved|pushed|postponed|rescheduled|extended)\b.{0,40} to)\b"
)
_AS_IF = re.compile(r"(?i)\b(?:(?:feel|felt|seem)\w* like (?:it was )?|like it was )(?:just |only )?$")
_BEHIND = re.compile(r"(?i)\b(?:\w{2,20}[^e\W]ed|was|were|had|did|went|got|met|took|saw|made|ran|came|began|since)\b")


@dataclass(frozen=True, slots=True)
class When:
    # Where the wording is in the text.
    start: int
    end: int
    # The days that it may mean.
    first: date
    last: date
    # For a reader: "2023-05-20", "week of 2023-05-15", "2023-06" or "about 2019".
    label: str
    # The wording means nothing without the day on which it was said, as "last Friday" does not.
    relative: bool

    @property
    def value(self) -> str:
        """YYYY-MM-DD, YYYY-MM or YYYY."""
        if self.first == self.last:
            return self.first.isoformat()
        middle = self.first + (self.last - self.first) / 2
        return middle.isoformat()[: 4 if (self.last - self.first).days > 100 else 7]


_Range = tuple[date, date, str]
_Resolver = Callable[[re.Match[str], date, int], _Range]


def find_dates(text: str, said_on: date | None) -> list[When]:
    """Each date in the order of the text. Without `said_on`, only those that name their year."""
    found: list[When] = []
    if not _HINT.search(text):
        return found
    taken: set[int] = set()
    for pattern, resolve, relative in _RULES:
        for match in pattern.finditer(text):
            if match.start() in taken or match.end() - 1 in taken or match.groupdict().get("month") == "may":
                continue
            if said_on is None and not match.groupdict().get("year"):
                continue
            taken.update(range(*match.span()))
            if match[0].lower() == "yesterday" and _AS_IF.search(text, max(0, match.start() - 30), match.start()):
                continue
            try:
                first, last, label = resolve(match, said_on or date.min, _tense(text, match))
            except (ValueError, OverflowError):
                continue
            found.append(When(match.start(), match.end(), first, last, label, relative))
    return sorted(found, key=lambda when: when.start)


def _tense(text: str, match: re.Match[str]) -> int:
    """1 where the sentence looks ahead, -1 where it looks back, and 0 where it does not show. The nearest cue wins."""
    if match[0].lower().startswith("since"):
        return -1
    before = re.split(r"[.!?] ", text[max(0, match.start() - 120) : match.start()])[-1]
    cues = [(cue.end(), way) for way, cues in ((1, _AHEAD), (-1, _BEHIND)) for cue in cues.finditer(before)]
    if cues:
        return max(cues)[1]
    after = re.split(r"[.!?] ", text[match.end() : match.end() + 60])[0]
    return 1 if _AHEAD.search(after) else -1 if _BEHIND.search(after) else 0


def _day(day: date) -> _Range:
    return day, day, day.isoformat()


def _month(year: int, month: int) -> _Range:
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]), f"{year}-{month:02}"


def _year(year: int) -> _Range:
    return date(year, 1, 1), date(year, 12, 31), str(year)


def _shifted(today: date, unit: str, count: int) -> _Range:
    if unit == "day":
        return _day(today + timedelta(count))
    if unit == "month":
        return _month(today.year, today.month + count)
    if unit == "year":
        return _year(today.year + count)
    monday = today + timedelta(7 * count - today.weekday())
    if unit == "weekend":
        return monday + timedelta(5), monday + timedelta(6), f"weekend of {monday + timedelta(5)}"
    return monday, monday + timedelta(6), f"week of {monday}"


def _number_of(name: str, names: list[str]) -> int:
    return [each[:3] for each in names].index(name[:3].casefold())


def _calendar(match: re.Match[str], today: date, tense: int) -> _Range:
    parts = match.groupdict()
    if not parts.get("month"):
        return _year(int(parts["year"]))
    month = int(parts["month"]) if parts["month"].isdigit() else _number_of(parts["month"], _MONTHS) + 1

    def in_year(year: int) -> _Range:
        return _day(date(year, month, int(parts["day"]))) if parts.get("day") else _month(year, month)

    if parts.get("year"):
        return in_year(int(parts["year"]))
    if step := (parts.get("step") or "").casefold():
        way = _STEPS[step]
        return in_year(today.year + (way if (month - today.month) * way <= 0 else 0))
    # The nearest such date. With a day, tense counts for less, since "I planned it for 3 May" looks both ways.
    aim = today + timedelta(tense * (90 if parts.get("day") else 165))
    return in_year(min(range(today.year - 1, today.year + 2), key=lambda year: abs(date(year, month, 15) - aim)))


def _named_day(match: re.Match[str], today: date, _: int) -> _Range:
    return _day(today + timedelta(_DAYS_AWAY[match[0].casefold()]))


def _weekday(match: re.Match[str], today: date, tense: int) -> _Range:
    way = _STEPS.get((match.groupdict().get("step") or "").casefold()) or tense or 1
    distance = (_number_of(match["weekday"], _WEEKDAYS) - today.weekday()) * way % 7
    stepped = bool(_STEPS.get((match.groupdict().get("step") or "").casefold()))
    return _day(today + timedelta(way * (distance or (7 if stepped else 0))))


def _period(match: re.Match[str], today: date, tense: int) -> _Range:
    step, unit = _STEPS[match["step"].casefold()], match["unit"].casefold()
    if unit == "weekend" and today.weekday() < 5:
        step = 0 if match["step"].casefold() == "this coming" else step or min(tense, 0)
    return _shifted(today, unit, step)


def _counted(way: int) -> _Resolver:
    def resolve(match: re.Match[str], today: date, _: int) -> _Range:
        word, unit = match["count"].casefold(), match["unit"].casefold()
        count = way * (_COUNTS.get(word) or int(word))
        slack = {"couple": 1, "few": 1, "several": 2}.get(word, 0)
        label = _shifted(today, unit, count)[2]
        first, last = _shifted(today, unit, count - slack)[0], _shifted(today, unit, count + slack)[1]
        return first, last, label if unit == "day" and not slack else f"about {label.replace('week', 'the week')}"

    return resolve


def _rule(pattern: str, resolve: _Resolver, *, relative: bool) -> tuple[re.Pattern[str], _Resolver, bool]:
    return re.compile(rf"(?<![\w/.-]){pattern}(?![\w/]|[.:-]\d)", re.IGNORECASE | re.ASCII), resolve, relative


# Where two overlap, the earlier wins.
_RULES = [
    _rule(rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _calendar, relative=False),
    _rule(rf"{_DAY} (?:of )?{_MONTH},? {_YEAR}", _calendar, relative=False),
    _rule(rf"{_MONTH} (?:the )?{_DAY}(?:[-–]\d\d?)?(?:,? {_YEAR})?", _calendar, relative=False),
    _rule(rf"{_DAY} (?:of )?{_MONTH}", _calendar, relative=False),
    _rule(rf"{_MONTH},? (?:of )?{_YEAR}", _calendar, relative=False),
    _rule(f"{_STEP} {_MONTH}", _calendar, relative=True),
    _rule(f"(?:{'|'.join(_DAYS_AWAY)})", _named_day, relative=True),
    _rule(rf"{_STEP} (?P<weekday>{'|'.join(_WEEKDAYS)}|{_SHORT_DAYS})(?!,? {_MONTH} \d)", _weekday, relative=True),
    _rule(rf"{_STEP} (?P<unit>weekend|week|month|year)(?! of| {_OUTING})", _period, relative=True),
    _rule(f"{_COUNT} (?:ago|back)", _counted(-1), relative=True),
    _rule(f"{_COUNT} from (?:now|today)(?! on)", _counted(1), relative=True),
    _rule(rf"(?:on|by|until) (?P<weekday>{'|'.join(_WEEKDAYS)}){_NOT_THAT_DAY}", _weekday, relative=True),
    _rule(f"(?:in|since|during|until|by|of|early|late|mid)[ -]{_MONTH}", _calendar, relative=False),
    _rule(f"(?:in|since|during|until|by|of|from) {_YEAR}", _calendar, relative=False),
]
