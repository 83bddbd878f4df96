"""Whether a later statement takes the place of an earlier one. When unsure, it does not."""

from brain_pipeline.dream.embedded.stance import NAMES, Stance
from brain_pipeline.dream.embedded.words import listed, stem

_REGIONS = frozenset(map(stem, listed("regions")))
# A statement that says more than this besides would take too much with it into History.
_MOST_LOST = 5


def supersedes(new: Stance, old: Stance) -> bool:
    if new.is_aside:
        return False
    if shared := new.attributes.keys() & old.attributes.keys():
        return any(_differs(key[1], new, old.attributes[key], new.attributes[key]) for key in shared)
    if old.is_past and not old.updates:
        return False
    if new.people - old.people and not (new.updates and _covers(new, old, 1.0) and not _is_about_other(new, old)):
        return False
    return _gives_up(new, old) or _revalues(new, old)


def is_rival(new: Stance, old: Stance) -> bool:
    """Whether the two may speak of the same thing, so that a reader should meet the later first."""
    shared = new.words & old.words
    return bool(new.attributes.keys() & old.attributes.keys()) or 2 * len(shared) >= max(1, len(old.words))


def _differs(attribute: str, new: Stance, before: frozenset[str], after: frozenset[str]) -> bool:
    if before <= after or after <= before or _abbreviates(before, after) or _abbreviates(after, before):
        return False
    if attribute == "home" and (before & after or (not new.updates and (before <= _REGIONS) != (after <= _REGIONS))):
        return False
    # People have many words for what they do, so a job changes only when they say so.
    return new.updates or attribute != "job"


def _abbreviates(short: frozenset[str], long: frozenset[str]) -> bool:
    return len(long) > 1 and any(sorted(word) == sorted(each[0] for each in long) for word in short)


def _is_about_other(new: Stance, old: Stance) -> bool:
    return not new.is_own


def _gives_up(new: Stance, old: Stance) -> bool:
    if not new.given_up or old.given_up or old.is_aside or old.people != new.people or not new.is_own == old.is_own:
        return False
    return new.given_up <= old.words and len(old.words - new.given_up) <= 3


def _covers(new: Stance, old: Stance, share: float) -> bool:
    return len(old.topic & new.words) >= share * len(old.topic) > 0


def _revalues(new: Stance, old: Stance) -> bool:
    kinds = new.values.keys() & old.values.keys()
    changed = {kind for kind in kinds if not new.values[kind] & old.values[kind] or _narrows(kind, new, old)}
    if not changed or _contrast(new, old) or len(old.words - new.words) > _MOST_LOST:
        return False
    if changed == {NAMES}:
        rest = old.words - old.values[NAMES]
        is_same_thing = len(rest & new.words) >= 0.6 * len(rest) > 0 and len(old.values) == 1
        equal = new.is_equation and old.is_equation and rest == new.words - new.values[NAMES]
        return is_same_thing and (new.replaces or equal)
    if NAMES in changed:
        return False
    if new.updates:
        return _covers(new, old, 0.5)
    return not new.is_past and bool(old.topic) and new.topic == old.topic


def _narrows(kind: str, new: Stance, old: Stance) -> bool:
    """Each has a value that the other lacks, besides one that they share: "Tuesday at 2" and "Tuesday at 4"."""
    return (
        kind == "number"
        and new.updates
        and bool(new.values[kind] - old.values[kind] and old.values[kind] - new.values[kind])
    )


def _contrast(new: Stance, old: Stance) -> bool:
    """Whether they set different words before the same one: "history essay" and "economics essay"."""
    return any(
        not (new.modifiers[word] & old.words or old.modifiers[word] & new.words)
        for word in new.modifiers.keys() & old.modifiers.keys()
        if word.isalpha() and word not in listed("function")
    )
