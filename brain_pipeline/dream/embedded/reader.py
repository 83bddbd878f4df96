"""What the classifiers make of each statement. `training/` fits them.

Three opinions are blended, because they err in different places: the skimmer's, from the wording; the reader's, from a
few turns at a time; and that of a model which sees the statement by itself, as a reader of the wiki will.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from brain_pipeline.dream.embedded.encoding import Arrays, encoded
from brain_pipeline.dream.embedded.features import features
from brain_pipeline.dream.embedded.linear import softmax
from brain_pipeline.dream.embedded.models import Models, blended
from brain_pipeline.dream.embedded.themes import THEMES
from brain_pipeline.dream.embedded.units import Stretch, Unit
from brain_pipeline.dream.embedded.windows import read_in_windows
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.adapters import Adapted
from brain_pipeline.models.embeddings import Vectors
from brain_pipeline.models.networks import onnx_session

# Each kind of statement that lasts, with its folder in `notes/`.
KINDS = {
    "identity": "about",
    "relation": "people",
    "preference": "preferences",
    "instruction": "preferences",
    "decision": "decisions",
    "plan": "plans",
    "event": "events",
    "detail": "details",
    "learning": "learnings",
    "opinion": "opinions",
    "outcome": "work-done",
}
ACTED_ON = ("instruction", "preference")
# The scores for a statement by itself: for each grade, each kind, standing alone or not, and each theme or none.
SECOND_OPINION = (3, len(KINDS), 2, len(THEMES) + 1)
# The reader's share beside the skimmer's, and then the share of the statement by itself beside those two.
_READER, _BY_ITSELF = 0.7, 0.45
# Its share in the theme, if it stands alone.
_OWN_THEME = 0.35
# The probability of being worth nothing above which it is not read by itself.
_HOPELESS = 0.92


@dataclass(frozen=True, slots=True)
class Footing:
    """The probability that a statement is understood alone, and that it needs each kind of context."""

    alone: float
    own_turn: float
    other_side: float
    earlier: float


@dataclass(frozen=True)
class Verdicts:
    """Probabilities, a row for each unit."""

    # That it is not worth remembering, that it is a minor detail, and that it clearly is.
    grades: Vectors
    kinds: Vectors
    footings: Vectors
    themes: Vectors
    # That it is on the same matter as each other unit.
    links: Vectors
    vectors: Vectors


class Opinion(NamedTuple):
    """Probabilities for one statement, in the parts of `SECOND_OPINION`."""

    grades: Vectors
    kinds: Vectors
    alone: Vectors
    themes: Vectors


def read(stretch: Stretch, models: Models) -> Verdicts:
    given = features(stretch, models.embedder) | encoded([each.text for each in stretch.units])
    grades, kinds, footings, themes, links = skimmed = _run("skimmer", given)
    if (reader := models.tuned("reader")) and (tuned := models.tuned("statements")):
        closely = _run("reader", given | {"read": read_in_windows(stretch, reader)})
        grades, kinds, footings, themes = (blended(skimmed[part], closely[part], _READER) for part in range(4))
        links = blended(_either(links), _either(closely[4]), _READER)[..., 0]
        for at, each in enumerate(stretch.units):
            if each.is_statement and grades[at, 0] < _HOPELESS:
                own = by_itself(stretch, each, tuned)
                grades[at] = blended(grades[at], own.grades, _BY_ITSELF)
                kinds[at] = blended(kinds[at], own.kinds, _BY_ITSELF)
                alone, leans = blended(_either(footings[at, 0]), own.alone, _BY_ITSELF)
                footings[at] = alone, *(leans * footings[at, 1:] / (footings[at, 1:].sum() + 1e-9))
                themes[at] = blended(themes[at], own.themes, _OWN_THEME * alone)
    return Verdicts(grades, kinds, footings, themes, links, given["vectors"])


def by_itself(stretch: Stretch, unit: Unit, tuned: Adapted) -> Opinion:
    scores = np.split(tuned.scores(prompt(stretch, unit)), np.cumsum(SECOND_OPINION)[:-1])
    return Opinion(*map(softmax, scores))


def _either(odds: Vectors) -> Vectors:
    return np.stack([odds, 1 - odds], axis=-1)


def _run(name: str, given: Arrays) -> list[Vectors]:
    network = _network(name)
    odds: list[Vectors] = network.run(None, {each.name: given[each.name] for each in network.get_inputs()})
    return odds


@cache
def _network(name: str) -> Any:
    return onnx_session(DATA / f"{name}.onnx")


def prompt(stretch: Stretch, unit: Unit) -> str:
    """A statement as the tuned model reads it, after a word for who made it."""
    return f"{'friend' if stretch.is_between_people else unit.turn.role} {unit.text}"
