import re
import shutil

import dagster as dg
import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.assets import resource
from brain_pipeline.definitions import defs
from brain_pipeline.jobs import open_instance
from brain_pipeline.wiki.published import Published
from tests.support import FirstWordEditor, claims, dream, session, store, traces

STAGING = ["raw_sessions", "session_summaries", "extracted_facts", "wiki_pages"]


@pytest.fixture
def instance():
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("users", ["me"])
        yield instance


@pytest.fixture(autouse=True)
def editor(monkeypatch):
    editor = FirstWordEditor()
    monkeypatch.setattr(resource, "choose_editor", lambda *_, **__: editor)
    return editor


def materialize(instance, *names):
    selection = [dg.AssetKey(name) for name in names] or None
    job = defs.resolve_job_def("dream")
    return job.execute_in_process(
        instance=instance, partition_key="me", asset_selection=selection, raise_on_error=False
    )


def spoil(user, old, new):
    page = user.stages / "dream/knowledge/concepts/bees.md"
    assert old in page.read_text()
    page.write_text(page.read_text().replace(old, new))


def test_the_graph_has_its_documented_shape_and_one_partition_per_user():
    graph = defs.resolve_asset_graph()
    nodes = [
        node
        for node in graph.asset_nodes
        if node.key in defs.resolve_job_def("dream").asset_layer.executable_asset_keys
    ]
    assert {node.key.path[-1]: sorted(key.path[-1] for key in node.parent_keys) for node in nodes} == {
        "raw_sessions": [],
        "session_summaries": ["raw_sessions"],
        "extracted_facts": ["session_summaries"],
        "notes": ["extracted_facts"],
        "wiki_pages": ["extracted_facts"],
        "index_md": ["wiki_pages"],
        "published_brain": ["index_md"],
        "search_index": ["raw_sessions"],
        "lineage": ["published_brain"],
    }
    assert all(node.description and node.partitions_def.name == "users" for node in nodes)


@pytest.mark.parametrize(
    ("old", "new", "check"),
    [
        ("s2#t1", "s2#t7", "sources"),
        ('"Bees swarm in May."', '"Bees swarm in June."', "sources"),
        ("kind: concept", "kind: [concept", "frontmatter"),
    ],
    ids=["bad citation", "made-up quote", "broken frontmatter"],
)
def test_a_faulty_stage_fails_that_users_check_and_the_wiki_stays(user, instance, old, new, check):
    dream(user, session("s1", "Bees live on the roof."))
    before = Published(user).commit
    store(user, session("s2", "Bees swarm in May."))
    assert materialize(instance, *STAGING).success
    spoil(user, old, new)

    run = materialize(instance, "index_md", "published_brain", "search_index")
    assert [event.asset_key.path[-1] for event in run.get_asset_materialization_events()] == [
        "index_md",
        "search_index",
    ]
    key = dg.AssetCheckKey(dg.AssetKey("index_md"), check)
    [record] = instance.event_log_storage.get_asset_check_execution_history(key, limit=1)
    assert (record.status.value, record.partition) == ("FAILED", "me")
    assert Published(user).commit == before
    assert "swarm" not in (user.knowledge / "concepts/bees.md").read_text()
    assert re.match(r"concepts/bees\.md:\d+: ", Brain().status().problems[0])
    assert Brain().search("swarm").hits[0].session == "s2"


def test_materializing_the_publish_alone_does_not_get_past_the_checks(user, instance):
    store(user, session("s1", "Bees swarm in May."))
    materialize(instance, *STAGING)
    spoil(user, '"Bees swarm in May."', '"Bees swarm in June."')
    assert not materialize(instance, "published_brain").success
    assert Published(user).commit is None


def test_a_run_can_start_at_the_publish_with_no_stage(user, instance):
    store(user, session("s1", "Bees swarm in May."))
    assert materialize(instance, "published_brain").success
    assert claims(user) == ["Bees swarm in May."]


def test_dagsters_own_files_hold_no_text_even_when_an_error_quotes_it(home, user, editor, monkeypatch):
    store(user, session("zorblax-notes", "Zorblax swarms in May."))
    Brain().dream()

    def fail(update):
        raise ValueError(update.facts[0].text)

    monkeypatch.setattr(editor, "update", fail)
    store(user, session("s2", "Zorblax left."))
    with pytest.raises(BrainError, match="ValueError: Zorblax left"):
        Brain().dream()
    with open_instance(home) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["FAILURE", "SUCCESS"]
    assert Brain().status().last_run.status == "failed"
    shutil.rmtree(user.path)
    assert traces(home, "zorblax") == []
