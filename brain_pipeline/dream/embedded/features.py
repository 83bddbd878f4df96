"""What the networks are told of each unit besides its words: its meaning, its form and its place among the others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.dream.embedded.clauses import caption
from brain_pipeline.dream.embedded.encoding import Arrays
from brain_pipeline.dream.embedded.reference import SIGNS
from brain_pipeline.dream.embedded.themes import THEMES, theme_words
from brain_pipeline.dream.embedded.units import Stretch, Unit
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.models.embeddings import Embedder, Vectors, unit

DIMENSIONS = 384
# Search embeds this many sentences of a turn too. The rest of a longer turn has no vectors.
_EMBEDDED_SENTENCES = 32


def features(stretch: Stretch, embedder: Embedder | None) -> Arrays:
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
    return {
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
    return _products(has)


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
    of_turn = unit(np.add.reduceat(vectors, np.flatnonzero(np.diff(turn, prepend=-1))))[turn]
    pairs: list[NDArray[Any]] = [
        _products(vectors),
        _products(of_turn),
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


def _products(rows: Vectors) -> Vectors:
    # `@` would wake BLAS's threads, which then spin for far longer than this takes.
    products: Vectors = np.einsum("ik,jk->ij", rows, rows)
    return products
