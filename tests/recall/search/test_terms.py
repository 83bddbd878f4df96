import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_pipeline.recall.search.terms import identifiers, keywords, terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("painted", "I love painting"),
        ("cafe", "Le Café"),
        ("STRASSE", "Straße"),
        ("pool size", "set maxPoolSize"),
        ("max_size", "db.pool.max_size=4"),
        ("main.py", "see src/app/main.py:12"),
        ("京都", "来週は京都に行きます"),
        ("猫", "我的猫叫小白"),
        ("서울", "서울에서 만나요"),
        ("PDF", "図はＰＤＦでお願いします"),
        ("किताब", "यह किताब अच्छी है"),
    ],
)
def test_a_word_is_found_in_its_other_forms(query, text):
    assert keywords(query)
    assert set(keywords(query)) <= set(keywords(text))


def test_only_words_that_look_like_code_are_identifiers():
    assert len(identifiers("ECONNRESET max_size getUser TS2345 main.py 1.2.3")) == 6
    assert identifiers("a well-known U.S. city, e.g. in 2024") == []


@given(st.text())
def test_spacing_does_not_change_the_terms(text):
    assert terms(f" {text}\n").tolist() == terms(text).tolist()
