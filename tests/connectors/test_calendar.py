from datetime import date

import pytest

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.connectors.interface import Query
from brain_pipeline.errors import BrainError
from tests.connectors.sources import calendar, event, texts

YEAR = Query(date(2026, 1, 1), date(2026, 12, 31))


def test_a_series_keeps_its_local_time_and_honours_exceptions(user):
    zone = "TZID=America/New_York"
    calendar(
        user,
        event("swim", "Swim", f"DTSTART;{zone}:20260325T090000", f"RECURRENCE-ID;{zone}:20260324T070000"),
        event("swim", "Swim", f"DTSTART;{zone}:20260331T070000", "RECURRENCE-ID:20260331T110000Z", "STATUS:CANCELLED"),
        event(
            "swim",
            "Swim",
            f"DTSTART;{zone}:20260303T070000",
            "DURATION:PT45M",
            "RRULE:FREQ=WEEKLY;COUNT=5",
            f"EXDATE;{zone}:20260310T070000",
        ),
    )
    assert texts(user) == [
        "Swim, 2026-03-03 07:00 to 07:45 America/New_York, repeats every week, 5 times in all",
        "Swim, 2026-03-17 07:00 to 07:45 America/New_York, repeats every week, 5 times in all",
        "Swim, 2026-03-25 09:00 America/New_York",
    ]


def test_whole_days_floating_times_and_the_higher_sequence_are_read(user):
    calendar(
        user,
        event("a", "Fair", "DTSTART;VALUE=DATE:20260605", "DTEND;VALUE=DATE:20260608"),
        event("b", "Tea", "DTSTART:20260610T160000"),
        event("c", "Call", "20260612T100000", "SEQUENCE:2"),
        event("c", "Call", "20260611T100000", "SEQUENCE:1"),
    )
    assert texts(user) == ["Fair, 2026-06-05 to 2026-06-07", "Tea, 2026-06-10 16:00", "Call, 2026-06-12 10:00 UTC"]


def test_a_zone_that_the_file_defines_is_shown_by_its_offset(user):
    zone = ["BEGIN:VTIMEZONE", "TZID:Office time", "BEGIN:STANDARD", "DTSTART:16010101T000000"]
    zone += ["TZOFFSETFROM:+0530", "TZOFFSETTO:+0530", "END:STANDARD", "END:VTIMEZONE"]
    calendar(user, zone, event("a", "Review", "DTSTART;TZID=Office time:20260610T140000"))
    assert texts(user) == ["Review, 2026-06-10 14:00 UTC+0530"]


def test_folds_escapes_and_people_are_read_and_alarms_are_not(user):
    alarm = ["BEGIN:VALARM", "TRIGGER:-PT5M", "DESCRIPTION:Ring", "END:VALARM"]
    people = ['ORGANIZER;CN="Renn: Ops":mailto:r@example.org', "ATTENDEE;PARTSTAT=DECLINED:mailto:i@example.org"]
    path = calendar(
        user, event("a", "Smörgås", "20260610T120000", r"DESCRIPTION:Bread\, fish\nand dill", *people, *alarm)
    )
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\xc3\xb6", b"\xc3\r\n \xb6"))
    assert texts(user) == [
        "Smörgås, 2026-06-10 12:00 UTC\nOrganiser: Renn: Ops\nInvited: i@example.org (declined)\n"
        "Description: Bread, fish\nand dill"
    ]


@pytest.mark.parametrize("fault", ["RRULE:FREQ=SECONDLY", "RRULE:FREQ=WEEKLY;BYDAY=XX", "DTEND:tomorrow"])
def test_one_bad_event_is_reported_and_costs_no_other(user, fault):
    calendar(user, event("a", "Bad", "20260610T120000", fault), event("b", "Good", "20260611T120000"))
    reading = Connectors(user).read("calendar", YEAR)
    assert [record.text for record in reading.records] == ["Good, 2026-06-11 12:00 UTC"]
    assert "Bad was left out" in reading.unread["a"]


@pytest.mark.parametrize("content", [b"", b"Dear diary", b"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:a\r\nEND:VEVENT\r\n"])
def test_an_empty_or_cut_file_is_an_error_and_not_an_empty_calendar(user, content):
    calendar(user).write_bytes(content)
    with pytest.raises(BrainError, match=r"calendar\.ics"):
        texts(user)


@pytest.mark.parametrize(
    "days", [{"since": "June"}, {"until": "9999-12-31"}, {"since": "2026-02-01", "until": "2026-01-01"}]
)
def test_days_that_make_no_range_are_refused(user, days):
    calendar(user)
    with pytest.raises(BrainError, match=r"not a day|ends before"):
        Connectors(user).query("calendar", **days)
