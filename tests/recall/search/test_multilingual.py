import os

import pytest

from brain_pipeline.models.embeddings import load_embedder
from brain_pipeline.recall.search.index import update_index
from brain_pipeline.recall.search.searcher import Searcher
from tests.support import session, store

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# What was said, a question in its language that puts it in other words, and one in English.
SAID = [
    ("Ich habe mir gestern einen Welpen geholt.", "Welches Haustier besitze ich?", "Which pet do I have?"),
    ("Mi hermana trabaja de enfermera.", "¿Quién de la familia está en un hospital?", "Who is a nurse?"),
    ("Je ne supporte pas les cacahuètes.", "Quelle est mon allergie alimentaire ?", "What am I allergic to?"),
    ("毎朝ピアノを練習しています。", "どんな楽器を弾く？", "Which instrument do I play?"),
    ("我下个月要搬到上海。", "打算住在哪座城市？", "Which city am I moving to?"),
    ("Моя машина сломалась на трассе.", "Что случилось с автомобилем?", "What happened to my car?"),
    ("주말마다 축구를 해요.", "좋아하는 스포츠는?", "Which sport do I play?"),
    ("أشرب الشاي الأخضر كل مساء.", "ما هو مشروبي المفضل؟", "What do I like to drink?"),
]


def test_the_multilingual_model_finds_meaning_within_and_across_languages(user, embedder):
    if not load_embedder(MULTILINGUAL, download="BRAIN_TEST_LARGE_MODELS" in os.environ):
        pytest.skip("set BRAIN_TEST_LARGE_MODELS=1 to download 470 MB")
    store(user, *(session(f"s{number}", said) for number, (said, *_) in enumerate(SAID)))
    searcher = Searcher(user)

    def missed():
        update_index(user, {})
        return [query for said, *queries in SAID for query in queries if searcher.search(query).hits[0].text != said]

    assert len(missed()) > len(SAID) / 2
    (user.home.path / "brain.toml").write_text(f'embedding_model = "{MULTILINGUAL}"\n')
    assert missed() == []
