"""Which names are one subject: "Mel" and "Melanie" are, two people called Sam are not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from brain_pipeline.dream.editor import Subject
from brain_pipeline.dream.embedded.keywords import KEYWORD
from brain_pipeline.dream.embedded.names import UNSURE
from brain_pipeline.dream.embedded.subjects import AKA, OWNER
from brain_pipeline.dream.embedded.themes import AREAS
from brain_pipeline.dream.embedded.words import listed, table

_QUALIFIED = re.compile(r"(.+) \((\w+)\)")
# What one mention counts towards a name's kind. A name is called a project only on firm evidence.
_WEIGHTS = {"project": 3, UNSURE: 0.25}
_DOUBTS_OF_PERSON = 4
_MOST_VARIANTS = 20


@dataclass(eq=False)
class Entity:
    title: str
    kind: str
    # The names of subjects, as facts give them, that mean this one.
    names: list[str] = field(default_factory=list)
    facts: int = 0

    @property
    def wordings(self) -> list[str]:
        """The names as they stand in a sentence."""
        return list(dict.fromkeys(part for name in self.names for part in _bare(name).rpartition(": ")[2].split(AKA)))


def _bare(name: str) -> str:
    return match[1] if (match := _QUALIFIED.fullmatch(name)) else name


class Directory:
    """It depends only on the subjects of all facts, and so not on the order in which they came."""

    def __init__(self, subjects: Iterable[tuple[Subject, int, int]]) -> None:
        self.speakers: set[str] = set()
        self._kinds: dict[str, Counter[str]] = defaultdict(Counter)
        for subject, facts, _ in subjects:
            if subject.kind == "profile":
                self.speakers.add(subject.name)
            elif subject.kind != KEYWORD and subject.name not in AREAS:
                self._kinds[subject.name][subject.kind] += facts
        self.speakers.discard(OWNER)
        self._longer: dict[str, list[str]] = defaultdict(list)
        self._aka: dict[str, str] = {}
        for name in sorted(self._kinds):
            if AKA in name:
                self._aka[name.partition(AKA)[2]] = name.partition(AKA)[0]
            else:
                for word in {name.split()[0], name.split()[-1]} - {name}:
                    self._longer[word].append(name)
        self._entities: dict[str, Entity] = {}
        by_title: dict[str, Entity] = {}
        for name in sorted(self._kinds):
            if title := self._title(name):
                entity = by_title.setdefault(title.casefold(), Entity(title, self._kind_of(title, name)))
                entity.names.append(name)
                entity.facts += self._kinds[name].total()
                self._entities[name] = entity

    def entity(self, subject: Subject) -> Entity | None:
        """None for a speaker, a theme, and a name that could mean more than one subject."""
        return None if subject.kind in ("profile", KEYWORD) else self._entities.get(subject.name)

    def namesakes(self, entity: Entity) -> list[str]:
        """The names of an entity, and for a person all that share their first name."""
        first = entity.title.split()[0]
        return [*entity.names, first, *self._people(first)] if entity.kind == "person" else entity.names

    def _kind(self, name: str) -> str:
        kinds = self._kinds.get(name) or Counter()
        # Many makes sound like a person's full name, but nobody is "the" or "my" followed by theirs.
        if " " in name and kinds["concept"] * _DOUBTS_OF_PERSON >= kinds["person"] > 0:
            return "concept"
        return max(sorted(kinds), key=lambda kind: kinds[kind] * _WEIGHTS.get(kind, 1), default="")

    def _kind_of(self, title: str, name: str) -> str:
        return (
            "person"
            if self._people(_bare(title)) and self._kind(title) in ("", UNSURE)
            else self._kind(title) or self._kind(name)
        )

    def _title(self, name: str) -> str | None:
        kind = self._kind(name)
        if kind == "project" and AKA in name:
            return name.partition(AKA)[0]
        if kind == "project" and _is_undertaking(name):
            work = self._undertaking(name)
            return self._aka.get(name) or self._aka.get(work or "", work)
        longer = [other for other in self._longer.get(name, []) if self._kind(other) != "person"]
        if kind != "person" and name.endswith("s") and name[:-1] in self._kinds:
            return self._title(name[:-1])
        if kind != "person" and not (kind == UNSURE and (self._people(name) or name in self._aka)):
            return self._short_for(name, longer) or name
        if not self._people(name) and (fuller := self._short_for(name, longer)):
            return fuller
        person = self._person(name.partition(AKA)[0])
        return None if person is None or self._is_speaker(person) else person

    def _short_for(self, name: str, longer: list[str]) -> str | None:
        """The one longer name that it could be short for: "Fernhollow Institute", or "Adidas Ultraboost"."""
        proper = [other for other in longer if not _is_undertaking(other)]
        if len(proper) != 1 or self._kinds[name]["place"] or self._kind(proper[0]) == "place":
            return None
        is_start = proper[0].startswith(name) and self._kind(proper[0]) in ("organisation", "project")
        return proper[0] if is_start or proper[0].endswith(name) else None

    def _people(self, first: str) -> list[str]:
        return [name for name in self._longer.get(first, []) if name.startswith(first) and self._kind(name) == "person"]

    def _person(self, name: str) -> str | None:
        first = self._given(_bare(name))
        if " " in first:
            return first
        namesakes = self._people(first) + (self._people(_bare(name)) if first != _bare(name) else [])
        full = {other for other in namesakes if _bare(other) == other}
        ties = {other.partition(" ")[2] for other in namesakes if _bare(other) != other}
        if len(full) <= 1 and len(ties) <= 1 and not (full and ties - {"(work)"}):
            return full.pop() if full else first
        return None if name == _bare(name) else f"{first} {name.partition(' ')[2]}"

    def _given(self, name: str) -> str:
        """The name that a nickname stands for, where only one person could be meant."""
        known = [given.title() for given in table("nicknames").get(name.lower(), [])]
        known = [given for given in known if given in self._kinds or self._people(given)]
        has_surname = any(_bare(other) == other for other in self._people(name))
        return self._aka.get(name) or (known[0] if len(known) == 1 and not has_surname else name)

    def _is_speaker(self, name: str) -> bool:
        return any(speaker.startswith(name) or speaker == name.split()[0] for speaker in self.speakers)

    def _undertaking(self, name: str) -> str | None:
        """Variants go under the commonest, and "my store" is "my clothing store" if that is by far the most named."""
        owner, _, work = name.rpartition(": ")
        head = work.split()[-1]
        if head == "business":
            ventures = [each for each in self._kinds if _is_venture(each) and each.rpartition(": ")[0] == owner]
            if ventures:
                return self._undertaking(max(sorted(ventures), key=lambda each: self._kinds[each].total()))
            return None if work == head else name
        kin = [other for other in self._longer.get(head, []) if _is_undertaking(other) and other.endswith(head)]
        counts = {other: self._kinds[other].total() for other in kin if other.rpartition(": ")[0] == owner}
        groups: list[list[str]] = []
        for other in sorted(counts, key=lambda other: (-counts[other], len(other), other))[:_MOST_VARIANTS]:
            if other.rpartition(": ")[2] != head:
                alike = [group for group in groups if any(_is_variant(other, member) for member in group)]
                groups = [group for group in groups if group not in alike] + [[*chain(*alike), other]]
        if work != head:
            return next((group[0] for group in groups if name in group), name)
        sizes = sorted((sum(map(counts.__getitem__, group)), group[0]) for group in groups) or [(0, name)]
        rivals, alone = sum(size for size, _ in sizes[:-1]), self._kinds[name].total()
        if sizes[-1][0] >= max(1 if sizes[-1][1] in self._aka else 2, 2 * rivals, alone // 5):
            return sizes[-1][1]
        return None if rivals > alone else name


def _is_undertaking(name: str) -> bool:
    """Such as "thesis" or "Jon: dance studio", and not a proper name."""
    work = name.rpartition(": ")[2]
    return work.islower() and work.split()[-1] in listed("undertakings")


def _is_venture(name: str) -> bool:
    return _is_undertaking(name) and name.split()[-1] in listed("ventures")


def _is_variant(one: str, other: str) -> bool:
    return set(one.split()) <= set(other.split()) or set(other.split()) <= set(one.split())
