import pytest

from brain_pipeline.sessions.phrases import Phrases


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Ann", "planning with ANN’s team"),
        ("Ann", "ann_file.py"),
        ("box", "two boxes"),
        ("toe", "cold toes"),
        ("Dr Okafor", "Ask Dr. Okafor."),
        ("Dr. Okafor", "entities/dr-okafor.md"),
        ("Anne-Marie", "Anne\nMarie called"),
        ("£11,500", "It is £11,500."),
        ("500", "11,500 less 500, then"),
        ("C++", "in C++17"),
        ("林", "友達の林さん"),
    ],
)
def test_a_phrase_is_found_however_it_is_set(phrase, text):
    assert Phrases([phrase]).found_in(text)


@pytest.mark.parametrize(
    ("phrase", "text"), [("Ann", "planning"), ("jam", "James"), ("Jon", "Jones"), ("500", "£11,500"), ("3", "3.14")]
)
def test_part_of_a_word_or_number_is_found_only_on_request(phrase, text):
    assert not Phrases([phrase]).found_in(text)
    assert Phrases([phrase], partial=True).found_in(text)
