"""Which entries are current. It follows from the facts alone, whatever the order in which they were filed."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from brain_pipeline.dream.embedded.changes import is_rival, supersedes
from brain_pipeline.dream.embedded.entries import Entries, Entry
from brain_pipeline.dream.embedded.stance import Stance, is_decisive, stance

# How many entries on either side of one, under each of its keywords, it is compared with.
_REACH = 25
# With no more keywords than this, one in common is enough.
_FEW = 2


class Succession:
    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._under: dict[str, list[Entry]] = {}
        self._stances: dict[Entry, Stance] = {}

    def load(self, entries: Iterable[Entry]) -> None:
        """Fetch in one go what these entries will be compared with."""
        wanted = {word for entry in entries for word in entry.keywords if word not in self._under}
        found = defaultdict(list)
        for entry in self._entries.about(*sorted(wanted)) if wanted else []:
            for word in entry.keywords:
                found[word].append(entry)
        self._under |= {word: found[word] for word in wanted}

    def successor(self, entry: Entry) -> Entry | None:
        """The first later entry that takes this one's place."""
        later = (other for other in self._neighbours(entry, later=True) if self._supersedes(other, entry))
        return min(later, key=lambda other: other.order, default=None)

    def superseded_by(self, entry: Entry) -> list[Entry]:
        return [other for other in self._neighbours(entry, later=False) if self._supersedes(entry, other)]

    def rivals(self, entry: Entry) -> Iterator[tuple[Entry, Entry]]:
        """Pairs of an earlier and a later entry, this being one, that may speak of the same thing."""
        pairs = [(other, entry) for other in self._neighbours(entry, later=False)]
        pairs += [(entry, other) for other in self._neighbours(entry, later=True)]
        return ((old, new) for old, new in pairs if is_rival(self._stance(new), self._stance(old)))

    def _neighbours(self, entry: Entry, *, later: bool) -> list[Entry]:
        """The entries near this one in time that have enough keywords in common with it to be worth comparing."""
        self.load([entry])
        shared: Counter[Entry] = Counter()
        for word in entry.keywords:
            entries = self._under[word]
            at = bisect_left(entries, entry.order, key=attrgetter("order"))
            near = entries[at + 1 : at + 1 + _REACH] if later else entries[max(0, at - _REACH) : at]
            shared.update(near * 2 if is_decisive(word) else near)
        return [
            other
            for other, count in shared.items()
            if (count > 1 or min(len(entry.keywords), len(other.keywords)) <= _FEW) and _share_a_world(entry, other)
        ]

    def _supersedes(self, new: Entry, old: Entry) -> bool:
        may = new.fact.said_on is not None and (new.fact.role == "user" or old.fact.role != "user")
        return may and supersedes(self._stance(new), self._stance(old))

    def _stance(self, entry: Entry) -> Stance:
        if entry not in self._stances:
            asked = entry.fact.details.get("asked")
            question = asked[-1] if isinstance(asked, list) else None
            own_words = entry.text.partition("”: ")[2] if question else entry.text
            self._stances[entry] = stance(own_words, entry.fact.said_on, question)
        return self._stances[entry]


def _share_a_world(one: Entry, other: Entry) -> bool:
    """Two people's homes, or two repositories' versions, are different things. So are two things said in one breath."""
    speakers = {entry.fact.speaker for entry in (one, other) if not entry.is_remembered}
    directories = {entry.directory for entry in (one, other) if entry.directory and not entry.is_standing}
    is_one_turn = (one.fact.session, one.fact.turn) == (other.fact.session, other.fact.turn)
    return len(speakers) <= 1 and len(directories) <= 1 and not is_one_turn
