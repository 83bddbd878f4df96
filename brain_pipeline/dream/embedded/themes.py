"""The area of life that a statement belongs to, and its theme there."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.words import DATA, stem, tokens
from brain_pipeline.models.embeddings import Vectors

# A theme's score is its likeness to the statement's embedding, plus this much for each of its words, up to three.
_PER_WORD = 0.11
_WITHOUT_EMBEDDING = 0.21
# A score at which a theme is possible, one at which it is probable, and one that settles the area.
_PLAUSIBLE = 0.1
_TELLING = 0.24
_SURE = 0.3
_FEW_WORDS = 4


@dataclass(frozen=True, slots=True)
class Theme:
    name: str
    area: str
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    """None where it is unsure."""

    area: str | None
    theme: str | None


SOFTWARE = "Software"
PERSONAL = ("Family", "Friends and relationships", "Pets")
THEMES = {
    name: Theme(name, area, tuple(word.replace("_", " ") for word in words.split()))
    for area, themes in tomllib.loads((DATA / "themes.toml").read_text("utf-8")).items()
    for name, words in themes.items()
}
# What was learned, where it fits no other area.
LEARNINGS = "Learnings"
AREAS = frozenset(theme.area for theme in THEMES.values()) | {LEARNINGS}


def choose_themes(
    texts: Sequence[tuple[str, Vectors | None]], lean: Mapping[str, float], context: float
) -> list[Choice]:
    """The area and theme of each of a session's statements.

    `context` is how much the rest of the session counts, and `lean` is added to the scores of some areas.
    """
    own = [_scores(text, vector) for text, vector in texts]
    by_area = [_best_by_area(scores) for scores in own]
    overall: Counter[str] = Counter()
    for best in by_area:
        overall.update({area: score for area, (score, _) in best.items() if score >= _TELLING})
    chosen = []
    for (text, _), best in zip(texts, by_area, strict=True):
        # With no lean to go by, the only area that a statement names is likelier than it scores.
        named = areas_named(text)
        leaning = lean or dict.fromkeys(named if len(named) == 1 else (), _PER_WORD)
        total = {
            area: score + leaning.get(area, 0.0) + context * max(0.0, overall[area] - score) / max(len(own) - 1, 2)
            for area, (score, _) in best.items()
            if score >= _PLAUSIBLE
        }
        area = max(total, key=total.__getitem__, default=None)
        if area is None or total[area] < (_TELLING if not lean and area in named else _SURE):
            chosen.append(Choice(None, None))
        else:
            chosen.append(Choice(area, best[area][1] if best[area][0] >= _TELLING else None))
    return chosen


def _best_by_area(scores: dict[str, float]) -> dict[str, tuple[float, str]]:
    return {THEMES[theme].area: (scores[theme], theme) for theme in sorted(scores, key=scores.__getitem__)}


def _scores(text: str, vector: Vectors | None) -> dict[str, float]:
    hits = Counter(name for phrase in _phrases(text) for name in _themes_by_phrase().get(phrase, ()))
    if vector is None:
        return {name: _WITHOUT_EMBEDDING + _PER_WORD * min(count, 3) for name, count in sorted(hits.items())}
    centres = linear.load("themes")
    likeness = zip(centres.labels, centres.scores((), vector).tolist(), strict=True)
    return {name: like + _PER_WORD * min(hits[name], 3) for name, like in likeness}


def theme_words(text: str) -> int:
    return len(_phrases(text) & _themes_by_phrase().keys())


def area_shares(texts: Iterable[str]) -> dict[str, float]:
    """Each area's share of the theme words in some texts. A few words give small shares."""
    counts = Counter(area for text in texts for area in _areas_of_words(text))
    return {area: count / (counts.total() + _FEW_WORDS) for area, count in counts.items()}


def _areas_of_words(text: str) -> list[str]:
    return [THEMES[name].area for phrase in _phrases(text) for name in _themes_by_phrase().get(phrase, ())]


def areas_named(text: str) -> set[str]:
    return set(_areas_of_words(text))


def is_theme_word(word: str) -> bool:
    return (stem(word.lower()),) in _themes_by_phrase()


@lru_cache(maxsize=512)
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
