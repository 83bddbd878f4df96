"""Whether a later statement takes the place of an earlier one. When unsure, it does not."""

from enum import IntEnum

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.comparison import Side, compare, likeness
from brain_pipeline.dream.embedded.matters import NAMED, NONE
from brain_pipeline.dream.embedded.values import DATE, DECISIVE
from brain_pipeline.sessions.sentences import sentence_spans

YES, NO = "yes", "no"

# Each pair of numbers is the least odds that two statements are on the same matter, and that the later is a change.
# To be put together, and to be put together across pages:
_NEAR = (0.15, 0.05)
_RIVAL = (0.65, 0.4)
# To retire the earlier. Less is asked where the comparison has a feature that is seldom wrong.
_SURE = (0.72, 0.78)
_SIGNS = {
    "<attribute differs, announced>": (0.4, 0.25),
    "<another home or job, announced>": (0.4, 0.5),
    "<denies it, announced>": (0.25, 0.25),
    "<only the value differs, announced>": (0.4, 0.25),
    "<only the value differs, stated>": (0.65, 0.4),
    "<only a denial differs, stated>": (0.65, 0.1),
    "<exact attribute differs, stated>": (0.5, 0.15),
    "<denies it, stated>": (0.65, 0.5),
    "<another home or job, stated>": (0.65, 0.7),
}
# With no such sign, a pair needs one of these features and none of those.
_DIFFERENCES = {"<another value>", "<another name>", "<attribute differs>", "<denies it>", "<later replaces>"}
_DOUBTS = {"<another of its kind>", "<someone new>", "<later adds>", "<later supposes>", "<later recalls>"}
# A statement with more telling words than this besides would take too much with it into History.
_MOST_LOST = 3
# A statement with more words than this is about too much to be sure what it changes.
_LONGEST = 22
_LONGEST_RETIRED = 16
_DECISIVE = " (attribute)"


class Verdict(IntEnum):
    APART = 0
    # The later may be a change to the earlier, or probably is, so a reader should meet it first.
    NEAR = 1
    RIVAL = 2
    REPLACES = 3


def keywords(side: Side) -> list[str]:
    """Words under which to look for the statements that it could replace or be replaced by."""
    held = side.stance
    named = {name for _, name in held.attributes} | held.values.keys() & set(DECISIVE)
    words: frozenset[str] = frozenset()
    if named or _is_plain(side) or (held.denied and len(side.text.split()) <= _LONGEST):
        words, named = held.words, named | set(side.matters).intersection(NAMED)
    return sorted(words.union(name + _DECISIVE for name in named))


def is_decisive(keyword: str) -> bool:
    """Whether two statements that share just this keyword may be about the same thing."""
    return keyword.endswith(_DECISIVE)


def judge(new: Side, old: Side) -> Verdict:
    features = compare(new, old)
    suffix = "-lexical" if likeness(new, old) is None else ""
    same = linear.load(f"related{suffix}").odds(features, None)[YES]
    if same < _NEAR[0]:
        return Verdict.APART
    return verdict(new, old, features, same, linear.load(f"changes{suffix}").odds(features | new.wording, None)[YES])


def verdict(new: Side, old: Side, features: set[str], same: float, changed: float) -> Verdict:
    """What follows from the two classifiers' odds. Being fitted to brief statements, they are trusted on no others."""

    def reaches(least: tuple[float, float]) -> bool:
        return same >= least[0] and changed >= least[1]

    is_plain = _is_plain(new) and _is_plain(old)
    bars = [least for sign, least in _SIGNS.items() if sign in features]
    if is_plain and features & _DIFFERENCES and not features & _DOUBTS and _stands_for(new, old):
        bars.append(_SURE)
    if any(map(reaches, bars)) and _loses_little(new, old):
        return Verdict.REPLACES
    if bars and reaches(_RIVAL):
        return Verdict.RIVAL
    return Verdict.NEAR if reaches(_NEAR) and (is_plain or "<attribute differs>" in features) else Verdict.APART


def _stands_for(new: Side, old: Side) -> bool:
    """Whether the earlier is one firm statement, and the later speaks of it and of little else."""
    after, before = new.stance, old.stance
    dates = before.values.get(DATE, frozenset())
    # A later occasion does not undo one that has passed.
    has_passed = any(value.split()[1] < (new.said_on or "") for value in dates) and not after.updates
    if has_passed or len(dates) > 1 or "supposes" in before.cues or len(sentence_spans(old.text, code=False)) > 1:
        return False
    if len(old.text.split()) > _LONGEST_RETIRED:
        return False
    is_linked = bool(after.words & before.words or after.values.keys() & before.values.keys())
    adds_little = len(after.words - before.words - after.names) <= _MOST_LOST + after.updates
    return is_linked and adds_little and len(before.names - after.words) <= _MOST_LOST


def _is_plain(side: Side) -> bool:
    return side.matters != [NONE] and len(side.text.split()) <= _LONGEST


def _loses_little(new: Side, old: Side) -> bool:
    """A claim goes to History whole, so it must not hold much that is still true."""
    after, before = new.stance, old.stance
    counts = [sum(len(each.values.get(kind, ())) for kind in before.values) for each in (after, before)]
    has_more_values = counts[1] > max(1, counts[0])
    # What happened stays true, though a meeting that was moved can be moved again.
    is_event = before.is_past and not (before.updates or before.attributes)
    most = _MOST_LOST * (2 if after.attributes.keys() & before.attributes.keys() else 1)
    return len(before.words - after.words - before.names) <= most and not has_more_values and not is_event
