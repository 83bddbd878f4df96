import random

import pytest

from brain_pipeline.dream.embedded.units import stretches
from training import corpus
from training.splices import spliced

TALK = """=== assistant
@user
#1 spending
D2 My grocery budget is $450 a month
q so can you help me plan?
x Thanks a lot for that.
@assistant
q How many people are you feeding?
@user
D1^ Three, and one is a teenager.
"""


def test_each_statement_gets_the_label_of_the_line_that_it_was_cut_from(tmp_path):
    (tmp_path / "talk.txt").write_text(TALK)
    [talk] = corpus.conversations(tmp_path / "talk.txt")
    [stretch] = stretches(talk.session)
    kept = {unit.text: (label.grade, label.footing) for unit in stretch.units if (label := talk.label(unit)).grade}
    assert kept == {"My grocery budget is $450 a month": (2, 0), "Three, and one is a teenager.": (1, 2)}


@pytest.mark.parametrize("line", ["Z2 An unknown kind.", "#1 no-such-theme"])
def test_a_mistyped_label_is_reported_with_its_line(tmp_path, line):
    (tmp_path / "talk.txt").write_text(f"=== assistant\n@user\n{line}\n")
    with pytest.raises(ValueError, match=r"talk\.txt:3"):
        corpus.conversations(tmp_path / "talk.txt")


@pytest.mark.parametrize(
    ("folder", "read"),
    [("conversations", corpus.conversations), ("sentences", corpus.sentences), ("changes", corpus.groups)],
)
def test_every_file_of_examples_can_be_read(folder, read):
    assert corpus.files(folder)
    assert all(read(path) for path in corpus.files(folder))


def test_pieces_of_different_conversations_are_never_on_one_matter(tmp_path):
    (tmp_path / "talks.txt").write_text(TALK * 3)
    random.seed(0)
    for talk in spliced(corpus.conversations(tmp_path / "talks.txt")):
        budgets = [label.matter for turn in talk.turns for text, label in turn if "budget" in text]
        assert len(set(budgets)) == len(budgets) == 3
