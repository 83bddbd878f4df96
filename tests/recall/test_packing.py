from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_pipeline import Brain, BrainError
from brain_pipeline.recall.budget import tokens
from brain_pipeline.recall.packing import NOTHING, pack
from brain_pipeline.recall.search.results import CitingClaim, Hit, Neighbour, SearchResult
from brain_pipeline.settings import RecallSettings

ONE_SENTENCE = RecallSettings(passage_tokens=1)


def hit(text, **fields):
    plain = Hit("s", "t", "2026-03-01", "user", text, text, "brain://sessions/s#t", *[None] * 5, [], False, None)
    return replace(plain, **fields)


def packed(need, *hits, settings=ONE_SENTENCE):
    return pack(need, SearchResult([], list(hits), []), settings)


def test_the_sentence_that_meets_the_need_is_shown_and_else_the_one_that_a_page_kept():
    text = "Lovely warm weather here all week. Pottery class began today. The ferry leaves at nine."
    assert packed("ferry", hit(text)) == "- 2026-03-01, user: The ferry leaves at nine. brain://sessions/s#t"
    assert "Lovely" in packed("hobbies", hit(text))
    assert "Pottery" in packed("hobbies", hit(text, claims=[CitingClaim("p.md", "Pottery class began today.", False)]))


def test_a_short_answer_comes_with_its_question_and_small_talk_is_left_out():
    asked = Neighbour("t0", "assistant", None, "Good. Which ferry do you take?")
    lines = packed("ferry", hit("The early one.", before=asked), hit("Thanks!")).split("\n")
    assert lines == ['- 2026-03-01, user: (to "Which ferry do you take?") The early one. brain://sessions/s#t']


@pytest.mark.parametrize(("need", "shown"), [("Where do I live?", True), ("Ghent", True), ("quantum physics", False)])
def test_when_search_is_in_doubt_the_nearest_turns_come_under_its_note_unless_the_need_is_foreign(need, shown):
    text = pack(need, SearchResult([], [hit("We moved to Ghent.")], ["no good match"]), ONE_SENTENCE)
    assert ("Ghent" in text, "Note: no good match" in text) == (shown, shown)


def test_a_budget_smaller_than_the_first_hit_still_shows_its_start():
    long = hit("The ferry " + "wanders on " * 100, uri="brain://sessions/25f758aa-d019-4532-8dd0-c9fc0dde3146#t1")
    assert "The ferry" in packed("ferry", long, settings=RecallSettings(tokens=100))


@given(st.lists(st.text(max_size=400), max_size=12), st.integers(100, 600))
def test_no_text_breaks_the_budget_or_its_line(texts, budget):
    text = packed("a need", *map(hit, texts), settings=RecallSettings(tokens=budget))
    assert tokens(text) <= budget
    assert text == NOTHING or all(line.endswith("brain://sessions/s#t") for line in text.splitlines())


def test_a_budget_out_of_range_is_refused():
    with pytest.raises(BrainError, match="from 100"):
        Brain().recall("ferry", tokens=5)
