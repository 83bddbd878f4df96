"""The areas of life that can have a page, and the themes in each."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from brain_pipeline.dream.embedded.words import DATA, stem, tokens
from brain_pipeline.models.embeddings import Vectors

# The probabilities at which an area is sure and is possible, and the share of it that a theme needs.
_SURE = 0.5
_POSSIBLE = 0.3
_MAIN_THEME = 0.5
_LIKELY = 0.02
# An area that a person always talks of is this many times likelier, beyond once, than one they never do.
_HABIT = 6


@dataclass(frozen=True, slots=True)
class Theme:
    # What the training conversations call it.
    key: str
    name: str
    area: str
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Choice:
    area: str
    theme: str | None
    odds: float

    @property
    def is_sure(self) -> bool:
        return self.odds >= _SURE


SOFTWARE, BUSINESS = "Software", "Business"
WORKED_IN = (SOFTWARE, BUSINESS, "Legal matters", "Writing")
SETTLED_IN = ("Travel", "Home and garden")
THEMES = {
    name: Theme(key, name, area, tuple(word.replace("_", " ") for word in words.split()))
    for area, themes in tomllib.loads((DATA / "themes.toml").read_text("utf-8")).items()
    for key, (name, words) in themes.items()
}
# What was learned, where it fits no other area.
LEARNINGS = "Learnings"
AREAS = frozenset(theme.area for theme in THEMES.values()) | {LEARNINGS}


def likely_themes(odds: Vectors) -> dict[str, float]:
    """The themes worth considering, from the probability of each and last of none."""
    shares = zip(THEMES, (odds / odds.sum()).tolist(), strict=False)
    return {name: round(share, 2) for name, share in shares if share >= _LIKELY}


def likeliest_area(odds: Vectors) -> float:
    """Its probability, from those of the themes."""
    by_area = Counter[str]()
    for theme, share in zip(THEMES.values(), odds.tolist(), strict=False):
        by_area[theme.area] += share
    return max(by_area.values())


def choices(likely: Mapping[str, float], habits: Mapping[str, float] | None = None) -> list[Choice]:
    """The likeliest area first. `habits` is each area's share of all that the person has said."""
    by_area: dict[str, float] = defaultdict(float)
    for name, share in likely.items():
        by_area[THEMES[name].area] += share
    weighed = {area: share * (1 + _HABIT * (habits or {}).get(area, 0.0)) for area, share in by_area.items()}
    total = 1 - sum(by_area.values()) + sum(weighed.values())
    odds = {area: max(share, weighed[area] / total) for area, share in by_area.items()}
    found = []
    for area in sorted((area for area in odds if odds[area] >= _POSSIBLE), key=lambda area: -odds[area]):
        theme = max((name for name in likely if THEMES[name].area == area), key=likely.__getitem__)
        found.append(Choice(area, theme if likely[theme] >= _MAIN_THEME * by_area[area] else None, odds[area]))
    return found


def theme_words(text: str) -> Counter[int]:
    """How many words of each theme it has, by the theme's place."""
    stems = [stem(word) for word in tokens(text)]
    phrases = {tuple(stems[at : at + size]) for size in (1, 2, 3) for at in range(len(stems))}
    return Counter(place for phrase in phrases & _themes_by_phrase().keys() for place in _themes_by_phrase()[phrase])


def is_theme_word(word: str) -> bool:
    return (stem(word.lower()),) in _themes_by_phrase()


@cache
def _themes_by_phrase() -> dict[tuple[str, ...], set[int]]:
    themes = defaultdict(set)
    for place, theme in enumerate(THEMES.values()):
        for phrase in theme.words:
            themes[tuple(map(stem, tokens(phrase)))].add(place)
    return dict(themes)
