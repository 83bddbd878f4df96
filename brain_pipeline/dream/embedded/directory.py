"""Which names are one subject: "Mel" and "Melanie" are, two people called Sam are not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from brain_pipeline.dream.editor import Subject
from brain_pipeline.dream.embedded.extraction import KEYWORD, OWNER
from brain_pipeline.dream.embedded.themes import AREAS
from brain_pipeline.dream.embedded.words import listed, table

_QUALIFIED = re.compile(r"(.+) \((\w+)\)")
_AKA = " aka "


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
        return list(dict.fromkeys(part for name in self.names for part in _bare(name).split(_AKA)))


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
            for word in {name.split()[0], name.split()[-1]} - {name}:
                self._longer[word].append(name)
            if _AKA in name:
                self._aka[name.partition(_AKA)[2]] = name.partition(_AKA)[0]
        self._entities: dict[str, Entity] = {}
        by_title: dict[str, Entity] = {}
        for name in sorted(self._kinds):
            if title := self._title(name):
                entity = by_title.setdefault(title.casefold(), Entity(title, self._kind(title) or self._kind(name)))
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
        # A name is called a project only on firm evidence, and anything else on a guess.
        return max(sorted(kinds), key=lambda kind: kinds[kind] * (3 if kind == "project" else 1), default="")

    def _title(self, name: str) -> str | None:
        kind = self._kind(name)
        if kind == "project" and name.islower():
            return self._undertaking(name)
        longer = [other for other in self._longer.get(name, []) if self._kind(other) != "person"]
        if kind != "person":
            return self._short_for(name, kind, longer) or name
        if " " not in name and len(longer) == 1 and self._kind(longer[0]) == "organisation" and not self._people(name):
            return longer[0]
        person = self._person(name.partition(_AKA)[0])
        return None if person is None or self._is_speaker(person) else person

    def _short_for(self, name: str, kind: str, longer: list[str]) -> str | None:
        """The one longer name that begins like an organisation's, or that a product's ends."""
        fuller = [
            other
            for other in longer
            if (self._kind(other) in ("organisation", "project") and other.startswith(name) and not other.islower())
            or (self._kind(other) == "concept" and other.endswith(name))
        ]
        return fuller[0] if len(fuller) == 1 and kind != "place" else None

    def _people(self, first: str) -> list[str]:
        return [
            name
            for name in self._longer.get(first, [])
            if name.startswith(first) and self._kind(name) == "person" and _AKA not in name
        ]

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
        """ "My store" is "my clothing store" if that is the only one, or by far the most named."""
        head = name.split()[-1]
        kin = {other: self._kinds[other].total() for other in self._longer.get(head, []) if other.endswith(head)}
        kin = {other: count for other, count in kin.items() if other.islower()}
        ranked = sorted(kin, key=lambda other: (-kin[other], len(other), other))
        if name != head:
            return next((other for other in ranked if _is_variant(name, other)), name)
        rivals = sum(kin[other] for other in ranked[1:] if not _is_variant(other, ranked[0]))
        if ranked and kin[ranked[0]] >= max(2, 2 * rivals, self._kinds[name].total() // 5):
            return ranked[0]
        return None if rivals > self._kinds[name].total() and head in listed("undertakings") else name


def _is_variant(one: str, other: str) -> bool:
    return set(one.split()) <= set(other.split()) or set(other.split()) <= set(one.split())
