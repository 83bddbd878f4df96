"""The page and section on which an entry belongs."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import itemgetter

from brain_pipeline.dream.embedded.attributes import others_in
from brain_pipeline.dream.embedded.directory import Directory, Entity
from brain_pipeline.dream.embedded.entries import Entries, Entry
from brain_pipeline.dream.embedded.reader import ACTED_ON
from brain_pipeline.dream.embedded.selection import FOREIGN
from brain_pipeline.dream.embedded.subjects import OWNER, project_name
from brain_pipeline.dream.embedded.themes import BUSINESS, LEARNINGS, SETTLED_IN, SOFTWARE, WORKED_IN

ABOUT = "About"

# The entries, and the sessions among them, that a subject needs before it has a page. An entry that names several
# subjects is about the first of these kinds.
_EARNS = {"person": (2, 1), "project": (3, 2), "organisation": (2, 2), "concept": (4, 2), "place": (3, 2)}
# The entries that an area needs, each counted by its odds of being of that area, and a long one for more.
_AREA_EARNS, _LONG = 2.0, 1.3
# The main project of an area has this share of the mentions of projects there, in this share of its sessions.
_MAIN, _OFTEN = 0.65, 0.12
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
        self._directory = Directory(entries.subjects)
        self._works: dict[tuple[str, str | None], Shelf | None] = {}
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
        for choice in entry.choices if shelf is None else []:
            area = self._area(entry, choice.area)
            if shelf := self._main_work(choice.area, entry.fact.speaker):
                break
            if self._area_is_earned(area, choice.area):
                return area, choice.theme or _NOTES
        shelf = shelf or self._named_in_passing(entry) or self.profile(entry)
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
        areas = (choice.area for choice in like.choices if self._area(like, choice.area) == shelf)
        return [entry for area in areas for entry in self._of_area(shelf, area)]

    def _fixed(self, entry: Entry) -> Shelf | None:
        """The page of an entry that belongs there whatever it names."""
        profile = self.profile(entry)
        if entry.is_standing:
            return profile
        if entry.directory and not _is_personal(entry):
            project = Shelf(project_name(entry.directory), "project", directory=entry.directory)
            return Shelf(f"{project.title}: Learnings", "learning", project) if entry.label == "learning" else project
        if entry.label in ACTED_ON:
            return Shelf(_titled(profile, "Preferences"), "preferences", profile)
        return None

    def _named(self, entry: Entry) -> Shelf | None:
        return next((shelf_of(entity) for entity in self._candidates(entry) if self._is_earned(entity)), None)

    def _named_in_passing(self, entry: Entry) -> Shelf | None:
        named = (each for each in self.entities(entry)[:1] if any(wording in entry.text for wording in each.wordings))
        return next((shelf_of(each) for each in named if each.kind != "place" and self._is_earned(each)), None)

    def _candidates(self, entry: Entry) -> Iterator[Entity]:
        without_asides = reduce(lambda text, aside: text.replace(aside, ""), entry.asides, entry.text)
        for entity in self.entities(entry):
            # Tools and places are mostly how and where something was done, and not what a statement is about.
            is_means = entity.kind == "concept" and entry.area == SOFTWARE
            is_setting = entity.kind == "place" and entry.area not in (None, LEARNINGS, *SETTLED_IN)
            is_named = any(wording in without_asides for wording in entity.wordings)
            is_aside = entity.kind != "project" and not is_named and set(entity.wordings) & set(entry.asides)
            if not is_means and not is_setting and not is_aside:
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

    def _area(self, entry: Entry, area: str) -> Shelf:
        profile = self.profile(entry)
        return Shelf(_titled(profile, area), "learning" if area == LEARNINGS else "concept", profile)

    def _area_is_earned(self, shelf: Shelf, area: str) -> bool:
        if shelf not in self._earned:
            counts = (
                choice.odds * (_LONG if entry.sequels else 1)
                for entry in self._of_area(shelf, area)
                for choice in entry.choices[:1]
                if choice.area == area
            )
            self._earned[shelf] = self._has_page(shelf) or any(total >= _AREA_EARNS for total in accumulate(counts))
        return self._earned[shelf]

    def _of_area(self, shelf: Shelf, area: str) -> Iterator[Entry]:
        """The entries that have no better page than that of their area."""
        for entry in self._entries.about(area):
            if self._area(entry, area) == shelf and not self._fixed(entry) and not self._named(entry):
                yield entry

    def _main_work(self, area: str, speaker: str | None) -> Shelf | None:
        """The one project that someone keeps telling of in an area of work. All that they say there is about it."""
        if (area, speaker) not in self._works:
            # Friends also tell of what they write or code besides, but have one business.
            is_work = area == BUSINESS if speaker else area in WORKED_IN
            own = [each for each in self._entries.about(area) if each.fact.speaker == speaker] if is_work else []
            named = [(work, each) for each in own for work in self.entities(each) if work.kind == "project"]
            named = [(work, each) for work, each in named if self._is_earned(work)]
            work, count = max(Counter(work for work, _ in named).items(), key=itemgetter(1), default=(None, 0))
            sessions = len({each.fact.session for its, each in named if its is work})
            is_often = sessions >= _OFTEN * len({each.fact.session for each in own})
            is_main = count >= max(2, _MAIN * len(named)) and is_often
            self._works[area, speaker] = shelf_of(work) if work and is_main else None
        return self._works[area, speaker]


def _titled(profile: Shelf, title: str) -> str:
    return title if profile.title == OWNER else f"{profile.title}: {title}"


def _is_personal(entry: Entry) -> bool:
    """Whether something said in a repository is how the person likes things everywhere."""
    if entry.label == "preference" and not _HOLDS_HERE.search(entry.text):
        return True
    return entry.label in ACTED_ON and bool(_HOLDS_EVERYWHERE.search(entry.text))
