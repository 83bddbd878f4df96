import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain_pipeline.dream.embedded.units import stretches
from brain_pipeline.dream.embedded.windows import SIZE, windows
from brain_pipeline.models.embeddings import DEFAULT_MODEL, load_embedder
from brain_pipeline.sessions.model import Session, Turn

PIECES = [
    "I moved to Basel. ",
    "Why? ",
    "I keep " + "goats and " * 70 + "bees. ",
    "I have a cat, can you suggest a name? ",
    "[image: a photo of a red barn] ",
    "\u200b. ",
]


def embedder():
    return load_embedder(DEFAULT_MODEL, download=True) or pytest.skip("the embedding model is not to be had")


def talk(texts, speakers):
    turns = (Turn(f"t{n}", "user", text, speaker=speakers[n % len(speakers)]) for n, text in enumerate(texts))
    return Session("s1", tuple(turns))


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map("".join), min_size=1, max_size=6),
    st.sampled_from([[None], ["Ade", "Bo"], ["Ade", "Bo", "Cy"]]),
)
def test_every_unit_is_judged_once_and_in_order_in_windows_of_a_bounded_size(texts, speakers):
    for stretch in stretches(talk(texts, speakers)):
        cut = windows(stretch, embedder())
        assert [at for window in cut for at in window.spans] == list(range(len(stretch.units)))
        assert all(len(window.ids) == len(window.sides) <= SIZE for window in cut)


def test_an_answer_that_opens_a_window_is_read_after_its_question():
    question, answer = "How many hives do you have?", "Four of them by the river. " * 19
    [stretch] = stretches(talk(["I keep goats in Perth. " * 10 + question, answer], ["Ade", "Bo"]))
    second = windows(stretch, embedder())[1]
    before = second.ids[: min(span.start for span in second.spans.values())]
    assert set(embedder().token_ids(question)) <= set(before)
