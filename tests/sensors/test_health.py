import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.assets.freshness import up_to_date
from brain_pipeline.assets.resource import BrainResource
from brain_pipeline.sensors.health import _post
from brain_pipeline.sensors.pruning import prune_runs
from brain_pipeline.wiki.source import Source
from tests.support import session, store


@pytest.fixture
def webhook(home):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status = [], 200
        home.create()
        url = f"http://127.0.0.1:{server.server_port}/secret-path"
        (home.path / "brain.toml").write_text(f'pipeline.failure_webhook = "{url}"')
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_freshness_check_shows_who_stays_behind_and_who_has_caught_up(home, user, daemon, instance):
    def results():
        records = instance.event_log_storage.get_asset_check_execution_history(up_to_date.check_key, limit=9)
        return [(r.partition, r.status.value, r.evaluation.metadata["behind"].value) for r in reversed(records)]

    store(user, session("s1", "Bees swarm."))
    Brain().dream()
    home.user("idle").create()
    store(user, session("s2", "Bees sting."))
    for seconds in (0, 800):
        daemon.tick("freshness_sensor", after=seconds)
    assert results() == [("me", "SUCCEEDED", "")]
    for seconds in (200, 200):
        daemon.tick("freshness_sensor", after=seconds)
    assert results()[1:] == [("me", "FAILED", "sessions")]
    Brain().dream()
    assert results()[2:] == [("me", "SUCCEEDED", "")]
    store(user, session("s3", "Bees sleep."))
    for seconds in (0, 1000):
        daemon.tick("freshness_sensor", after=seconds)
    assert results()[3:] == [("me", "FAILED", "sessions")]


def test_a_run_whose_process_died_is_failed_and_no_other(home, user, daemon, instance):
    dead, alive = daemon.add_run("me", "STARTED"), daemon.add_run("busy", "STARTED")
    foreign = daemon.add_run("me", "STARTED", job="another_job")
    elsewhere = daemon.add_run("me", "STARTED", run_config={"resources": {"brain": {"config": {"home": "/other"}}}})
    with home.user("busy").lock("dream"):
        daemon.tick("lost_runs_sensor")
        assert not instance.get_run_by_id(dead).is_finished
        daemon.tick("lost_runs_sensor", after=30)
    assert [instance.get_run_by_id(run).is_failure for run in (dead, alive, foreign, elsewhere)] == [True] + [False] * 3
    assert Brain().sql("SELECT dagster_run_id, status FROM runs") == [{"dagster_run_id": dead, "status": "failed"}]


def test_a_rejected_dream_reaches_the_webhook_and_the_warehouse_as_ids_and_counts(
    user, daemon, instance, editor, monkeypatch, webhook
):
    def invent(update):
        source = Source.of_turn("s1", "t1", "2026-03-01", "user", "Zorblax never said this.")
        update.draft.create("Zorblax", "concept", "Zorblax").add("Zorblax never said this.", [source], "Facts")

    daemon.tick("failure_webhook")
    monkeypatch.setattr(editor, "update", invent)
    store(user, session("s1", "Zorblax swarms."))
    with pytest.raises(BrainError, match="nothing was published"):
        Brain().dream()
    daemon.tick("failure_webhook")
    daemon.tick("failure_webhook")
    [post], [run] = webhook.posts, instance.get_runs()
    assert (post["user"], post["run"], post["problems"]["sources"]) == ("me", run.run_id, 1)
    assert "zorblax" not in json.dumps(post).lower()
    assert Brain().sql("SELECT status FROM runs") == [{"status": "rejected"}]


def test_a_webhook_that_refuses_is_reported_without_its_url(webhook):
    webhook.status = 500
    assert _post(f"http://127.0.0.1:{webhook.server_port}/secret-path", "{}") == "the server answered 500"


def test_old_runs_are_pruned_except_each_users_last_success(home, daemon, instance):
    (home.path / "brain.toml").write_text("pipeline.keep_runs_days = 0")
    daemon.add_run("ann", "SUCCESS")
    daemon.add_run("ann", "FAILURE")
    kept = [daemon.add_run(*run) for run in [("ann", "SUCCESS"), ("bob", "SUCCESS"), ("bob", "STARTED")]]
    kept.append(daemon.add_run("ann", "FAILURE", job="another_job"))
    time.sleep(1.1)  # SQLite keeps these times to the second.
    result = prune_runs.execute_in_process(instance=instance, resources={"brain": BrainResource()})
    assert {run.run_id for run in instance.get_runs()} == {*kept, result.run_id}
