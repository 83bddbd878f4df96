import pytest

from brain_pipeline import Brain
from brain_pipeline.assets import resource
from brain_pipeline.definitions import defs
from brain_pipeline.dream.behind import changes
from brain_pipeline.dream.reports import read_report
from brain_pipeline.jobs import open_instance
from tests.support import FirstWordEditor, claims, session, store


@pytest.fixture
def run(home, user):
    store(user, session("s1", "I work at Gauge Labs as a data engineer."))
    with open_instance(home) as instance:
        instance.add_dynamic_partitions("users", ["me"])
        yield lambda **config: defs.resolve_job_def("dream").execute_in_process(
            {"resources": {"brain": {"config": config}}}, instance, partition_key="me", raise_on_error=False
        )


def test_every_asset_shows_its_tokens_and_code_version(run):
    shown = [event.materialization for event in run().get_asset_materialization_events()]
    assert {each.asset_key.to_user_string() for each in shown} == resource.ASSETS
    assert all(each.metadata["tokens"].value == 0 and len(each.tags["dagster/code_version"]) == 10 for each in shown)


def test_redo_reads_every_session_once_more(user, run, monkeypatch):
    editor = FirstWordEditor()
    monkeypatch.setattr(resource, "choose_editor", lambda *_: editor)
    assert [run(**config).success for config in ({}, {"redo": True}, {})] == [True] * 3
    assert editor.read == ["s1", "s1"]
    assert len(claims(user)) == 1


def test_the_embedded_editor_can_be_chosen_over_a_configured_model(user, run, model_server):
    assert run(editor="embedded").success
    assert (model_server.seen, changes(user)) == ([], [])
    assert any("Gauge Labs" in claim for claim in claims(user))


def test_a_budget_stops_the_run_and_the_failure_reaches_the_warehouse(user, run, model_server):
    result = run(budget=10)
    assert model_server.seen == []
    assert "is 10, 0 tokens are spent" in read_report(user, "failure")[0]
    assert Brain().sql("SELECT dagster_run_id, status FROM runs") == [
        {"dagster_run_id": result.run_id, "status": "failed"}
    ]


def test_the_model_editor_needs_a_model(user, run):
    assert not run(editor="model").success
    assert "has no [model]" in read_report(user, "failure")[0]
