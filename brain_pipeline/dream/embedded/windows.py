"""A stretch of talk as the tuned model reads it: a few turns at a time, so that each unit is seen in its context."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from brain_pipeline.dream.embedded.clauses import caption
from brain_pipeline.dream.embedded.units import Stretch, Unit
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.models.adapters import Adapted
from brain_pipeline.models.embeddings import Embedder, Vectors

# In tokens. The cost of each grows with the length of its window.
SIZE = 150
_REPEATED = 24
_LONGEST_STATEMENT, _LONGEST_CONTEXT, _LONGEST_CHATTER = 72, 24, 6
_SHOWS = re.compile(r"(?i)\[\w+: (?:an? (?:photo|picture)\w* of )?")


@dataclass(frozen=True, slots=True)
class _Piece:
    ids: list[int]
    side: int
    # The place of its unit in the stretch. A turn's opening mark, a request, a picture and a repeat have none.
    at: int | None = None


@dataclass
class Window:
    ids: list[int]
    # It changes with the speaker.
    sides: list[int]
    # The tokens of each unit that is judged here, by its place in the stretch. The last is the mark that closes it.
    spans: dict[int, range] = field(default_factory=dict)

    def add(self, piece: _Piece) -> None:
        if piece.at is not None:
            self.spans[piece.at] = range(len(self.ids), len(self.ids) + len(piece.ids))
        self.ids += piece.ids
        self.sides += [piece.side] * len(piece.ids)

    def pooling(self) -> Vectors:
        """Times the tokens' vectors, it gives two for each unit: the mean of its own, and that of its closing mark."""
        weights = np.zeros((len(self.spans), 2, len(self.ids)), np.float32)
        for row, span in zip(weights, self.spans.values(), strict=True):
            row[0, span], row[1, span[-1]] = 1 / len(span), 1
        return weights


def read_in_windows(stretch: Stretch, tuned: Adapted) -> Vectors:
    """A row for each unit."""
    read = [
        np.einsum("upt,td->upd", window.pooling(), tuned.network(window.ids, window.sides))
        for window in windows(stretch, tuned.embedder)
    ]
    rows: Vectors = np.concatenate(read).reshape(len(stretch.units), -1)
    return rows


def windows(stretch: Stretch, embedder: Embedder, size: int = SIZE) -> list[Window]:
    """Each unit is judged in one of them. A window begins by repeating what was said just before it."""
    setting = "friends" if stretch.is_between_people else "code" if stretch.does_work else "help"
    opening = embedder.token_ids(setting)[:-1]
    found: list[Window] = []
    said: list[_Piece] = []
    for turn in _turns(stretch, embedder):
        for piece in turn:
            # A turn is kept whole where a window can hold it.
            needed = sum(len(each.ids) for each in turn) if piece is turn[0] else len(piece.ids)
            if not found or (found[-1].spans and len(found[-1].ids) + needed > size):
                found.append(Window(list(opening), [0] * len(opening)))
                for earlier in _last(said):
                    found[-1].add(earlier)
            found[-1].add(piece)
            said.append(piece)
    return [window for window in found if window.spans]


def _last(pieces: list[_Piece]) -> list[_Piece]:
    kept: list[_Piece] = []
    for piece in reversed(pieces):
        if not (room := _REPEATED - sum(len(each.ids) for each in kept)):
            break
        kept.insert(0, _Piece(piece.ids[-room:], piece.side))
    return kept


def _turns(stretch: Stretch, embedder: Embedder) -> Iterator[list[_Piece]]:
    start, end = embedder.token_ids("")
    side, speaker = 0, stretch.units[0].turn.speaker
    for (_, turn), units in groupby(enumerate(stretch.units), lambda each: (each[1].place, each[1].turn)):
        side = side ^ (turn.speaker != speaker) if stretch.is_between_people else int(turn.role != "user")
        speaker = turn.speaker
        pieces = [_Piece([start], side)]
        for at, unit in units:
            pieces.append(_Piece([*embedder.token_ids(unit.text)[1:-1][: _room(unit)], end], side, at))
            # The request that a statement was cut from shows what it is about.
            is_last = all(
                each.turn is not turn or each.around != unit.around for each in stretch.units[at + 1 : at + 2]
            )
            if is_last and not turn.speaker and specifics(rest := turn.text[unit.span[1] : unit.around[1]]):
                pieces.append(_Piece(embedder.token_ids(rest)[1:-1][:_LONGEST_CONTEXT], side))
        if span := caption(turn.text):
            shown = _SHOWS.sub("[", turn.text[slice(*span)])
            pieces.append(_Piece(embedder.token_ids(shown)[1:-1][:_LONGEST_CONTEXT], side))
        yield pieces


def _room(unit: Unit) -> int:
    if unit.is_statement:
        return _LONGEST_STATEMENT
    return _LONGEST_CONTEXT if specifics(unit.text) or unit.text.endswith("?") else _LONGEST_CHATTER
