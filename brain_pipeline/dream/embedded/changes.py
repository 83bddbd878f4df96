"""Whether a later statement takes the place of an earlier one. When unsure, it does not."""

from brain_pipeline.dream.embedded.stance import Clause, Stance
from brain_pipeline.dream.embedded.values import DATE, DECISIVE

# A statement with more telling words than this besides would take too much with it into History.
_MOST_LOST = 3
# A statement with more telling words than this is about too much to be sure what it changes.
_LONGEST = 12
_MOVABLE = {DATE, "clock", "weekday", "money"}


def supersedes(new: Stance, old: Stance) -> bool:
    if new.is_aside:
        return False
    if shared := new.attributes.keys() & old.attributes.keys():
        return any(_differs(key[1], new, old.attributes[key], new.attributes[key]) for key in shared)
    if new.people != old.people and new.is_own != old.is_own:
        return False
    if old.is_aside or len(new.words) > _LONGEST:
        return False
    if _gives_up(new, old):
        return True
    if _contrast(new, old) or len(old.words - new.words - old.names) > _MOST_LOST:
        return False
    if valued := [clause for clause in old.clauses if clause.values]:
        # A statement goes to History whole, so none of its values may still hold.
        return all(any(_revalues(after, before, new, old) for after in new.clauses) for before in valued)
    return _renames(new, old)


def is_rival(new: Stance, old: Stance) -> bool:
    """Whether the later may be a change to the earlier, so that a reader should meet it first."""
    if new.attributes.keys() & old.attributes.keys():
        return True
    shared = len(new.words & old.words)
    kinds = [{kind for clause in each.clauses for kind in clause.values} for each in (new, old)]
    may_differ = new.updates or kinds[0] & kinds[1] or (new.names - old.words and old.names - new.words)
    return bool(may_differ) and shared > 0 and (2 * shared >= len(old.words) or len(old.words) <= 4)


def _differs(attribute: str, new: Stance, before: frozenset[str], after: frozenset[str]) -> bool:
    if before <= after or after <= before or _abbreviates(before, after) or _abbreviates(after, before):
        return False
    # A home may be named by its street, town or country, and a job in many words, so these change only when said to.
    return not (attribute == "home" and before & after) and (new.updates or attribute not in ("home", "job"))


def _abbreviates(short: frozenset[str], long: frozenset[str]) -> bool:
    return len(long) > 1 and any(sorted(word) == sorted(each[0] for each in long) for word in short)


def _gives_up(new: Stance, old: Stance) -> bool:
    if not new.given_up or old.given_up or old.people != new.people or old.is_own != new.is_own:
        return False
    holding = any(new.given_up <= clause.topic and not clause.is_past for clause in old.clauses)
    return holding and len(old.words - new.given_up) <= _MOST_LOST


def _revalues(after: Clause, before: Clause, new: Stance, old: Stance) -> bool:
    """Whether `after` gives another date, amount or version to what `before` gave one."""
    kinds = after.values.keys() & before.values.keys()
    changed = {kind for kind in kinds if not after.values[kind] & before.values[kind]}
    if not changed or (after.names - old.words and before.names - new.words):
        return False
    # Other numbers, or several at once, are a sum or a list.
    counted = [(kind, each) for clause in (before, after) for kind, each in clause.values.items() if "number" in kind]
    if any(len(each) > 1 or (kind in before.values and kind not in changed) for kind, each in counted):
        return False
    # What happened stays true, though a meeting that was moved can be moved again.
    if before.is_past and not (before.updates and len(old.clauses) <= 2 and changed & _MOVABLE):
        return False
    # A vaguer or a sharper date is the same date, and a later occasion does not undo one that has passed.
    if DATE in changed and (_overlap(after, before) or (not after.updates and _has_passed(before, new.said_on))):
        return False
    lost, gained = before.topic - new.words, after.topic - old.words
    # "Our dog weighs" is not "I weigh", nor "the café across the road" "our café".
    if gained and (before.opens_with_speaker > after.opens_with_speaker or before.is_speakers > after.is_speakers):
        return False
    if changed.intersection(DECISIVE) and not (lost and gained) and (after.updates or not gained):
        return True
    if not after.updates and not (new.updates and len(new.words) <= 6 and not after.is_past and not gained):
        is_plain = len(before.topic) > 1 or (before.topic and before.holds and after.holds)
        return not after.is_past and bool(is_plain) and after.topic == before.topic and new.people == old.people
    shared = before.topic & (after.topic if len(new.words) > 8 else new.words)
    # Where each speaks of something that the other does not, as with "gym" and "broadband", they need more in common.
    is_enough = len(shared - before.names) >= 2 * len(lost) if gained else len(shared) >= len(lost)
    return bool(shared) and is_enough and len(gained) <= len(shared) + 1


def _overlap(one: Clause, other: Clause) -> bool:
    spans = [[value.split() for value in clause.values[DATE]] for clause in (one, other)]
    return any(a[0] <= b[1] and b[0] <= a[1] for a in spans[0] for b in spans[1])


def _has_passed(clause: Clause, today: str | None) -> bool:
    return today is not None and all(value.split()[1] < today for value in clause.values[DATE])


def _renames(new: Stance, old: Stance) -> bool:
    """Whether another tool, person or place has the part that one had: "we moved our bugs to Linear"."""
    before, after = old.clauses[0].names - new.words, new.names - old.words
    rest = old.clauses[0].topic - before
    if (
        new.attributes
        or old.attributes
        or not before
        or not after
        or not rest
        or (old.clauses[0].is_past and not old.replaces)
    ):
        return False
    if new.is_equation and old.is_equation and rest == new.clauses[0].topic - after:
        return True
    return (new.replaces and new.people <= old.people) and any(
        clause.names & after and len(rest & clause.topic) >= 0.6 * len(rest) and clause.topic <= after | old.words
        for clause in new.clauses
    )


def _contrast(new: Stance, old: Stance) -> bool:
    """Whether they set different words before the same one: "history essay" and "economics essay"."""
    return any(
        not (new.modifiers[word] & old.words or old.modifiers[word] & new.words)
        for word in new.modifiers.keys() & old.modifiers.keys()
        if word.isalpha()
    )
