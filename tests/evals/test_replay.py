import json

import dagster as dg

from brain_pipeline import Brain
from brain_pipeline.definitions import defs
from brain_pipeline.evals.replay import _cohort, replay
from tests.evals.material import QUESTIONS, SESSIONS, brain_eval, write_lines
from tests.support import dream, session, traces

THINGS = "kayak violin orchard telescope greenhouse bicycle aquarium harpsichord caravan loom".split()


def test_a_planted_regression_fails_the_check_until_it_is_mended_or_accepted(home, user):
    said = [f"Yesterday the {thing} was repaired beside the old workshop downtown." for thing in THINGS]
    dream(user, *(session(f"s{number}", text) for number, text in enumerate(said)))
    assert json.loads(brain_eval("replay", "--json").stdout)["users"] == 1
    assert {row["evidence_recall"] for row in Brain().sql("FROM eval_results")} == {1}

    (home.path / "brain.toml").write_text("[recall]\nhits = 1\n")
    failed = brain_eval("replay")
    assert failed.exit_code == 1
    assert "lower than at the last replay that passed" in failed.stderr
    assert replay(home, 1, print, accept=True).problems
    assert not replay(home, 1, print).problems


def test_a_replay_keeps_a_users_words_where_forget_reaches(home, user, tmp_path):
    dream(user, *SESSIONS)
    assert brain_eval("questions", write_lines(tmp_path / "own.jsonl", QUESTIONS)).exit_code == 0
    assert brain_eval("replay").exit_code == 0
    rows = Brain().sql("FROM eval_results WHERE question_id = 'dog'", user="me")
    assert sorted((row["arm"], row["evidence_recall"]) for row in rows) == [("no-wiki", 1), ("wiki", 1)]
    assert "no-wiki" in brain_eval("report", rows[0]["eval_set"]).stdout

    Brain().forget("greyhound", yes=True)
    assert traces(home, "greyhound") == []
    assert Brain().sql("FROM eval_results") == []


def test_one_users_fault_is_reported_to_them_and_the_cohort_changes_by_the_day(home):
    for name in ("ann", "bo", "cy"):
        dream(home.user(name), *SESSIONS[:1])
    assert len({_cohort(home, 1, f"day {day}")[0].name for day in range(12)}) == 3
    broken = home.user("bo")
    broken.traces.mkdir()
    (broken.traces / "questions.jsonl").write_text("zorb")
    done = replay(home, 3, print)
    assert (done.users, done.failed) == (2, ["bo"])
    assert "line 1" in (broken.reports / "replay.txt").read_text()


def test_the_schedule_is_off_by_default():
    assert defs.resolve_schedule_def("replay_schedule").default_status == dg.DefaultScheduleStatus.STOPPED
