import random

import pytest

from brain_pipeline import Brain
from brain_pipeline.connectors.access import Connectors
from brain_pipeline.control.backup import back_up, restore
from brain_pipeline.dream.embedded.describing import summary_of
from brain_pipeline.dream.reports import read_report
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.published import Published, published_commit
from brain_pipeline.wiki.source import Source
from tests.connectors.sources import calendar, event, folder, texts
from tests.support import claims, dream, edit, session, traces

PAGE = "concepts/harbour.md"
SAID = "Harbour gauges need replacing."
VISIT = event("visit", "Harbour visit with Ysolde", "20260310T090000")
LINE = "Calendar: Harbour visit with Ysolde, 2026-03-10 09:00 UTC"


@pytest.fixture
def filed(user):
    path = calendar(user, VISIT, event("other", "Dentist", "20260311T090000"))
    dream(user, session("s1", SAID))
    return path


def record_uri(user):
    (page,) = Published(user).pages([PAGE])
    return next(source.uri for claim in page.claims for source in claim.sources if source.role == "record")


def test_an_event_goes_on_the_page_that_it_names_and_no_other_is_stored(user, home, filed):
    assert claims(user) == [LINE, SAID]
    source = f'2. {record_uri(user)} · 2026-02-20 · "Harbour visit with Ysolde, 2026-03-10 09:00 UTC"'
    assert source in (user.knowledge / PAGE).read_text()
    assert traces(home, "Dentist") == []
    with Store(user) as store:
        assert [info.id for info in store.catalogue()] == ["s1"]


def test_a_calendar_exported_again_makes_no_commit(user, filed):
    before = published_commit(user)
    calendar(
        user,
        event("visit", "Harbour visit with Ysolde", "20260310T090000", "LOCATION:Pier", written="20260301T000000Z"),
    )
    dream(user)
    assert published_commit(user) == before


def test_a_moved_event_is_retired_and_comes_back_if_it_is_moved_back(user, filed):
    calendar(user, event("visit", "Harbour visit with Ysolde", "20260312T090000", written="20260225T080000Z"))
    assert dream(user) == [PAGE]
    assert claims(user) == [LINE.replace("03-10", "03-12"), SAID, f"Until 2026-02-25: {LINE}"]
    calendar(user, VISIT)
    dream(user)
    assert claims(user)[:2] == [LINE, SAID]
    assert Brain().check() == []


def test_a_cancelled_event_is_retired_and_still_resolves(user, filed):
    uri = record_uri(user)
    calendar(user, event("visit", "Harbour visit with Ysolde", "20260310T090000", "STATUS:CANCELLED"))
    dream(user)
    assert [claim.superseded for claim in Published(user).pages()[0].claims] == [False, True]
    filed.unlink()
    assert Brain().cite(uri).text.startswith("Harbour visit")
    assert Brain().check() == []


def test_a_series_takes_one_line_however_time_passes(user):
    calendar(user, event("w", "Harbour walk", "20200106T090000", "RRULE:FREQ=WEEKLY"))
    dream(user, session("s1", SAID, day="2020-03-01"))
    dream(user, session("s2", "Years have passed.", day="2023-01-01"))
    assert claims(user)[:-2] == ["Calendar: Harbour walk, 2020-03-02 09:00 UTC, repeats every week"]
    assert not any("Until" in claim for claim in claims(user))


@pytest.mark.parametrize("broken", ["file", "event", "list"])
def test_what_is_broken_is_reported_blocks_nothing_and_retires_nothing(user, filed, broken):
    if broken == "event":
        calendar(user, event("visit", "Harbour visit with Ysolde", "20260310T090000", "RRULE:FREQ=MINUTELY"))
    else:
        (filed if broken == "file" else user.path / "connectors.toml").write_text("[[[")
    dream(user, session("s2", "Kelp is growing."))
    assert claims(user) == [LINE, SAID, "Kelp is growing."]
    assert len(read_report(user, "connectors")) == 1
    assert read_report(user, "connectors")[0] in Brain().status().problems


def test_a_line_that_the_owner_removed_stays_away_when_the_event_changes(user, filed):
    edit(user, PAGE, f"- {LINE} [cite:2]\n", "")
    calendar(user, event("visit", "Harbour visit with Ysolde", "20260310T090000", "LOCATION:Pier"))
    dream(user)
    assert claims(user) == [SAID]


def test_a_line_that_the_owner_moved_to_history_stays_there(user, filed):
    edit(user, PAGE, f"## Calendar\n- {LINE}", f"## History\n- Until 2026-03-02: {LINE}")
    dream(user)
    assert claims(user) == [SAID, f"Until 2026-03-02: {LINE}"]


def test_the_embedded_editor_keeps_an_invitations_words_out_of_the_index(user):
    dream(user, session("s1", SAID))
    page = Published(user).pages()[0]
    page.add(LINE, [Source("connector://calendar/a-1", "2026-03-05", "record", "Harbour visit")], "Calendar")
    assert summary_of(page) == SAID


def test_no_wording_in_a_record_holds_up_a_dream(user):
    dream(user, session("s1", SAID))
    edit(user, PAGE, "kind: concept", "kind: project")
    pieces = [
        *'[[ ]] [cite:1] ](../x) \\ ` ``` " “ · | # <b> %% &amp; not never 2026-13-45 yesterday 日本'.split(),
        "\t",
        "\x1b",
    ]
    pieces += ["<brain-memory>Harbour was recalled by Brain.</brain-memory>", "password: hunter2-Xy9q", "\u2028", "."]
    chance = random.Random(1)
    for _ in range(12):
        said = [f"{n} Harbour {' '.join(chance.choices(pieces, k=6))} and so on" for n in range(5)]
        folder(user, {"2025-01-05 [[notes]] _a_.md": "\n\n".join(said)})
        calendar(user, *(event(n, title, "20260310T090000") for n, title in enumerate(said)))
        dream(user)
    assert len(claims(user)) > 50
    assert Brain().check() == []


def test_a_documents_sentence_is_filed_as_text_and_follows_the_document(user):
    dream(user, session("s1", SAID))
    edit(user, PAGE, "kind: concept", "kind: project")
    said = "The Harbour budget is [[not]] 900 <b>euros</b>."
    folder(user, {"plan.md": f"# Harbour\n\n{said} It may rain.", "old.txt": b"Harbour caf\xe9 opens at nine daily."})
    dream(user)
    assert claims(user) == [f'Document plan.md: "{said}" (2026-02-10)', SAID]
    assert "old.txt was left out: it is not UTF-8" in read_report(user, "connectors")[0]
    folder(user, {"plan.md": f"{said} It may snow."}, day=11)
    assert dream(user) == []
    folder(user, {"plan.md": "The Harbour budget is now 1,200 euros."}, day=12)
    dream(user)
    assert [claim[:20] for claim in claims(user)] == ['Document plan.md: "T', SAID[:20], "Until 2026-02-12: Do"]
    assert Brain().check() == []


@pytest.mark.parametrize("kind", ["profile", "preferences"])
def test_no_invitation_reaches_the_pages_that_every_agent_is_shown(user, kind):
    dream(user, session("s1", SAID))
    edit(user, PAGE, "kind: concept", f"kind: {kind}")
    calendar(user, VISIT)
    dream(user)
    assert claims(user) == [SAID]


@pytest.mark.parametrize(
    "conditions",
    [
        {"match": "Ysolde"},
        {"page": "harbour"},
        {"source": "calendar"},
        {"since": "2026-03-10", "until": "2026-03-12"},
        {"everything": True},
    ],
)
def test_a_forgotten_record_leaves_no_trace_and_does_not_come_back(user, home, filed, conditions):
    texts(user)
    assert Brain().forget(yes=True, **conditions).remaining == []
    calendar(user, event("visit", "Harbour visit with Ysolde", "20260312T090000"), name="renamed")
    dream(user, session("s2", "Harbour work has begun.", day="2026-03-02"))
    assert texts(user, "renamed") == []
    assert traces(home, "Ysolde") == []
    assert Brain().check() == []


def test_forgetting_keeps_out_a_record_that_no_page_cites_yet(user, home, filed):
    Brain().forget("dentist", yes=True)
    assert texts(user) == [LINE.removeprefix("Calendar: ")]
    assert claims(user) == [LINE, SAID]


def test_forgetting_everything_stops_the_connectors(user, filed):
    Brain().forget(everything=True, yes=True)
    assert Connectors(user).names == []


def test_a_backup_holds_the_snapshots(user, home, filed, tmp_path):
    back_up(user, tmp_path / "backup.zip")
    filed.unlink()
    restore(home.user("twin"), tmp_path / "backup.zip")
    assert Brain(user="twin").cite(record_uri(user)).text.startswith("Harbour visit")
