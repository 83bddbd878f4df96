"""How a later statement differs from an earlier one, as named features for a classifier."""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brain_pipeline.dream.embedded import labels
from brain_pipeline.dream.embedded.matters import matters_of
from brain_pipeline.dream.embedded.stance import Stance, stance
from brain_pipeline.dream.embedded.values import DATE, DECISIVE
from brain_pipeline.dream.embedded.words import terms
from brain_pipeline.models.embeddings import Vectors, unit

# A home may be named by its street, town or country, and a job or a person in several ways.
_LOOSELY_NAMED = ("home", "job", "employer", "name")
_SOLE = {"another value": "the value differs", "denies it": "a denial differs"}
_DIFFERENCES = {
    "exact attribute differs",
    "another value",
    "another name",
    "attribute differs",
    "denies it",
    "another home or job",
}
_EXCUSES = {"later hedges", "someone new", "another subject", "another of its kind", "the same attribute"}


@dataclass(eq=False)
class Side:
    """One of two statements that are compared. Most comparisons end at the vector, so the rest is read when needed."""

    text: str
    said_on: str | None
    vector: Vectors | None
    question: str | None = None

    @cached_property
    def stance(self) -> Stance:
        return stance(self.text, self.said_on, self.question)

    @cached_property
    def matters(self) -> list[str]:
        return matters_of(self.text, self.vector)

    @cached_property
    def wording(self) -> set[str]:
        return labels.features(self.text)

    @cached_property
    def terms(self) -> set[str]:
        return terms(self.text)


def packed(vector: Vectors) -> str:
    """A vector as text, a byte to a dimension. A fact keeps it, so that nothing is embedded again to be compared."""
    return b64encode(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()).decode()


def unpacked(text: str) -> Vectors:
    return unit(np.frombuffer(b64decode(text), np.int8).astype(np.float32))


def likeness(one: Side, other: Side) -> float | None:
    return None if one.vector is None or other.vector is None else float(one.vector @ other.vector)


def compare(new: Side, old: Side) -> set[str]:
    after, before = new.stance, old.stance
    found = {*_topics(new, old), *_values(after, before), *_holders(after, before), *_cues(after, before)}
    # A linear classifier cannot tell by itself that a difference counts only where nothing explains it away.
    if not found & _EXCUSES:
        way = "announced" if after.updates else "stated"
        found |= {way, *(f"{difference}, {way}" for difference in found & _DIFFERENCES)}
        if "the same words" in found:
            found |= {f"only {what}, {way}" for feature, what in _SOLE.items() if feature in found}
    return {"<bias>", *(f"<{feature}>" for feature in found)}


def _over(name: str, amount: float, *steps: float) -> Iterator[str]:
    return (f"{name} over {step}" for step in steps if amount > step)


def _topics(new: Side, old: Side) -> Iterator[str]:
    after, before = new.stance, old.stance
    shared = after.words & before.words
    lost, gained = before.words - after.words - before.names, after.words - before.words - after.names
    yield from _over("likeness", likeness(new, old) or 0, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8)
    yield from _over("shared words", len(shared), 0, 1, 2)
    yield from _over("shared terms", len(new.terms & old.terms), 0, 1, 2)
    yield from _over("share of the earlier", len(shared) / max(1, len(shared | lost)), 0.2, 0.4, 0.6, 0.9)
    yield from _over("lost words", len(lost), 0, 1, 2, 4, 6)
    yield from _over("gained words", len(gained), 0, 1, 2, 4, 6)
    yield from (f"both on {matter}" for matter in new.matters if matter in old.matters)
    yield f"from {old.matters[0]} to {new.matters[0]}"
    if lost and gained:
        yield from ("each has words of its own", *([] if after.updates else ["other words, unannounced"]))
    is_named = shared or before.values.keys() & set(DECISIVE)
    if is_named and before.words == after.words and (after.updates or not after.is_past):
        yield "the same words"
    if after.names & before.names:
        yield "a shared name"
    if after.names - before.words and before.names - after.words:
        yield from ("another name", f"another name, on {old.matters[0]}")
        if old.matters[0] == new.matters[0] in ("home", "job") and not after.subject - before.words:
            yield "another home or job"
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
