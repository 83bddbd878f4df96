import pytest

from brain_pipeline.brain import Brain
from brain_pipeline.errors import BrainError
from tests import support
from tests.scripted import Fault, in_turn

FOUND = {"answer": "Twelve euros.", "citations": [{"uri": "brain://sessions/a#t1", "quote": "Is 12 euros"}]}


@pytest.fixture(autouse=True)
def memory(user):
    support.dream(user, support.session("a", "Fare is 12 euros.", ("tool", "the fare is free")))


def test_the_agent_starts_from_the_index_explores_and_cites(model_server):
    model_server.script = in_turn({"answer": "", "tools": [{"tool": "read", "input": "fare"}]}, FOUND)
    answer = Brain().ask("What is the fare?")
    assert str(answer) == 'Twelve euros.\n1. brain://sessions/a#t1 · 2026-03-01 · user · "is 12 euros"'
    assert "concepts/fare.md" in model_server.seen[0].text
    assert "brain://sessions/a#t1" in model_server.seen[1].text


@pytest.mark.parametrize(
    "citations",
    [
        [],
        [{"uri": "brain://sessions/a#t1", "quote": "the fare is free"}],
        [{"uri": "brain://sessions/a#t2", "quote": "the fare is free"}],
        [{"uri": "nowhere", "quote": "free"}],
    ],
)
def test_an_answer_without_real_evidence_gets_one_more_try_and_is_then_not_known(model_server, citations):
    unfounded = {"answer": "It is free.", "citations": citations}
    model_server.script = in_turn(unfounded)
    assert (str(Brain().ask("Fare?")), len(model_server.seen)) == ("Not known.", 2)
    model_server.script = in_turn(unfounded, FOUND)
    assert Brain().ask("Fare?").known


def test_asking_without_a_model_says_how_to_get_one():
    with pytest.raises(BrainError, match=r"\[model\].*brain.toml"):
        Brain().ask("Fare?")


def test_the_memory_agent_uses_the_model_and_falls_back_on_search_results(model_server):
    model_server.script = in_turn(FOUND, Fault(401))
    assert "sessions/transcripts/a.md" in Brain().recall("Fare?").paths
    assert "these are search results" in Brain().recall("Fare?").text
