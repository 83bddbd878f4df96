import json

import pytest
from click.testing import CliRunner

from brain_pipeline import Brain
from brain_pipeline.cli import cli
from tests.scripted import Fault
from tests.support import dream, session

REDIS = "Redis was dropped from the importer because it lost jobs on restart."


@pytest.fixture
def brain(user):
    dream(user, session("queue", REDIS, ("assistant", "Understood."), day="2026-03-01"))
    dream(user, session("cache", "Redis still backs the page cache.", day="2026-04-01"))
    dream(user, session("pets", "Biscuit is my elderly greyhound.", day="2026-05-01"))
    return Brain()


def held(sandbox):
    return {
        str(path.relative_to(sandbox / "memory")): path.read_text() for path in sandbox.rglob("*") if path.is_file()
    }


def test_the_synthesis_is_dated_and_cited_and_its_files_arrive_with_it(brain, tmp_path):
    recalled = brain.recall("why was Redis dropped from the importer?", into=tmp_path / "box")
    assert recalled.text.startswith(f"- 2026-03-01, user: {REDIS} brain://sessions/queue#t1")
    files = held(tmp_path / "box")
    assert set(recalled.paths) <= files.keys()
    assert REDIS in files["knowledge/concepts/redis.md"]
    assert REDIS in files["sessions/transcripts/queue.md"]
    assert "page cache" in files["history/concepts/redis.diff"]


def test_a_need_that_nothing_meets_says_so_and_brings_no_session(brain):
    recalled = brain.recall("quantum chromodynamics homework")
    assert recalled.text == "Nothing in memory matches this well."
    assert recalled.paths == []


def test_another_writer_decides_the_text_and_the_sessions_that_come_along(brain):
    recalled = brain.recall("Redis", synthesise=lambda need, found: f"No {need} for dogs (brain://sessions/pets#t1).")
    assert recalled.text.startswith("No Redis for dogs")
    assert [path for path in recalled.paths if "transcripts" in path] == ["sessions/transcripts/pets.md"]


@pytest.mark.parametrize("refresh", [["workspace"], ["recall", "Redis", "--into"]])
def test_what_was_forgotten_leaves_the_sandbox_at_the_next_refresh(brain, tmp_path, refresh):
    sandbox = tmp_path / "box"
    brain.workspace(sandbox)
    assert "greyhound" in json.dumps(held(sandbox))
    brain.forget("greyhound", yes=True)
    assert CliRunner().invoke(cli, [*refresh, str(sandbox)], catch_exceptions=False).exit_code == 0
    after = json.dumps(held(sandbox)).lower()
    assert "greyhound" not in after
    assert "biscuit" not in after
    assert "knowledge/index.md" in after


def test_a_configured_model_writes_the_synthesis_unless_it_fails(brain, model_server):
    citation = {"uri": "brain://sessions/queue#t1", "quote": "it lost jobs on restart"}
    model_server.script = lambda _: {"answer": "It lost jobs.", "citations": [citation]}
    recalled = brain.recall("why was Redis dropped?")
    assert recalled.text.startswith("It lost jobs.")
    assert "sessions/transcripts/queue.md" in recalled.paths

    model_server.script = lambda _: Fault(401)
    fallback = brain.recall("why was Redis dropped?").text
    assert REDIS in fallback
    assert "401" in fallback
