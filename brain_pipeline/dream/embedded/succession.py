"""Which entries are current. It follows from the facts alone, whatever the order in which they were filed."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from heapq import nlargest
from operator import attrgetter

from brain_pipeline.dream.embedded.changes import replaces
from brain_pipeline.dream.embedded.entries import Entries, Entry
from brain_pipeline.dream.embedded.keywords import is_decisive
from brain_pipeline.dream.embedded.models import Models

# How many entries on either side of one, under each of its keywords, it is compared with.
_REACH = 25
# The likeness that two entries need, less so much for each keyword in common.
_ALIKE = 0.45
_PER_KEYWORD = 0.2
# Without vectors: with no more keywords than this, one in common is enough.
_FEW = 4
# The likeness that one needs to retire another, unless both give a value to one attribute.
_CLOSE = 0.35
_RIVALS = 3


class Succession:
    def __init__(self, entries: Entries, models: Models, is_filed: Callable[[Entry], bool]) -> None:
        self._entries = entries
        self._models = models
        self._is_filed = is_filed
        self._under: dict[str, list[Entry]] = {}
        self._near: dict[tuple[Entry, bool], list[Entry]] = {}
        self._replaced: dict[tuple[Entry, Entry], bool] = {}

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
        return next((other for other in self._neighbours(entry, later=True) if self._supersedes(other, entry)), None)

    def superseded_by(self, entry: Entry) -> list[Entry]:
        return [other for other in self._neighbours(entry, later=False) if self._supersedes(entry, other)]

    def likest(self, entry: Entry, among: Callable[[Entry], bool], *, later: bool) -> list[Entry]:
        """The few entries that this one is likeliest to change, or to be changed by. The likeliest is first."""
        near = filter(among, self._neighbours(entry, later=later))
        return nlargest(_RIVALS, near, key=lambda other: _likeness(entry, other))

    def _neighbours(self, entry: Entry, *, later: bool) -> list[Entry]:
        """The entries near this one in time that have enough in common with it to be worth comparing, in order."""
        if (entry, later) not in self._near:
            self._near[entry, later] = self._find_neighbours(entry, later=later)
        return self._near[entry, later]

    def _find_neighbours(self, entry: Entry, *, later: bool) -> list[Entry]:
        self.load([entry])
        shared: Counter[Entry] = Counter()
        for word in entry.keywords:
            entries = self._under[word]
            at = bisect_left(entries, entry.order, key=attrgetter("order"))
            near = entries[at + 1 : at + 1 + _REACH] if later else entries[max(0, at - _REACH) : at]
            shared.update(near * 2 if is_decisive(word) else near)
        alike = (other for other, count in shared.items() if _is_alike(entry, other, count))
        return sorted((other for other in alike if _share_a_world(entry, other)), key=attrgetter("order"))

    def _supersedes(self, new: Entry, old: Entry) -> bool:
        may = new.fact.said_on is not None and (new.fact.role == "user" or old.fact.role != "user")
        if not may or new.fact.is_tentative or (old.fact.is_tentative and not self._is_filed(old)):
            return False
        if (new, old) not in self._replaced:
            is_close = _likeness(new, old) >= _CLOSE or bool(new.attributes & old.attributes)
            self._replaced[new, old] = is_close and replaces(new.side, old.side, self._models)
        return self._replaced[new, old]


def _likeness(one: Entry, other: Entry) -> float:
    if one.vector is None or other.vector is None:
        return _CLOSE * len(set(one.keywords) & set(other.keywords))
    return float(one.vector @ other.vector)


def _is_alike(one: Entry, other: Entry, keywords: int) -> bool:
    if one.vector is None or other.vector is None:
        return keywords > 1 or min(len(one.keywords), len(other.keywords)) <= _FEW
    return _likeness(one, other) >= _ALIKE - _PER_KEYWORD * keywords


def _share_a_world(one: Entry, other: Entry) -> bool:
    """Two people's homes, or two repositories' versions, are different things. So are two things said in one breath."""
    speakers = {entry.fact.speaker for entry in (one, other) if not entry.is_remembered}
    directories = {entry.directory for entry in (one, other) if entry.directory and not entry.is_standing}
    is_one_turn = (one.fact.session, one.fact.turn) == (other.fact.session, other.fact.turn)
    return len(speakers) <= 1 and len(directories) <= 1 and not is_one_turn
