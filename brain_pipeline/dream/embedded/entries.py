"""Facts as they are filed: each episode's facts joined into the one entry that becomes a claim."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from brain_pipeline.dream.editor import Fact, FactSource
from brain_pipeline.dream.embedded.attributes import attributes
from brain_pipeline.dream.embedded.changes import Side
from brain_pipeline.dream.embedded.keywords import KEYWORD, unpacked
from brain_pipeline.dream.embedded.themes import AREAS, LEARNINGS, THEMES, Choice, choices
from brain_pipeline.models.embeddings import Vectors
from brain_pipeline.sessions.uri import turn_uri
from brain_pipeline.wiki.frontmatter import UNDATED
from brain_pipeline.wiki.markup import one_line
from brain_pipeline.wiki.source import Source

# Stands where something was said between two statements of a claim.
GAP = "…"

# Fewer facts than this show no habit.
_FEW_FACTS = 10
_SURE_THEME = 0.55
_RESOLVED = re.compile(r" \[(?:about |the |week of |weekend of )*\d{4}[\d-]*\]")


@dataclass(eq=False)
class Entry:
    fact: Fact
    # Each area's share of all facts.
    habits: Mapping[str, float] = field(default_factory=dict)
    sequels: list[Fact] = field(default_factory=list)

    def __post_init__(self) -> None:
        details = self.fact.details
        # Entries sort by this in the order in which they were said, the undated first.
        self.order = str(details.get("order", self.fact.said_on or ""))
        self.label = str(details.get("label"))
        # Only a tentative entry has it.
        self.worth = cast(float, details.get("worth", 0.0))
        self._likely = cast(dict[str, float], details.get("themes", {}))
        self.asides = cast(list[str], details.get("asides", []))
        self.directory = str(details.get("directory", "")) or None
        # It says who the speaker is.
        self.is_standing = bool(details.get("standing"))
        self.is_remembered = bool(details.get("remembered"))

    @cached_property
    def choices(self) -> list[Choice]:
        """Most entries are fetched only to be compared, and are never asked this."""
        found = choices({name: share for name, share in self._likely.items() if name in THEMES}, self.habits)
        # A lesson of no clear area goes with the other lessons.
        is_loose = "lesson" in self.fact.details and not any(each.is_sure for each in found)
        return [*found, Choice(LEARNINGS, None, 1.0)] if is_loose else found

    @property
    def area(self) -> str | None:
        return next((each.area for each in self.choices if each.is_sure), None)

    @property
    def theme(self) -> str | None:
        return self.choices[0].theme if self.choices else None

    @property
    def is_sure_of_theme(self) -> bool:
        return self.theme is not None and self._likely[self.theme] >= _SURE_THEME

    @cached_property
    def text(self) -> str:
        parts = (f"{GAP} {fact.text}" if "after_gap" in fact.details else fact.text for fact in self.sequels)
        return one_line(" ".join([self.fact.text, *parts]))

    @cached_property
    def keywords(self) -> list[str]:
        return [subject.name for subject in self.fact.subjects if subject.kind == KEYWORD]

    @cached_property
    def side(self) -> Side:
        """Its words without what their dates meant, and a question without its frame."""
        text = _RESOLVED.sub("", self.text)
        text = text.removeprefix("Asked “").replace("”: ", " ", 1) if "asked" in self.fact.details else text
        return Side(text, self.fact.said_on)

    @cached_property
    def attributes(self) -> set[str]:
        return {name for _, name, _ in attributes(self.side.text)}

    @cached_property
    def vector(self) -> Vectors | None:
        return unpacked(str(vector)) if (vector := self.fact.details.get("vector")) else None

    @cached_property
    def uri(self) -> str:
        return turn_uri(self.fact.session, self.fact.turn)

    @property
    def who(self) -> str:
        return "the assistant" if self.fact.role == "assistant" else one_line(self.fact.speaker or "user")

    @cached_property
    def claim_text(self) -> str:
        return f"{self.text} ({self.who}, {self.fact.said_on or UNDATED})"

    @property
    def sources(self) -> list[Source]:
        facts = (self.fact, *self.sequels)
        sources = [Source.of_turn(fact.session, fact.turn, fact.said_on, fact.role, fact.quote) for fact in facts]
        questions = (fact.details.get("asked") for fact in facts)
        return sources + [Source.of_turn(self.fact.session, *each) for each in questions if isinstance(each, list)]


class Entries:
    """A source of facts, read as entries. One fact always gives the same Entry, so entries compare by identity."""

    def __init__(self, known: FactSource) -> None:
        self._known = known
        self._seen: dict[object, Entry] = {}
        self._about: dict[tuple[str, ...], list[Entry]] = {}
        self.subjects = known.subjects()
        areas = {subject.name: facts for subject, facts, _ in self.subjects if subject.name in AREAS}
        self._habits = {area: facts / (sum(areas.values()) + _FEW_FACTS) for area, facts in areas.items()}

    def of_sessions(self, session_ids: Iterable[str]) -> list[Entry]:
        return self.joined(self._known.of_sessions(sorted(set(session_ids)), tentative=True))

    def about(self, *names: str) -> list[Entry]:
        if names not in self._about:
            self._about[names] = self.joined(self._known.about(names))
        return self._about[names]

    def joined(self, facts: Sequence[Fact]) -> list[Entry]:
        """In the order said. A sequel whose lead the owner has removed goes with it."""
        first = (fact for fact in facts if "follows" not in fact.details)
        leads = {fact.details.get("order") or fact.id: Entry(fact, self._habits) for fact in first}
        for fact in facts:
            if lead := leads.get(fact.details.get("follows")):
                lead.sequels.append(fact)
        return sorted((self._seen.setdefault(key, entry) for key, entry in leads.items()), key=lambda e: e.order)
