"""The area of life that a statement belongs to, and its theme there."""

import tomllib
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.words import DATA, stem, tokens
from brain_pipeline.models.embeddings import Vectors

# A theme's score is its likeness to the statement's embedding, plus this much for each of its words, up to three.
_PER_WORD = 0.11
_WITHOUT_EMBEDDING = 0.19
SURE = 0.29


@dataclass(frozen=True, slots=True)
class Theme:
    name: str
    area: str
    words: tuple[str, ...]


THEMES = {
    name: Theme(name, area, tuple(word.replace("_", " ") for word in words.split()))
    for area, themes in tomllib.loads((DATA / "themes.toml").read_text("utf-8")).items()
    for name, words in themes.items()
}
AREAS = frozenset(theme.area for theme in THEMES.values())


def theme_scores(text: str, vector: Vectors | None) -> dict[str, float]:
    hits = Counter(name for phrase in _phrases(text) for name in _themes_by_phrase().get(phrase, ()))
    if vector is None:
        return {name: _WITHOUT_EMBEDDING + _PER_WORD * min(count, 3) for name, count in sorted(hits.items())}
    centres = linear.load("themes")
    likeness = zip(centres.labels, centres.scores((), vector).tolist(), strict=True)
    return {name: like + _PER_WORD * min(hits[name], 3) for name, like in likeness}


def is_theme_word(word: str) -> bool:
    return (stem(word.lower()),) in _themes_by_phrase()


def _phrases(text: str) -> set[tuple[str, ...]]:
    stems = [stem(word) for word in tokens(text)]
    return {tuple(stems[at : at + size]) for size in (1, 2, 3) for at in range(len(stems))}


@cache
def _themes_by_phrase() -> dict[tuple[str, ...], set[str]]:
    themes = defaultdict(set)
    for theme in THEMES.values():
        for phrase in theme.words:
            themes[tuple(map(stem, tokens(phrase)))].add(theme.name)
    return dict(themes)
