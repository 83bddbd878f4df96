import json

import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.files import digest
from tests.evals.material import QUESTIONS, brain_eval, question, write_set
from tests.evals.test_run import agent_and_judge

TUNED, HELD_OUT = sorted(["ann", "bo"], key=digest)
NEEDS_TWO_HITS = question("both", "What is the rent for the flat?", "800, then 950", "rent#t1", "rise#t1")


def outcomes(trials):
    return [(trial.setting, trial.after, trial.outcome) for trial in trials]


def test_a_winner_is_kept_in_brain_toml_a_planted_regression_is_not_and_both_are_on_record(evaluation, home, tmp_path):
    folder = write_set(tmp_path / "tiny", users=("ann", "bo"), questions=[NEEDS_TWO_HITS])
    home.create()
    (home.path / "brain.toml").write_text("# Mine.\n[recall]\nhits = 1\n")
    kept = evaluation.tune(folder, changes={"recall.claim_weight": 1, "recall.hits": 5})
    assert outcomes(kept) == [("recall.claim_weight", 1, "no gain"), ("recall.hits", 5, "kept")]
    assert "worse" in brain_eval("tune", folder, "--try", "recall.hits=1").stdout
    assert (home.path / "brain.toml").read_text() == "# Mine.\n[recall]\nhits = 5\n"

    assert brain_eval("revert").exit_code == 0
    assert home.settings().recall.hits == 1
    assert brain_eval("revert").exit_code == 1
    record = Brain().sql("SELECT outcome, gain FROM eval_trials ORDER BY number")
    assert [tuple(row.values()) for row in record] == [
        ("no gain", 0),
        ("kept", 0.5),
        ("worse", -0.5),
        ("reverted", None),
    ]

    write_set(folder, users=(HELD_OUT,), questions=QUESTIONS[:1])
    assert outcomes(evaluation.tune(folder, changes={"recall.hits": 5})) == [
        ("recall.hits", 5, "not on held-out users")
    ]
    assert home.settings().recall.hits == 1


def test_a_model_proposes_guidance_from_the_tuned_users_misses_only(evaluation, model_server, home, tmp_path):
    folder = tmp_path / "tiny"
    for name in (TUNED, HELD_OUT):
        write_set(folder, users=(name,), questions=[QUESTIONS[1] | {"question": f"What rent does {name}-x pay?"}])

    def script(seen):
        if seen.head.startswith("You improve"):
            assert f"{HELD_OUT}-x" not in seen.text
            return {"guidance": "Take the latest."}
        if seen.head.startswith("You grade"):
            return agent_and_judge(seen)
        rent = "950" if seen.head.endswith("Take the latest.") else "800"
        return {"answer": rent, "citations": [{"uri": "brain://sessions/rent#t1", "quote": "Rent for the flat"}]}

    model_server.script = script
    *retrieval, guided = evaluation.tune(folder)
    assert len(retrieval) == 10
    assert outcomes([guided]) == [("guidance.ask", "Take the latest.", "kept")]
    assert guided.tokens == 120 * len(model_server.seen)
    assert Brain(home.evals / "tiny", TUNED).home.settings().guidance.ask == ""
    assert home.settings().guidance.ask == "Take the latest."

    [refilled] = json.loads(brain_eval("tune", folder, "--try", "guidance.dream=Be brief.", "--json").stdout)
    assert (refilled["outcome"], refilled["tokens"]) == ("no gain", 240)


@pytest.mark.parametrize(("setting", "cause"), [("recall.hits", "from 1 to 1000"), ("model.name", "cannot be tuned")])
def test_a_change_that_makes_no_sense_is_refused_before_any_work(evaluation, home, tmp_path, setting, cause):
    with pytest.raises(BrainError, match=cause):
        evaluation.tune(tmp_path, changes={setting: 0})
    assert not home.path.exists()
