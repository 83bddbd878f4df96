"""The page and section on which a fact belongs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from brain_pipeline.dream.editor import Fact, FactSource
from brain_pipeline.dream.embedded.directory import Directory, Entity
from brain_pipeline.dream.embedded.extraction import OWNER, project_name
from brain_pipeline.dream.embedded.themes import THEMES
from brain_pipeline.dream.embedded.words import stem, terms

ABOUT = "About"

# The facts, and the sessions among them, that a subject needs before it has a page.
_EARNS = {"person": (2, 1), "project": (4, 2), "organisation": (3, 2), "place": (3, 2), "concept": (5, 3)}
_AREA_EARNS = 4
# A statement that names several subjects is about the first of these kinds.
_PRECEDENCE = ("person", "project", "organisation", "concept", "place")
_SECTIONS = {
    "identity": ABOUT,
    "relation": "People",
    "preference": "Preferences",
    "instruction": "Standing instructions",
    "decision": "Decisions",
    "plan": "Plans",
    "event": "Events",
    "detail": "Details",
    "learning": "Learnings",
    "opinion": "Views",
    "outcome": "Work done",
}
_NOTES = "Notes"


@dataclass(frozen=True, slots=True)
class Shelf:
    """A page, which need not exist yet."""

    title: str
    kind: str
    # The title and kind of the page that should list it.
    parent: "Shelf | None" = None
    entity: Entity | None = None
    directory: str | None = None


def label_of(fact: Fact) -> str:
    return str(fact.details.get("label"))


def theme_of(fact: Fact) -> str | None:
    theme = fact.details.get("theme")
    return theme if isinstance(theme, str) and theme in THEMES else None


class Placement:
    def __init__(self, known: FactSource) -> None:
        self.directory = Directory(known.subjects())
        self.about = cache(lambda *names: known.about(names))
        self._earned: dict[Entity, bool] = {}
        self._counts: dict[Shelf, int] = {}

    def speaker(self, fact: Fact) -> str:
        """What is told to `remember` has no speaker, and belongs to the one person who has a name, if there is one."""
        if fact.details.get("remembered") and len(self.directory.speakers) == 1:
            return next(iter(self.directory.speakers))
        return (fact.role == "user" and fact.speaker) or OWNER

    def profile(self, fact: Fact) -> Shelf:
        return Shelf(self.speaker(fact), "profile")

    def entities(self, fact: Fact) -> list[Entity]:
        named = dict.fromkeys(entity for subject in fact.subjects if (entity := self.directory.entity(subject)))
        return sorted(named, key=lambda entity: _PRECEDENCE.index(entity.kind) if entity.kind in _PRECEDENCE else 9)

    def shelf(self, entity: Entity) -> Shelf:
        return Shelf(entity.title[:1].upper() + entity.title[1:], entity.kind, entity=entity)

    def place(self, fact: Fact) -> tuple[Shelf, str]:
        section = _SECTIONS.get(label_of(fact), "In other languages")
        if fixed := self._fixed(fact):
            return fixed, section if not fact.details.get("standing") or fixed.kind != "profile" else ABOUT
        if entity := next((entity for entity in self._candidates(fact) if self.is_earned(entity)), None):
            return self.shelf(entity), section if entity.kind == "project" and section != ABOUT else _NOTES
        if (area := self._area(fact)) and self._count(area, fact) >= _AREA_EARNS:
            return area, theme_of(fact) or _NOTES
        return self.profile(fact), THEMES[theme].area if (theme := theme_of(fact)) else section

    def is_earned(self, entity: Entity) -> bool:
        if entity not in self._earned:
            least_facts, least_sessions = _EARNS.get(entity.kind, _EARNS["concept"])
            facts = self.about(*entity.names) if entity.facts >= least_facts else []
            own = [fact for fact in facts if not self._fixed(fact) and self._is_chiefly_about(fact, entity)]
            self._earned[entity] = len(own) >= least_facts and len({fact.session for fact in own}) >= least_sessions
        return self._earned[entity]

    def _is_chiefly_about(self, fact: Fact, entity: Entity) -> bool:
        for other in self._candidates(fact):
            if other is entity:
                return True
            # Only a subject of an earlier kind is asked whether it has a page, so that asking comes to an end.
            if other.kind == entity.kind or self.is_earned(other):
                return False
        return False

    def _candidates(self, fact: Fact) -> Iterator[Entity]:
        theme = theme_of(fact)
        for entity in self.entities(fact):
            # A tool is what software is made with, not what a statement is about.
            if not (entity.kind == "concept" and theme and THEMES[theme].area == "Software"):
                yield entity

    def _fixed(self, fact: Fact) -> Shelf | None:
        """The page of a fact that belongs there whatever it names."""
        label, profile = label_of(fact), self.profile(fact)
        directory = fact.details.get("directory")
        if fact.details.get("standing"):
            return profile
        if isinstance(directory, str) and not (label in ("instruction", "preference") and _holds_everywhere(fact)):
            project = Shelf(project_name(directory), "project", directory=directory)
            return Shelf(f"{project.title}: learnings", "learning", project) if label == "learning" else project
        if label == "instruction" or (label == "preference" and _states_preference(fact)):
            return Shelf(_own(profile, "Preferences"), "preferences", profile)
        return None

    def _area(self, fact: Fact) -> Shelf | None:
        profile, theme = self.profile(fact), theme_of(fact)
        return Shelf(_own(profile, THEMES[theme].area), "concept", profile) if theme else None

    def _count(self, area: Shelf, fact: Fact) -> int:
        if area not in self._counts:
            self._counts[area] = len(self._of_area(area, fact))
        return self._counts[area]

    def facts_for(self, shelf: Shelf, like: Fact) -> list[Fact]:
        """The facts whose place may have changed now that `shelf`, where `like` belongs, has a page."""
        if shelf.entity:
            return self.about(*self.directory.namesakes(shelf.entity))
        return self._of_area(shelf, like) if shelf == self._area(like) else []

    def _of_area(self, area: Shelf, like: Fact) -> list[Fact]:
        """The facts that have no better page than that of their area."""
        facts = self.about(THEMES[theme].area) if (theme := theme_of(like)) else []
        return [
            fact
            for fact in facts
            if self._area(fact) == area
            and not self._fixed(fact)
            and not any(map(self.is_earned, self._candidates(fact)))
        ]


def _own(profile: Shelf, title: str) -> str:
    return title if profile.title == OWNER else f"{profile.title}'s {title[0].lower()}{title[1:]}"


_EVERYWHERE = frozenset(map(stem, "everywhere generally general personally answers replies responses".split()))
_LIKING = frozenset(
    map(stem, "prefer preference favourite favorite fave fan love like enjoy hate dislike stand avoid".split())
)


def _holds_everywhere(fact: Fact) -> bool:
    text = fact.text.lower()
    phrases = ("all my projects", "any project", "every project", "all projects", "any repo", "every repo", "all repos")
    return (
        bool(terms(text) & _EVERYWHERE) or any(phrase in text for phrase in phrases) or label_of(fact) == "preference"
    )


def _states_preference(fact: Fact) -> bool:
    text = fact.text.lower()
    return bool(terms(text) & _LIKING) or any(words in text for words in ("i like", "rather", "always", "never "))
