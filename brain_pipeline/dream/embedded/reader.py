"""What a small network makes of each statement, seen among those around it. `training/reader.py` fits it."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from brain_pipeline.dream.embedded.clauses import caption
from brain_pipeline.dream.embedded.encoding import Arrays, encoded
from brain_pipeline.dream.embedded.models import Models, blended
from brain_pipeline.dream.embedded.reference import SIGNS
from brain_pipeline.dream.embedded.themes import THEMES, theme_words
from brain_pipeline.dream.embedded.units import Stretch, Unit
from brain_pipeline.dream.embedded.words import DATA, specifics
from brain_pipeline.models.embeddings import Embedder, Vectors, unit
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
DIMENSIONS = 384
# The scores that the tuned model gives: for each grade, for each kind, and for standing alone or not.
SECOND_OPINION = (3, len(KINDS), 2)
# The probability of being worth nothing above which the tuned model is not asked.
_HOPELESS = 0.92
# Search embeds this many sentences of a turn too. The rest of a longer turn is read on words alone.
_EMBEDDED_SENTENCES = 32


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


def read(stretch: Stretch, models: Models) -> Verdicts:
    arrays = inputs(stretch, models.embedder)
    grades, kinds, footings, themes, links = _network().run(None, arrays)
    for at, each in enumerate(stretch.units):
        if each.is_statement and grades[at, 0] < _HOPELESS and (tuned := models.tuned("statements")):
            grade, kind, alone = np.split(tuned.scores(prompt(stretch, each)), np.cumsum(SECOND_OPINION)[:-1])
            grades[at], kinds[at] = blended(grades[at], grade), blended(kinds[at], kind)
            needs = footings[at, 1:].sum(keepdims=True)
            stands, leans = blended(np.concatenate([footings[at, :1], needs]), alone)
            footings[at] = stands, *(leans * footings[at, 1:] / (needs + 1e-9))
    return Verdicts(grades, kinds, footings, themes, links, arrays["vectors"])


@cache
def _network() -> Any:
    return onnx_session(DATA / "reader.onnx")


def inputs(stretch: Stretch, embedder: Embedder | None) -> Arrays:
    units = stretch.units
    hits = np.zeros((len(units), len(THEMES) + 1), np.float32)
    for at, each in enumerate(units):
        for theme, count in theme_words(each.text).items():
            hits[at, theme] = min(count, 3)
    vectors = np.zeros((len(units), DIMENSIONS), np.float32)
    if embedder:
        # Whole sentences, since search embeds those too and so finds them done.
        early = [at for at, each in enumerate(units) if each.sentence < _EMBEDDED_SENTENCES]
        vectors[early] = embedder.embed([units[at].turn.text[slice(*units[at].around)] for at in early])
    shared = _shared_words(units)
    return encoded([each.text for each in units]) | {
        "vectors": vectors,
        "hits": hits,
        "marks": np.array([_marks(each) for each in units], np.float32),
        "traits": _traits(stretch, shared),
        **_relations(units, vectors, shared),
    }


def _shared_words(units: list[Unit]) -> Vectors:
    """How many telling words each two units have in common."""
    places: dict[str, int] = {}
    found = [[places.setdefault(word, len(places)) for word in specifics(each.text)] for each in units]
    has = np.zeros((len(units), len(places)), np.float32)
    for at, words in enumerate(found):
        has[at, words] = 1
    return has @ has.T


def _marks(unit: Unit) -> tuple[float, ...]:
    """What a unit shows by itself."""
    text = unit.text
    signs = (2 * (unit.is_statement and sign(text)) for sign in SIGNS)
    is_cut = unit.span[0] > unit.around[0], unit.span[1] < unit.around[1]
    return unit.is_statement, *is_cut, min(len(specifics(text)), 12) / 4, min(len(text), 300) / 100, *signs


def _traits(stretch: Stretch, shared: Vectors) -> Vectors:
    """Where each unit stands."""
    units = stretch.units
    turns = {each.place: each.turn.text for each in units}
    shows = {place: ("```" in text, bool(caption(text))) for place, text in turns.items()}
    return np.array(
        [
            (
                stretch.is_between_people,
                stretch.does_work,
                each.turn.role == "assistant",
                each.sentence == 0,
                at + 1 == len(units) or units[at + 1].place != each.place,
                each.place == 0,
                *shows[each.place],
                min(shared[at, :at].max(initial=0), 4) / 2,
            )
            for at, each in enumerate(units)
        ],
        np.float32,
    )


def _relations(units: list[Unit], vectors: Vectors, shared: Vectors) -> Arrays:
    """`neighbours` says which units to average for each kind of context, and `pairs` how each two are related."""
    order = np.arange(len(units))
    turn = np.unique([each.place for each in units], return_inverse=True)[1]
    voices = {voice: place for place, voice in enumerate(dict.fromkeys(each.voice for each in units))}
    voice = np.array([voices[each.voice] for each in units])
    behind, turns_behind = order[:, None] - order, turn[:, None] - turn
    same_turn, same_voice = turns_behind == 0, voice[:, None] == voice
    neighbours = np.array(
        [
            (behind == 1) & same_turn,
            (behind == 1) & ~same_turn,
            (behind == -1) & same_turn,
            same_turn & (behind != 0),
            turns_behind == 1,
            turns_behind == -1,
        ],
        np.float32,
    )
    of_turn = unit(same_turn.astype(np.float32) @ vectors)
    pairs = [
        vectors @ vectors.T,
        of_turn @ of_turn.T,
        np.minimum(shared, 3) / 2,
        shared > 0,
        same_turn,
        same_voice,
        abs(behind) == 1,
        np.log1p(abs(behind), dtype=np.float32) / 2,
        np.log1p(abs(turns_behind), dtype=np.float32),
    ]
    return {
        "neighbours": neighbours / np.maximum(neighbours.sum(axis=2, keepdims=True), 1),
        "pairs": np.stack(pairs, axis=2, dtype=np.float32),
    }


def prompt(stretch: Stretch, unit: Unit) -> str:
    """A statement as the tuned model reads it, after a word for who made it."""
    return f"{'friend' if stretch.is_between_people else unit.turn.role} {unit.text}"
