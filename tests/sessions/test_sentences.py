import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain_pipeline.sessions.sentences import sentence_spans, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Okafor uses v2.3.1, e.g. on the Mac.", "It costs $4.50!", "does it?"],
        ["We met on Jan. 12 at 9 a.m. sharp.", "So did I.", "then we left"],
        ['She said "stop."', "Well... maybe not."],
        ["मैं दिल्ली में रहता हूँ।", "आप कहाँ हैं?"],
    ],
)
def test_text_splits_at_the_ends_of_sentences_only(expected):
    assert sentences(" ".join(expected)) == expected


def test_scripts_without_spaces_split():
    assert sentences("京都に住んでいます。猫が好きです！") == ["京都に住んでいます。", "猫が好きです！"]


def test_list_items_are_sentences_and_wrapped_lines_are_joined():
    wrapped = "The harbour office asked for all four of the old gauges to be taken\nout before winter."
    assert sentences(f"- one thing\n2. another\n{wrapped}") == ["one thing", "another", wrapped]


def test_fenced_code_can_be_left_out():
    text = "Look:\n```python\nx = 1\n```\nIt fails."
    assert sentences(text) == ["Look:", "x = 1", "It fails."]
    assert sentences(text, code=False) == ["Look:", "It fails."]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("ab A.!?。\n`-1"))
def test_spans_are_in_order_and_never_overlap(text):
    edges = [edge for span in sentence_spans(text) for edge in span]
    assert edges == sorted(edges)
