import pytest

from brain_pipeline.evals.credit import Shown
from brain_pipeline.evals.questions import Question

TURN = "Lovely weather here this week, warm and dry. We took the children camping by the lake."
ASKED = Question(id="q", question="What did the family do?", answer="Camping")


@pytest.mark.parametrize(
    ("context", "credited"),
    [
        ("We took the children camping by the lake. brain://sessions/s%201#t1", True),
        ("They took their children to camp at a lake (brain://sessions/s%201#t1)", True),
        ("See brain://sessions/s%201#t1", False),
        ("camping brain://sessions/s%201#t1", False),
        ("Lovely weather here this week, warm and dry. brain://sessions/s%201#t1", False),
        ("We took the children camping by the lake. brain://sessions/s%201#t11", False),
        ("We took the children camping by the lake.\nbrain://sessions/s%201#t1", False),
    ],
    ids=["quoted", "reworded", "bare citation", "one word", "wrong sentence", "another turn", "another line"],
)
def test_a_turn_counts_only_with_its_telling_words_beside_its_address(context, credited):
    assert Shown(context).holds(ASKED, ("s 1", "t1"), TURN) is credited


def test_neither_the_question_nor_an_address_can_supply_the_answer():
    asked = Question(id="q", question="Which lake?", answer="Lake Bled, in Slovenia")
    assert Shown("A lake in Slovenia. brain://sessions/bled#t1").share_of_answer(asked) == 0.5
