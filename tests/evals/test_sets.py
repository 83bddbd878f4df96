import json
from collections import Counter

import pytest

from brain_pipeline import BrainError
from brain_pipeline.evals.personas import generate, write_set
from brain_pipeline.evals.sets import read_set

LOCOMO = {
    "sample_id": "conv-1",
    "conversation": {
        "speaker_a": "Ada",
        "session_1_date_time": "4:04 pm on 20 January, 2023",
        "session_1": [
            {"speaker": "Ada", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a kite"},
            {"speaker": "Bo", "dia_id": "D1:2", "text": "I made it in 2021."},
        ],
        "session_2_date_time": "9:00 am on 1 March, 2023",
    },
    "observation": {"session_1_observation": "goldword"},
    "qa": [
        {"question": "When?", "answer": 2021, "evidence": ["D1:01; D:1:2", "D9:9"], "category": 2},
        {"question": "Whose boat?", "adversarial_answer": "Bo's", "evidence": ["D1:2"], "category": 5},
    ],
}
LONG = {
    "question_id": "e47b",
    "question_type": "multi-session",
    "question": "How many kites?",
    "answer": 2,
    "question_date": "2023/05/30 (Tue) 23:40",
    "haystack_session_ids": ["answer_1", "filler", "filler"],
    "haystack_dates": ["2023/05/20 (Sat) 02:21"] * 3,
    "haystack_sessions": [
        [{"role": "assistant", "content": "Hello."}, {"role": "user", "content": "Two kites.", "has_answer": True}],
        [{"role": "user", "content": "One thing."}],
        [{"role": "user", "content": "Another."}],
    ],
    "answer_session_ids": ["answer_1"],
}


def published(tmp_path, *entries):
    (path := tmp_path / "set.json").write_text(json.dumps(entries, indent=1))
    return list(read_set(path))


def turns(account):
    sessions = map(json.loads, account.sessions.splitlines())
    return {(each["id"], turn["id"]): turn["text"] for each in sessions for turn in each["turns"]}


def test_locomo_is_read_as_published(tmp_path):
    [account] = published(tmp_path, LOCOMO)
    dated, unanswerable = account.questions
    assert json.loads(account.sessions)["started_at"] == "2023-01-20T16:04:00Z"
    assert [turns(account)[gold.place] for gold in dated.evidence] == ["Look! [image: a kite]", "I made it in 2021."]
    assert (dated.answer, dated.category) == ("2021", "temporal")
    assert (unanswerable.answer, unanswerable.evidence) == (None, ())
    assert b"goldword" not in account.sessions


def test_longmemeval_gives_no_hint_of_its_gold_and_keeps_sessions_that_share_an_id(tmp_path):
    account, other = published(tmp_path, LONG, LONG | {"question_id": "e47b_abs"})
    assert b"answer" not in account.sessions
    assert len(turns(account)) == 4
    assert [turns(account)[gold.place] for gold in account.questions[0].evidence] == ["Two kites."]
    assert account.questions[0].asked_at == "2023-05-30T23:40:00Z"
    assert other.questions[0].answer is None
    assert "abs" not in other.name


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([], "holds no set"),
        ([{"turns": []}], "neither"),
        ([LONG, LONG], "two users"),
        ([LONG | {"haystack_dates": []}], "differ in number"),
        ([LONG | {"question_date": "soon"}], "soon"),
        ([LOCOMO | {"qa": [{}]}], "qa.0.question: Field required"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, entries, cause):
    with pytest.raises(BrainError, match=cause):
        published(tmp_path, *entries)


def test_the_generated_set_is_seeded_and_every_answer_is_in_its_evidence(tmp_path):
    assert write_set(tmp_path / "set", generate(0)) == 640
    accounts = list(read_set(tmp_path / "set"))
    assert accounts == list(generate(0)) != list(generate(1))
    assert len(accounts) == 44
    categories = Counter(question.category for account in accounts for question in account.questions)
    assert len(categories) == 6
    assert min(categories.values()) > 80
    for account in accounts:
        for question in account.questions:
            said = [turns(account)[gold.place] for gold in question.evidence]
            if question.answer is None:
                assert said == []
            elif question.category == "temporal":
                assert any(word in said[0] for word in ("yesterday", "days ago", question.answer[:-5]))
            else:
                values = [*question.earlier, *question.answer.split(", ")]
                assert all(value in text for value, text in zip(values, said, strict=True))
