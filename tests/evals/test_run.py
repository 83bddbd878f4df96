import json

import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.evals import run
from brain_pipeline.evals.arms import ARMS
from brain_pipeline.jobs import open_instance
from brain_pipeline.recall.budget import tokens
from tests.evals.material import QUESTIONS, SESSIONS, brain_eval, question, write_lines, write_set
from tests.scripted import Fault
from tests.support import claims, dream, session, traces


def test_a_set_is_scored_in_every_arm_and_leaves_a_real_namesake_alone(home, user, tmp_path):
    dream(user, session("own", "Bees swarm in May."))
    done = brain_eval("run", write_set(tmp_path / "tiny"), "--json")
    assert json.loads(done.stdout)[0]["questions"] == 3

    rows = Brain().sql("FROM eval_results")
    assert sorted((row["arm"], row["question_id"]) for row in rows) == sorted(
        (arm, each["id"]) for arm in ARMS for each in QUESTIONS
    )
    assert {row["user_id"] for row in rows} == {"tiny/me"}
    assert {row["evidence_recall"] for row in rows if row["question_id"] == "dog"} == {1}
    assert Brain().sql("FROM eval_results", user="me") == []
    assert claims(user) == ["Bees swarm in May."]
    assert home.everyone() == ["me"]
    assert all(path.startswith("evals/tiny/") for path in traces(home, "greyhound"))
    # The gold is in the set's copy and in the results, and nowhere that search or an agent reads.
    assert all(
        any(part in path for part in ("/set/", "/derived/evals/", "/eval_")) for path in traces(home, "goldword")
    )
    with open_instance(home) as instance:
        assert instance.get_dynamic_partitions("users") == []
        assert [each.job_name for each in instance.get_runs()] == ["evaluate"]

    account = Brain(home.evals / "tiny")
    for row in Brain().sql("FROM eval_contexts WHERE arm = 'wiki' AND question_id = 'rent'"):
        assert row["context"] == account.recall(QUESTIONS[1]["question"], tokens=row["budget"]).text
        assert tokens(row["context"]) <= row["budget"]

    assert brain_eval("drop", "tiny").exit_code == 0
    assert traces(home, "greyhound") == []
    assert Brain().sql("FROM eval_results") == []


def test_a_second_run_repeats_nothing_but_follows_a_changed_set(evaluation, tmp_path, monkeypatch):
    folder = write_set(tmp_path / "tiny", users=("ann", "bo"))
    first = evaluation.run(folder)
    with monkeypatch.context() as patch:
        patch.setattr(run, "searched", None)
        patch.setattr("brain_pipeline.assets.evaluation._dream", lambda *_: 1 / 0)
        assert evaluation.run(folder) == first

    write_set(folder, users=("ann",), sessions=SESSIONS[1:])
    assert evaluation.run(folder, users=1).users == 1
    [row] = Brain().sql("FROM eval_evidence WHERE arm = 'wiki' AND budget = 500 AND question_id = 'dog'")
    assert row["lost_at"] == "not stored"


def test_each_miss_is_traced_to_the_stage_that_lost_it(evaluation, tmp_path, monkeypatch):
    from tests.support import FirstWordEditor

    filing = FirstWordEditor.update

    def without_rent(editor, update):
        update.facts[:] = [fact for fact in update.facts if fact.session != "rent"]
        filing(editor, update)

    monkeypatch.setattr(FirstWordEditor, "update", without_rent)
    lost = question("lost", "quantum chromodynamics homework", "x", "gone#t1", "pets#t2", "rent#t1", "rise#t1")
    evaluation.run(write_set(tmp_path / "tiny", questions=[lost]))

    def stages(arm):
        rows = Brain().sql(f"FROM eval_evidence WHERE budget = 500 AND arm = '{arm}' ORDER BY session_id")
        return [row["lost_at"] for row in rows]

    assert stages("wiki") == ["not stored", "not extracted", "not on a page", "not retrieved"]
    assert stages("no-wiki") == ["not stored", *["not retrieved"] * 3]


def agent_and_judge(seen):
    """Right about the dog. It gives the old rent unless it has a wiki."""
    if seen.head.startswith("You grade"):
        cases = list(map(json.loads, seen.text.splitlines()))
        assert "wiki" not in seen.text
        return {
            "grades": [{"case": c["case"], "verdict": "outdated" if c["answer"] == "800" else "correct"} for c in cases]
        }
    asked = seen.messages[0].rpartition("\n")[2]
    if "blood" in asked:
        return {"answer": ""}
    if "greyhound" in asked:
        return {"answer": "Biscuit", "citations": [{"uri": "brain://sessions/pets#t1", "quote": "Biscuit is my"}]}
    if len(seen.messages) == 1:
        return {"answer": "", "tools": [{"tool": "grep", "input": "rent"}]}
    rent = "800" if "The wiki is empty" in seen.messages[0] else "950"
    return {"answer": rent, "citations": [{"uri": "brain://sessions/rent#t1", "quote": "Rent for the flat"}]}


def test_a_model_answers_in_each_arm_and_a_stopped_run_pays_for_nothing_twice(evaluation, model_server, home, tmp_path):
    folder = write_set(tmp_path / "tiny")
    model_server.configure(home, concurrency=1)
    model_server.script = lambda seen: Fault(401) if seen.head.startswith("You grade") else agent_and_judge(seen)
    with pytest.raises(BrainError, match="401"):
        evaluation.run(folder)
    assert not any("goldword" in "".join(seen.messages) for seen in model_server.seen if seen.purpose == "ask")
    greps = [seen.text for seen in model_server.seen if len(seen.messages) > 1]
    assert ["950" in text for text in greps] == [True, True, False, False]

    model_server.script, model_server.seen = agent_and_judge, []
    report = evaluation.run(folder, prices=(1000, 5000))
    assert len(model_server.seen) == 1
    assert report.lift("all", "correctness", None)["lift"] == pytest.approx(1 / 3)
    assert [report.score("all", "currency", None, arm)["mean"] for arm in ARMS] == [1, 0, 0, 0]
    assert report.score("all", "abstention", None, "wiki")["mean"] == 1
    [row] = Brain().sql("FROM eval_results WHERE arm = 'no-wiki' AND question_id = 'rent'")
    assert (row["tokens"], row["cost"], row["touched_evidence"]) == (240, pytest.approx(0.4), 1)
    misread = Brain().sql("SELECT arm FROM eval_evidence WHERE lost_at = 'misread' ORDER BY arm")
    assert [row["arm"] for row in misread] == ["full", "keyword", "no-wiki"]

    with pytest.raises(BrainError, match="another editor"):
        evaluation.run(folder, use_model=False)


def test_an_outside_agent_can_be_the_reader_without_seeing_arm_or_gold(evaluation, tmp_path):
    evaluation.run(write_set(tmp_path / "tiny"))
    exported = brain_eval("export", "tiny", "--tokens", 500).stdout
    tasks = list(map(json.loads, exported.splitlines()))
    assert len(tasks) == 9
    assert not any(word in exported for word in ("goldword", "wiki", "abstention"))

    answers = [
        {"id": task["id"], "answer": None} | ({"answer": "Biscuit"} if "greyhound" in task["question"] else {})
        for task in tasks
    ]
    ungraded = evaluation.take_answers("tiny", write_lines(tmp_path / "answers.jsonl", answers))
    assert ungraded.score("all", "correctness", None, "wiki") is None

    graded = [answer | ({"verdict": "correct"} if answer["answer"] else {}) for answer in answers]
    refused = brain_eval("import", "tiny", write_lines(tmp_path / "bad.jsonl", [*graded, {"id": "x", "answer": ""}]))
    assert "no task 'x'" in refused.stderr
    report = evaluation.take_answers("tiny", write_lines(tmp_path / "answers.jsonl", graded))
    assert report.score("all", "correctness", None, "wiki")["mean"] == pytest.approx(2 / 3)

    (evaluation.home.path / "brain.toml").write_text("[recall]\nhits = 1\n")
    evaluation.run(tmp_path / "tiny")
    assert Brain().sql("FROM eval_results WHERE question_id = 'rent' AND reader NOT NULL") == []


def test_a_faulty_set_is_refused_in_one_line_that_stays_out_of_the_event_log(home, tmp_path):
    folder = write_set(
        tmp_path / "tiny", questions=[*QUESTIONS, question("zorb", "A?", "a"), question("zorb", "B?", "b")]
    )
    failed = brain_eval("run", folder)
    assert failed.exit_code == 1
    assert failed.stderr.endswith("questions.jsonl: two questions have the id 'zorb'\n")
    assert traces(home, "zorb") == []
