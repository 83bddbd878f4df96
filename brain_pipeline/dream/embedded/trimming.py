"""A run-on sentence without the clauses at either end that only lead up to a request."""

import re
from dataclasses import replace

from brain_pipeline.dream.embedded.names import capitalised, find_undertakings
from brain_pipeline.dream.embedded.reader import by_itself
from brain_pipeline.dream.embedded.reference import dangles, points_back
from brain_pipeline.dream.embedded.units import Stretch, Unit
from brain_pipeline.models.adapters import Adapted

_JOINT = re.compile(r", (and|but|so) (?:now )?(?=I\b|[Ww]e\b|my )")
_SHORTEST = 20
# A clause that may undo or limit the rest always stays.
_QUALIFIES = re.compile(r"(?i)\d|\b(?:not|no|never|instead|only|unless|if|against|down|decided|chose)\b|n['’]t\b")
# The worth below which a clause goes, and the probability that what is left needs of being kept and understood.
_IDLE, _CLEAR = 0.4, 0.7


def trimmed(stretch: Stretch, unit: Unit, tuned: Adapted) -> Unit:
    joints = list(_JOINT.finditer(unit.turn.text, *unit.span)) if len(unit.text.split()) >= _SHORTEST else []

    def part(start: int, end: int) -> Unit:
        return replace(unit, span=(start, end))

    def can_go(clause: Unit, rest: Unit) -> bool:
        if _QUALIFIES.search(clause.text) or any(capitalised(clause.text)) or any(find_undertakings(clause.text)):
            return False
        if by_itself(stretch, clause, tuned).grades[0] < 1 - _IDLE:
            return False
        left = by_itself(stretch, rest, tuned)
        return bool(left.grades[0] < 1 - _CLEAR and left.alone[0] >= _CLEAR)

    start, end = unit.span
    while joints and can_go(part(joints[-1].end(), end), part(start, joints[-1].start())):
        end = joints.pop().start()
    for joint in joints:
        rest = part(joint.end(), end)
        # What comes before "so" is the reason.
        is_needed = joint[1] == "so" or points_back(rest.text) or dangles(rest.text)
        if is_needed or not can_go(part(start, joint.start()), rest):
            break
        start = joint.end()
    return part(start, end)
