"""How a later statement differs from an earlier one, as named features for a classifier."""

from collections.abc import Iterator

from brain_pipeline.dream.embedded.stance import Stance
from brain_pipeline.dream.embedded.values import DATE, DECISIVE

# A home may be named by its street, town or country, and a job or a person in several ways.
_LOOSELY_NAMED = ("home", "job", "employer", "name")
_SOLE = {"another value": "the value differs", "denies it": "a denial differs"}
_DIFFERENCES = {
    "exact attribute differs",
    "another value",
    "another name",
    "attribute differs",
    "denies it",
}
# A statement with more telling words than this besides would take too much with it into History.
_MOST_LOST = 3
_EXCUSES = {"later hedges", "someone new", "another subject", "another of its kind", "the same attribute"}


def compare(after: Stance, before: Stance) -> set[str]:
    found = {*_topics(after, before), *_values(after, before), *_holders(after, before), *_cues(after, before)}
    # A difference counts only where nothing explains it away.
    if not found & _EXCUSES:
        way = "announced" if after.updates else "stated"
        found |= {way, *(f"{difference}, {way}" for difference in found & _DIFFERENCES)}
        if "the same words" in found:
            found |= {f"only {what}, {way}" for feature, what in _SOLE.items() if feature in found}
    return found


def loses_little(after: Stance, before: Stance) -> bool:
    """A claim goes to History whole, so it must not hold much that is still true."""
    counts = [sum(len(each.values.get(kind, ())) for kind in before.values) for each in (after, before)]
    has_more_values = counts[1] > max(1, counts[0])
    # What happened stays true, though a meeting that was moved can be moved again.
    is_event = before.is_past and not (before.updates or before.attributes)
    most = _MOST_LOST * (2 if after.attributes.keys() & before.attributes.keys() else 1)
    return len(before.words - after.words - before.names) <= most and not has_more_values and not is_event


def _over(name: str, amount: float, *steps: float) -> Iterator[str]:
    return (f"{name} over {step}" for step in steps if amount > step)


def _topics(after: Stance, before: Stance) -> Iterator[str]:
    shared = after.words & before.words
    lost, gained = before.words - after.words - before.names, after.words - before.words - after.names
    yield from _over("shared words", len(shared), 0, 1, 2)
    yield from _over("share of the earlier", len(shared) / max(1, len(shared | lost)), 0.2, 0.4, 0.6, 0.9)
    yield from _over("lost words", len(lost), 0, 1, 2, 4, 6)
    yield from _over("gained words", len(gained), 0, 1, 2, 4, 6)
    if lost and gained:
        yield from ("each has words of its own", *([] if after.updates else ["other words, unannounced"]))
    is_named = shared or before.values.keys() & set(DECISIVE)
    if is_named and before.words == after.words and (after.updates or not after.is_past):
        yield "the same words"
    if after.names & before.names:
        yield "a shared name"
    if after.names - before.words and before.names - after.words:
        yield "another name"
    # "History essay" and "economics essay".
    for word in before.modifiers.keys() & shared:
        is_other = not after.modifiers[word] & before.words if word in after.modifiers else gained & after.subject
        if is_other and not before.modifiers[word] & after.words:
            yield "another of its kind"


def _values(new: Stance, old: Stance) -> Iterator[str]:
    for kind in new.values.keys() & old.values.keys():
        is_same = _overlap(new, old) if kind == DATE else bool(new.values[kind] & old.values[kind])
        family = "choice" if kind in DECISIVE else kind.split()[0]
        yield from (f"{'the same' if is_same else 'another'} {each}" for each in ("value", family))
    families = [{kind.split()[0] for kind in each.values} for each in (new, old)]
    if families[0] & families[1]:
        yield "values of one kind"
    if families[1] - families[0]:
        yield "a value unanswered" if families[0] else "only the earlier has a value"
    if families[0] and not families[1]:
        yield "only the later has a value"
    for key in new.attributes.keys() & old.attributes.keys():
        is_same = _is_same(new.attributes[key], old.attributes[key])
        yield "the same attribute" if is_same else "attribute differs"
        if not is_same and key[1] not in _LOOSELY_NAMED:
            yield "exact attribute differs"


def _holders(new: Stance, old: Stance) -> Iterator[str]:
    yield f"from {old.person} to {new.person}"
    if new.people - old.people or new.owners - old.words:
        yield "someone new"
    if old.people - new.people:
        yield "someone left out"
    if new.attributes and old.attributes and not new.attributes.keys() & old.attributes.keys():
        yield "another attribute or holder"
    gained, lost = new.subject - old.words, old.subject - new.words
    if gained and lost:
        yield "another subject"
    elif gained or lost:
        yield "a new subject" if gained else "the subject left out"
    elif old.subject:
        yield "the same subject"


def _cues(new: Stance, old: Stance) -> Iterator[str]:
    yield from (f"later {cue}" for cue in new.cues)
    yield from (f"{name} is past" for name, each in (("later", new), ("earlier", old)) if each.is_past)
    if new.hedges:
        yield "later hedges"
    if old.updates:
        yield "earlier updates"
    for one, other in ((new, old), (old, new)):
        if denied := one.denied & other.words - other.denied:
            yield "denies it" if denied == one.denied else "denies part of it"


def _is_same(one: frozenset[str], other: frozenset[str]) -> bool:
    return one <= other or other <= one or _abbreviates(one, other) or _abbreviates(other, one)


def _abbreviates(short: frozenset[str], long: frozenset[str]) -> bool:
    return len(long) > 1 and any(sorted(word) == sorted(each[0] for each in long) for word in short)


def _overlap(one: Stance, other: Stance) -> bool:
    """A vaguer or a sharper date is the same date."""
    spans = [[value.split() for value in each.values[DATE]] for each in (one, other)]
    return any(a[0] <= b[1] and b[0] <= a[1] for a in spans[0] for b in spans[1])
