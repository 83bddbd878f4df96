import os
import re
import signal

import dagster as dg
import pytest

from brain_pipeline import Brain
from brain_pipeline.assets.resource import ASSETS
from brain_pipeline.dream.behind import changes
from brain_pipeline.dream.editors import choose_editor
from brain_pipeline.home import Home
from brain_pipeline.jobs import open_instance
from tests.support import claims, dream, session, store

pytestmark = pytest.mark.integration

NAMES = [f"user-{number:02}" for number in range(20)]


def history(name):
    firm = f"Gauge{name[-2:]} Labs"
    return [
        session("s1", f"I work at {firm} as a data engineer.", "I prefer PDF for all my figures."),
        session("s2", f"My manager at {firm} is Tobiah Renn.", day="2026-03-02"),
    ]


def test_a_backfill_of_twenty_users_outlives_a_killed_worker(home, tmp_path, monkeypatch, services, postgres, redis):
    monkeypatch.setenv("BRAIN_POSTGRES_URL", postgres)
    monkeypatch.setenv("BRAIN_BROKER_URL", redis)
    home.create()
    # The sensor is kept waiting, so that the backfill has to recover by itself.
    (home.path / "brain.toml").write_text("[pipeline]\ninbox_quiet_seconds = 3600\nlongest_wait_seconds = 3600")
    port = services.free_port()
    services.brain("ui", "--port", port)
    workers = {worker.pid: worker for worker in (services.brain("worker"), services.brain("worker"))}
    services.wait_for_port(port)

    for name in NAMES:
        store(home.user(name), *history(name))

    with open_instance(home) as instance:
        assert type(instance.run_storage).__name__ == "PostgresRunStorage"
        services.wait_for(lambda: sorted(instance.get_dynamic_partitions("users")) == NAMES, "users to be registered")
        # Holding this lock stops one run inside its first step, so the kill is sure to hit it.
        with home.user("user-10").lock():
            backfill = launch_backfill(services, port)
            services.wait_for(home.user("user-10").is_dreaming, "the run that is to be killed")
            [killed] = instance.get_runs(dg.RunsFilter(tags={"dagster/partition": "user-10"}))
            log = " ".join(entry.message for entry in instance.all_logs(killed.run_id))
            worker = workers[os.getpgid(int(re.search(r"Started process for run \(pid: (\d+)\)", log)[1]))]
            os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()

        services.wait_for(lambda: instance.get_backfill(backfill).status.value.startswith("COMPLETED"), "the backfill")
        assert instance.get_backfill(backfill).status.value == "COMPLETED_SUCCESS"
        runs = instance.get_runs(dg.RunsFilter(tags={"dagster/backfill": backfill}))
        assert [run.run_id for run in runs if not run.is_success] == [killed.run_id]
        assert sorted(run.tags["dagster/partition"] for run in runs if run.is_success) == NAMES

    for name in NAMES:
        undisturbed = Home.at(tmp_path / "undisturbed").user(name)
        dream(undisturbed, *history(name), editor=choose_editor(undisturbed))
        brain = Brain(user=name)
        assert claims(brain.user) == claims(undisturbed)
        assert any(f"Gauge{name[-2:]} Labs" in claim for claim in claims(brain.user))
        assert (brain.check(), changes(brain.user)) == ([], [])
        assert brain.search("Who is my manager?").hits[0].session == "s2"
    assert Brain().sql("SELECT count(DISTINCT user_id) AS users FROM lineage") == [{"users": 20}]
    failed = Brain().sql("SELECT user_id, dagster_run_id FROM runs WHERE status = 'failed'")
    assert failed == [{"user_id": "user-10", "dagster_run_id": killed.run_id}]


def launch_backfill(services, port):
    query = """mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) {
        ... on LaunchBackfillSuccess { backfillId } ... on Error { message } } }"""
    parameters = {
        "assetSelection": [{"path": [asset]} for asset in ASSETS],
        "partitionNames": NAMES,
        "runConfigData": {"resources": {"brain": {"config": {"editor": "embedded"}}}},
    }
    reply = services.graphql(port, query, p=parameters)
    assert "backfillId" in reply, reply
    return reply["backfillId"]
