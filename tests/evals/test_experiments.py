import json
import random
from statistics import fmean

import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.agents.hooks import run_hook
from brain_pipeline.files import digest
from brain_pipeline.recall.experiments import Experiment, exposures
from brain_pipeline.warehouse import schema, sources
from brain_pipeline.warehouse.segments import Segments
from brain_pipeline.warehouse.views import tables_folder
from tests.evals.material import brain_eval


def prefill(session):
    output = run_hook("start", "me", json.dumps({"session_id": session, "cwd": "/"}).encode(), scoped=False)
    return json.loads(output)["hookSpecificOutput"]["additionalContext"]


def test_a_session_keeps_its_arm_and_feedback_gives_the_effect(user, evaluation):
    assert prefill("before")
    assert exposures(user) == []

    brain_eval("experiment", "start", "prefill-1", "--prefill")
    given = {f"s{number}": bool(prefill(f"s{number}")) for number in range(20)}
    assert given == {session: Brain().assign(session) == "on" for session in given}
    brain_eval("experiment", "stop")
    assert all(map(prefill, given))

    for number, (session, is_on) in enumerate(given.items()):
        Brain().feedback(session, is_on + number % 2 / 10)
    [effect] = evaluation.effects()
    assert effect["sessions_on"] + effect["sessions_off"] == 20
    assert abs(effect["effect"] - 1) < effect["margin"] < 0.1
    with pytest.raises(BrainError, match="took part in no experiment"):
        Brain().feedback("before", 1)


def test_without_prefill_both_arms_get_the_context(user):
    brain_eval("experiment", "start", "a-a")
    assert all(prefill(f"s{number}") for number in range(10))
    assert {row[2] for row in exposures(user)} == {"on", "off"}
    assert "stop it first" in brain_eval("experiment", "start", "another").stderr


def test_one_a_a_experiment_in_twenty_finds_an_effect(user):
    chance = random.Random(0)
    outcomes = {digest(str(number)): float(chance.random() < 0.6) for number in range(100)}
    experiments = [Experiment(f"a-a-{number}", prefill=False) for number in range(2000)]
    rows = [(each.name, unit, each.arm(unit), None, score) for each in experiments for unit, score in outcomes.items()]
    tables_folder(user).mkdir(parents=True)
    Segments(tables_folder(user), schema.EXPOSURES).update(sources.of_rows(rows))
    effects = Brain().sql("SELECT abs(effect) > margin AS found FROM experiment_effects")
    print(rate := fmean(row["found"] for row in effects))
    assert len(effects) == 2000
    assert 0.04 < rate < 0.06
