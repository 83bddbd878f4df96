"""Which claims are current. It follows from the facts alone, whatever the order in which they were filed."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence

from brain_pipeline.dream.editor import Fact, FactSource
from brain_pipeline.dream.embedded.changes import is_rival, supersedes
from brain_pipeline.dream.embedded.extraction import KEYWORD
from brain_pipeline.dream.embedded.stance import Stance, stance

# How many statements on either side of a fact, under each of its keywords, it is compared with.
_REACH = 40


def order_of(fact: Fact) -> str:
    return str(fact.details.get("order", fact.said_on or ""))


def _keywords(fact: Fact) -> list[str]:
    return [subject.name for subject in fact.subjects if subject.kind == KEYWORD]


class Succession:
    def __init__(self, known: FactSource) -> None:
        self._known = known
        self._under: dict[str, list[Fact]] = {}
        self._stances: dict[tuple[str, str | None], Stance] = {}

    def load(self, facts: Sequence[Fact]) -> None:
        """Fetch in one go what these facts will be compared with."""
        wanted = {word for fact in facts for word in _keywords(fact)} - self._under.keys()
        found = defaultdict(list)
        for fact in sorted(self._known.about(sorted(wanted)) if wanted else [], key=order_of):
            for word in _keywords(fact):
                found[word].append(fact)
        self._under |= {word: found[word] for word in wanted}

    def successor(self, fact: Fact) -> Fact | None:
        """The first later fact that takes this one's place."""
        later = self._neighbours(fact, later=True)
        return min((other for other in later if self._supersedes(other, fact)), key=order_of, default=None)

    def superseded_by(self, fact: Fact) -> list[Fact]:
        return [other for other in self._neighbours(fact, later=False) if self._supersedes(fact, other)]

    def rivals(self, fact: Fact) -> Iterator[tuple[Fact, Fact]]:
        """Pairs of an earlier and a later fact, this being one, that may speak of the same thing."""
        pairs = [(other, fact) for other in self._neighbours(fact, later=False)]
        pairs += [(fact, other) for other in self._neighbours(fact, later=True)]
        return ((old, new) for old, new in pairs if is_rival(self._stance(new), self._stance(old)))

    def _neighbours(self, fact: Fact, *, later: bool) -> list[Fact]:
        self.load([fact])
        found = {}
        for word in _keywords(fact):
            facts = self._under[word]
            at = bisect(facts, order_of(fact), key=order_of)
            for other in facts[at : at + _REACH] if later else facts[max(0, at - 1 - _REACH) : at]:
                if (other.session, other.turn) != (fact.session, fact.turn) and _share_a_world(fact, other):
                    found[order_of(other)] = other
        return list(found.values())

    def _supersedes(self, new: Fact, old: Fact) -> bool:
        may = new.said_on is not None and (new.role == "user" or old.role != "user")
        return may and supersedes(self._stance(new), self._stance(old))

    def _stance(self, fact: Fact) -> Stance:
        key = (fact.text.rpartition("”: ")[2], fact.said_on)
        if key not in self._stances:
            self._stances[key] = stance(*key)
        return self._stances[key]


def _share_a_world(one: Fact, other: Fact) -> bool:
    """Two people's homes, or two repositories' versions, are different things."""
    is_correction = one.details.get("remembered") or other.details.get("remembered")
    same_speaker = one.speaker == other.speaker or (is_correction and None in (one.speaker, other.speaker))
    directories = {fact.details.get("directory") for fact in (one, other) if not fact.details.get("standing")}
    return bool(same_speaker) and len(directories - {None}) <= 1
