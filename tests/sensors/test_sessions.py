import os

import dagster as dg

from brain_pipeline.connectors.allowed import Entry, save_allowed
from brain_pipeline.definitions import defs
from brain_pipeline.dream import orient
from brain_pipeline.sessions.discovery import watch
from tests.support import claims, native_file, session, store


def write(daemon, path):
    """A file written now by the daemon's clock, which has to be set back for that: no file is written in the future."""
    native_file(path, session(path.stem, "Bees swarm in May."))
    os.utime(path, (daemon.time(), daemon.time()))


def test_a_dropped_file_gets_one_run_once_it_is_quiet(home, daemon, instance):
    daemon.ahead = -600
    write(daemon, home.inbox / "ann/zorblax.jsonl")
    (home.inbox / "bob").mkdir()
    (home.inbox / "not a name").mkdir()
    assert daemon.tick() == []
    assert instance.get_dynamic_partitions("users") == ["ann", "bob"]
    assert daemon.tick(after=5) == ["ann"]
    assert "zorblax" not in daemon.cursors["sessions_sensor"] + repr(daemon.requests)
    daemon.run()
    assert claims(home.user("ann")) == ["Bees swarm in May."]
    assert daemon.tick(after=3600) == []


def test_a_busy_session_waits_but_not_for_ever_and_holds_up_no_dropped_file(user, daemon, tmp_path):
    daemon.ahead = -3600
    watch(user, [tmp_path / "agent"])

    def busy_tick():
        write(daemon, tmp_path / "agent/live.jsonl")
        return daemon.tick(after=20)

    assert [busy_tick() for _ in range(31)] == [[]] * 30 + [["me"]]
    daemon.cursors.clear()
    assert busy_tick() == []
    write(daemon, user.inbox / "dropped.jsonl")
    assert busy_tick() == ["me"]


def test_no_second_run_is_asked_for_while_one_is_queued_and_a_lost_one_is_made_up_for(user, daemon, instance):
    store(user, session("s1", "Bees swarm."))
    assert daemon.tick(after=5) == ["me"]
    run = daemon.add_run("me", "STARTING")
    assert daemon.tick(after=3600) == []
    instance.delete_run(run)
    daemon.cursors.clear()
    assert daemon.tick() == ["me"]


def test_a_failing_user_is_tried_ever_later_and_blocks_nobody(home, user, daemon):
    store(user, session("s1", "Bees swarm."))
    (user.path / "format").write_text("99")
    store(home.user("zoe"), session("s1", "Bees sting."))
    assert daemon.tick(after=5) == ["me", "zoe"]
    assert [run.success for run in daemon.run()] == [False, True]
    asked = [second for second in range(0, 250, 10) if daemon.tick(after=10)]
    assert asked == [30, 100, 230]

    daemon.tick(after=10)
    (user.path / "format").write_text("1")
    assert daemon.tick(after=30) == ["me"]
    daemon.run()
    assert claims(user) == ["Bees swarm."]


def test_a_large_import_is_published_batch_by_batch_newest_first(user, daemon, monkeypatch):
    monkeypatch.setattr(orient, "FIRST_BATCH_CHARACTERS", 1)
    store(user, session("s1", "Bees sting."), session("s2", "Bees swarm.", day="2026-04-01"))
    published = []
    while daemon.tick(after=5):
        daemon.run()
        published.append(claims(user))
    assert published == [["Bees swarm."], ["Bees sting.", "Bees swarm."]]


def test_the_schedule_dreams_for_users_whose_connectors_have_changed(home, user, daemon, instance, tmp_path):
    def scheduled():
        options = {"repository_def": defs.get_repository_def(), "resources": defs.resources}
        with dg.build_schedule_context(instance, **options) as context:
            daemon.requests = defs.resolve_schedule_def("upkeep_schedule").evaluate_tick(context).run_requests
        return [request.partition_key for request in daemon.requests]

    calendar = tmp_path / "calendar.ics"
    calendar.write_text("BEGIN:VCALENDAR\nEND:VCALENDAR\n")
    save_allowed(user, [Entry("calendar", "calendar", str(calendar))])
    store(user, session("s1", "Bees swarm."))
    daemon.tick(after=5)
    daemon.run()
    assert scheduled() == []
    event = "BEGIN:VEVENT\nUID:1\nDTSTART:20260305T090000Z\nSUMMARY:Bees inspection\nEND:VEVENT"
    calendar.write_text(f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR\n")
    assert scheduled() == ["me"]
    daemon.run()
    assert any("Bees inspection" in claim for claim in claims(user))
    assert scheduled() == []
