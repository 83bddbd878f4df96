from datetime import date

import pytest

from brain_pipeline.sessions.dates import find_dates

THURSDAY = date(2026, 1, 15)


@pytest.mark.parametrize(
    ("text", "label", "value"),
    [
        ("I ran last Friday.", "2026-01-09", "2026-01-09"),
        ("I ran last Thursday.", "2026-01-08", "2026-01-08"),
        ("We met on Monday.", "2026-01-12", "2026-01-12"),
        ("I'll call on Monday.", "2026-01-19", "2026-01-19"),
        ("It broke yesterday.", "2026-01-14", "2026-01-14"),
        ("We camped last weekend.", "weekend of 2026-01-10", "2026-01"),
        ("It starts next week.", "week of 2026-01-19", "2026-01"),
        ("I moved last month.", "2025-12", "2025-12"),
        ("I left three years ago.", "about 2023", "2023"),
        ("a few days ago", "about 2026-01-12", "2026-01"),
        ("We married in November.", "2025-11", "2025-11"),
        ("It is due on 3rd of March.", "2026-03-03", "2026-03-03"),
        ("on May 7, 2023", "2023-05-07", "2023-05-07"),
        ("What happened in July 2023?", "2023-07", "2023-07"),
        ("I've booked to go in September.", "2026-09", "2026-09"),
        ("I'll have had lessons on Monday evenings since March.", "2025-03", "2025-03"),
        ("back in 2018", "2018", "2018"),
        ("last August", "2025-08", "2025-08"),
    ],
)
def test_a_date_is_as_precise_as_its_wording(text, label, value):
    assert [(when.label, when.value) for when in find_dates(text, THURSDAY)] == [(label, value)]


@pytest.mark.parametrize(
    "text",
    [
        "These 2 may fail",
        "port 2024",
        "on February 31",
        "the last week of term",
        "v1.2024",
        "it feels like just yesterday",
        "this weekend retreat",
    ],
)
def test_what_only_looks_like_a_date_is_none(text):
    assert find_dates(text, THURSDAY) == []


def test_undated_text_resolves_only_dates_that_name_their_year():
    assert [when.label for when in find_dates("yesterday, on 4 May and on 2020-02-03", None)] == ["2020-02-03"]
