"""The units of a session with the reader's verdict on each, worded as a claim would quote them."""

from collections.abc import Iterator
from dataclasses import dataclass

from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.models import Models
from brain_pipeline.dream.embedded.names import Name, gives_name
from brain_pipeline.dream.embedded.reader import ACTED_ON, KINDS, Footing, read
from brain_pipeline.dream.embedded.reference import (
    dangles,
    is_anchored,
    is_elliptical,
    is_fragment,
    is_particular,
    is_rule,
    leans,
    muses,
    points_back,
)
from brain_pipeline.dream.embedded.trimming import trimmed
from brain_pipeline.dream.embedded.units import Stretch, Unit
from brain_pipeline.dream.embedded.words import is_foreign, specifics
from brain_pipeline.models.embeddings import Vectors
from brain_pipeline.wiki.markup import one_line

FOREIGN = "foreign"

_SHORTEST_FOREIGN_BYTES = 20
# What is left of the probability of standing alone.
_POINTS_NOWHERE, _LEANS_ON_NOTHING = 0.3, 0.55
# What is left of the worth of a musing, and the probability at which an assistant's sentence is wholly a report.
_MUSING, _SURELY_REPORTED = 0.55, 0.75
_NEAR_CHARACTERS = 300
# The worth below which a statement is not worth trimming.
_TRIMMED = 0.5
_REPORTED = ("outcome", "learning")
# An agent acts on instructions and preferences, so those labels need to be likelier than all the others together.
_SURELY_ACTED_ON = 0.6


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    unit: Unit
    # What it was read with, and its place there.
    stretch: Stretch
    at: int
    text: str
    label: str
    # The probability that it is worth keeping at all, and that it is more than a minor detail.
    worth: float
    weight: float
    footing: Footing
    themes: Vectors
    # The probability that it is on the same matter as each unit of the stretch.
    links: Vectors
    vector: Vectors | None
    # What the other side had said, where it needs that.
    answers: "Passage | None" = None
    # Whom its "he" or "she" means, from an earlier turn.
    about: Name | None = None

    @property
    def has_own_page(self) -> bool:
        """Whether it goes on the profile or with the preferences, whatever its matter."""
        return self.label in (*ACTED_ON, FOREIGN) or says_who(self.text)


def passages(stretch: Stretch, models: Models) -> Iterator[Passage]:
    verdicts = read(stretch, models)
    for at, unit in enumerate(stretch.units):
        kinds = dict(zip(KINDS, verdicts.kinds[at].tolist(), strict=True))
        if is_foreign(unit.text):
            is_kept = unit.is_statement and len(unit.text.encode()) >= _SHORTEST_FOREIGN_BYTES
            label, footing, minor, weight = FOREIGN, Footing(1.0, 0.0, 0.0, 0.0), 0.0, float(is_kept)
        else:
            label, footing = _label(unit, kinds), _checked(Footing(*verdicts.footings[at].tolist()), unit)
            minor, weight = _weighed(stretch, unit, kinds, *verdicts.grades[at, 1:].tolist())
            if minor + weight >= _TRIMMED and not stretch.is_between_people and (tuned := models.tuned("statements")):
                unit = trimmed(stretch, unit, tuned) if unit.turn.role == "user" else unit
        vector = verdicts.vectors[at] if verdicts.vectors[at].any() else None
        text, themes, links = _as_sentence(unit.text), verdicts.themes[at], verdicts.links[at]
        yield Passage(unit, stretch, at, text, label, minor + weight, weight, footing, themes, links, vector)


def _weighed(stretch: Stretch, unit: Unit, kinds: dict[str, float], minor: float, weight: float) -> tuple[float, float]:
    """The reader's probabilities of a minor detail and of more, where it is known to err."""
    if not unit.is_statement:
        return 0.0, 0.0
    if unit.turn.role != "user":
        # An assistant is quoted for what it did or found, whatever else it says.
        share = min(1.0, sum(kinds[kind] for kind in _REPORTED) / _SURELY_REPORTED) ** 2
        return minor * share, weight * share
    if muses(unit.text) and not (stretch.is_between_people or stretch.does_work):
        return minor * _MUSING, weight * _MUSING
    # It takes "I'm trying to…" for a passing task even where the versions and the sums are given.
    return minor, weight + is_particular(unit.text) * (minor + weight) * (1 - minor - weight)


def _checked(footing: Footing, unit: Unit) -> Footing:
    """Some wordings nearly always point back, most surely where the turn has something to point to."""
    text = unit.text
    has_antecedent = bool(specifics(unit.turn.text[max(0, unit.span[0] - _NEAR_CHARACTERS) : unit.span[0]]))
    # It does not matter who "they" are in "They made me team lead", and a friend's claim has few other chances.
    is_excused = text.startswith(("They ", "They've ")) or bool(unit.turn.speaker)
    if is_rule(text) and not unit.turn.speaker:
        return footing
    is_scrap = not unit.turn.speaker and is_fragment(text) and not says_who(text)
    if points_back(text) or is_elliptical(text) or is_scrap or (has_antecedent and gives_name(text)):
        alone = footing.alone**2 * (_POINTS_NOWHERE if has_antecedent or not is_excused else 1)
    elif dangles(text) or (has_antecedent and not unit.turn.speaker and leans(text) and not is_anchored(text)):
        alone = footing.alone * _LEANS_ON_NOTHING
    else:
        return footing
    scale = (1 - alone) / max(1 - footing.alone, 1e-6)
    return Footing(alone, footing.own_turn * scale, footing.other_side * scale, footing.earlier * scale)


def _label(unit: Unit, odds: dict[str, float]) -> str:
    if unit.turn.role != "user":
        return max(_REPORTED, key=odds.__getitem__)
    if sum(odds[label] for label in ACTED_ON) > _SURELY_ACTED_ON:
        return max(ACTED_ON, key=odds.__getitem__)
    return max((label for label in KINDS if label not in ("outcome", *ACTED_ON)), key=odds.__getitem__)


def _as_sentence(text: str) -> str:
    text = one_line(text).replace("**", "") or text
    first = text.partition(" ")[0].rstrip(",:")
    opened = text[:1].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text
    return opened + "." if text[-1:].isalnum() or text.endswith((")", "`", "%")) else opened
