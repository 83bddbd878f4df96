"""The words that the networks know by their spelling."""

from collections import Counter
from collections.abc import Iterable

from brain_pipeline.dream.embedded.encoding import spelling, vocabulary, words_of
from brain_pipeline.dream.embedded.words import DATA

# Rarer words would only be learned by heart. The embedding model still tells what they mean.
_RAREST = 12


def write_vocabulary(texts: Iterable[str]) -> None:
    counts = Counter(spelling(word) for text in texts for word in words_of(text))
    words = sorted(word for word, count in counts.items() if count >= _RAREST)
    (DATA / "vocabulary.txt").write_text("\n".join(["<unknown>", "<start>", *words]) + "\n", "utf-8")
    vocabulary.cache_clear()
