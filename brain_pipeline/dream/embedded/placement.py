"""The page and section on which an entry belongs."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from brain_pipeline.dream.embedded.attributes import others_in
from brain_pipeline.dream.embedded.directory import Directory, Entity
from brain_pipeline.dream.embedded.entries import Entries, Entry
from brain_pipeline.dream.embedded.extraction import OWNER, project_name
from brain_pipeline.dream.embedded.selection import FOREIGN
from brain_pipeline.dream.embedded.themes import LEARNINGS, SOFTWARE

ABOUT = "About"

# The entries, and the sessions among them, that a subject needs before it has a page. An entry that names several
# subjects is about the first of these kinds.
_EARNS = {"person": (2, 1), "project": (3, 2), "organisation": (2, 2), "concept": (4, 2), "place": (3, 2)}
_AREA_EARNS = 3
_NOTES = "Notes"
_SECTIONS = {
    "relation": "People",
    "preference": "Likes and dislikes",
    "instruction": "Standing instructions",
    FOREIGN: "In other languages",
}
_PROJECT_SECTIONS = _SECTIONS | {
    "preference": "Standing instructions",
    "decision": "Decisions",
    "plan": "Plans",
    "event": "Progress",
    "outcome": "Progress",
}
_HOLDS_EVERYWHERE = re.compile(
    r"(?i)\b(?:everywhere|in general|your (?:answers|replies|responses))\b"
    r"|\b(?:all|any|every)(?: of)?(?: my)? (?:project|repo)"
)
_HOLDS_HERE = re.compile(r"(?i)\b(?:here|(?:this|the) (?:repo|repository|project|codebase)|we|our)\b")


@dataclass(frozen=True, slots=True)
class Shelf:
    """A page, which need not exist yet."""

    title: str
    kind: str
    # The page that should list it.
    parent: "Shelf | None" = None
    entity: Entity | None = None
    directory: str | None = None


def shelf_of(entity: Entity) -> Shelf:
    owner, colon, name = entity.title.rpartition(": ")
    return Shelf(owner + colon + (name.capitalize() if name.islower() else name), entity.kind, entity=entity)


class Placement:
    def __init__(self, entries: Entries, has_page: Callable[[Shelf], bool]) -> None:
        self._has_page = has_page
        self._entries = entries
        self._directory = Directory(entries.subjects())
        self._earned: dict[Entity | Shelf, bool] = {}

    def profile(self, entry: Entry) -> Shelf:
        """What is told to `remember` has no speaker, and belongs to the one person with a name, if there is one."""
        speakers = self._directory.speakers
        if entry.is_remembered and len(speakers) == 1:
            return Shelf(next(iter(speakers)), "profile")
        return Shelf((entry.fact.role == "user" and entry.fact.speaker) or OWNER, "profile")

    def entities(self, entry: Entry) -> list[Entity]:
        named = dict.fromkeys(filter(None, map(self._directory.entity, entry.fact.subjects)))
        return sorted((entity for entity in named if entity.kind in _EARNS), key=lambda e: list(_EARNS).index(e.kind))

    def place(self, entry: Entry) -> tuple[Shelf, str]:
        shelf = self._fixed(entry) or self._named(entry)
        if shelf is None and (area := self._area(entry)) and self._area_is_earned(area, entry):
            return area, entry.theme or _NOTES
        shelf = shelf or self.profile(entry)
        is_about_someone = others_in(entry.text) or any(subject.kind == "person" for subject in entry.fact.subjects)
        label = entry.label if entry.label != "relation" or is_about_someone else "detail"
        if shelf.kind == "profile" and not entry.is_standing and label != FOREIGN:
            # By what it names and not by its label, so that a change lands beside what it changes.
            return shelf, "People" if is_about_someone else _NOTES
        if shelf.kind == "project":
            return shelf, _PROJECT_SECTIONS.get(label, "Details")
        if shelf.kind == "profile" and entry.is_standing:
            return shelf, ABOUT
        return shelf, _NOTES if shelf.entity else _SECTIONS.get(label, _NOTES)

    def waiting_for(self, shelf: Shelf, like: Entry) -> list[Entry]:
        """The entries whose place may have changed now that `shelf`, where `like` belongs, has a page."""
        if shelf.entity:
            return self._entries.about(*self._directory.namesakes(shelf.entity))
        return list(self._of_area(shelf, like)) if shelf == self._area(like) else []

    def _fixed(self, entry: Entry) -> Shelf | None:
        """The page of an entry that belongs there whatever it names."""
        profile = self.profile(entry)
        if entry.is_standing:
            return profile
        if entry.directory and not _is_personal(entry):
            project = Shelf(project_name(entry.directory), "project", directory=entry.directory)
            return Shelf(f"{project.title}: Learnings", "learning", project) if entry.label == "learning" else project
        if entry.label in ("instruction", "preference"):
            return Shelf(_titled(profile, "Preferences"), "preferences", profile)
        return None

    def _named(self, entry: Entry) -> Shelf | None:
        return next((shelf_of(entity) for entity in self._candidates(entry) if self._is_earned(entity)), None)

    def _candidates(self, entry: Entry) -> Iterator[Entity]:
        for entity in self.entities(entry):
            # Tools and places are mostly how and where something was done, and not what a statement is about.
            is_means = entity.kind == "concept" and entry.area == SOFTWARE
            is_setting = entity.kind == "place" and entry.area not in (None, LEARNINGS, "Travel", "Home")
            if not is_means and not is_setting:
                yield entity

    def _is_earned(self, entity: Entity) -> bool:
        # A subject that has a page keeps it, and its many entries need not be counted again.
        if entity not in self._earned and self._has_page(shelf_of(entity)):
            self._earned[entity] = True
        if entity not in self._earned:
            least, least_sessions = _EARNS[entity.kind]
            entries = self._entries.about(*entity.names) if entity.facts >= least else []
            own = (entry for entry in entries if not self._fixed(entry) and self._is_chiefly_about(entry, entity))
            sessions = [entry.fact.session for entry in own]
            self._earned[entity] = len(sessions) >= least and len(set(sessions)) >= least_sessions
        return self._earned[entity]

    def _is_chiefly_about(self, entry: Entry, entity: Entity) -> bool:
        candidates = list(self._candidates(entry))
        if entity not in candidates:
            return False
        # Only a subject of an earlier kind is asked whether it has a page, so that the asking comes to an end.
        return not any(
            each.kind == entity.kind or self._is_earned(each) for each in candidates[: candidates.index(entity)]
        )

    def _area(self, entry: Entry) -> Shelf | None:
        profile = self.profile(entry)
        kind = "learning" if entry.area == LEARNINGS else "concept"
        return Shelf(_titled(profile, entry.area), kind, profile) if entry.area else None

    def _area_is_earned(self, area: Shelf, like: Entry) -> bool:
        if area not in self._earned:
            waiting = [] if self._has_page(area) else list(islice(self._of_area(area, like), _AREA_EARNS))
            statements = sum(1 + len(entry.sequels) for entry in waiting)
            is_enough = len(waiting) == _AREA_EARNS or (len(waiting) > 1 and statements > _AREA_EARNS + 1)
            self._earned[area] = self._has_page(area) or is_enough
        return self._earned[area]

    def _of_area(self, area: Shelf, like: Entry) -> Iterator[Entry]:
        """The entries that have no better page than that of their area."""
        for entry in self._entries.about(like.area) if like.area else []:
            if self._area(entry) == area and not self._fixed(entry) and not self._named(entry):
                yield entry


def _titled(profile: Shelf, title: str) -> str:
    return title if profile.title == OWNER else f"{profile.title}: {title}"


def _is_personal(entry: Entry) -> bool:
    """Whether something said in a repository is how the person likes things everywhere."""
    if entry.label == "preference" and not _HOLDS_HERE.search(entry.text):
        return True
    return entry.label in ("instruction", "preference") and bool(_HOLDS_EVERYWHERE.search(entry.text))
