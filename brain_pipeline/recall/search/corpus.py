"""Segments read as one table of rows, of which only the current documents' rows are live."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.models.embeddings import Vectors
from brain_pipeline.recall.search.rows import Kind
from brain_pipeline.recall.search.segment import ROW, Document, Numbers, Segment, offsets

Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]

# BM25's usual constants.
_SATURATION = 1.2
_LENGTH_EFFECT = 0.6
# Long replies use every word sooner or later, so they count for little in deciding how common one is.
_REPLY_SHARE = 0.2
# A word that is nowhere is more often the query's own phrasing than its subject.
_ABSENT_SHARE = 0.5


@dataclass(frozen=True)
class Matches:
    """The live rows that hold one term, in order, and BM25's value for each."""

    rows: Numbers
    strengths: Scores
    rarity: float


class Corpus:
    def __init__(self, segments: Sequence[Segment], current: Mapping[str, Document], model: str | None) -> None:
        self._segments = segments
        self._model = model
        self._segment_starts = offsets([len(segment.content.rows) for segment in segments])
        self.documents = [document for segment in segments for document in segment.documents]
        sizes = [len(document.content.rows) for document in self.documents]
        is_current = [current.get(document.id) is document for document in self.documents]
        # The first row of each document, and the document of each row.
        self.starts = offsets(sizes)
        self.owner = np.repeat(np.arange(len(sizes)), sizes)
        self.numbers = {each.id: number for number, each in enumerate(self.documents) if is_current[number]}
        self.live: Mask = np.array(is_current, np.bool_)[self.owner]
        self.count = int(self.live.sum())
        self.rows = np.concatenate([np.zeros(0, ROW), *(segment.content.rows for segment in segments)])
        self.kind = self.rows["kind"].copy()
        self.traits = self.rows["traits"].copy()
        of_model = np.array([segment.content.model == model for segment in segments], np.bool_)
        self.embedded: Mask = self.rows["embedded"] & np.repeat(of_model, np.diff(self._segment_starts))
        self._offsets = {name: offsets(self.rows[name]) for name in ("terms", "signs")}
        self._shares = np.where(np.isin(self.kind, (Kind.ASSISTANT, Kind.MACHINE)), _REPLY_SHARE, 1.0)
        self._total_share = float(self._shares[self.live].sum())
        # A reply is long by nature, so a row is measured against its own kind.
        lengths, kinds = self.rows["terms"], self.kind[self.live]
        totals, counts = (np.bincount(kinds, weights, len(Kind)) + 1 for weights in (lengths[self.live], None))
        relative = lengths / (totals / counts)[self.kind]
        self._damping = (_SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative)).astype(np.float32)

    def __len__(self) -> int:
        return len(self.rows)

    def matches(self, term: int) -> Matches:
        found_rows, found_counts = [np.zeros(0, np.int64)], [np.zeros(0, np.uint8)]
        for start, segment in zip(self._segment_starts, self._segments, strict=False):
            postings = segment.postings
            place = postings.terms.searchsorted(np.uint32(term))
            if place < len(postings.terms) and postings.terms[place] == term:
                first, end = postings.starts[place : place + 2]
                found_rows.append(postings.rows[first:end] + start)
                found_counts.append(postings.counts[first:end])
        rows, counts = np.concatenate(found_rows), np.concatenate(found_counts, dtype=np.float32)
        live = self.live[rows]
        rows, counts = rows[live], counts[live]
        held = float(self._shares[rows].sum())
        rarity = math.log((self._total_share + 1) / (held + 0.5)) * (1 if len(rows) else _ABSENT_SHARE)
        return Matches(rows, counts * (_SATURATION + 1) / (counts + self._damping[rows]), rarity)

    def similarities(self, vector: Vectors) -> Scores:
        """The cosine of each row with a unit vector, and 0 for a row that has no vector."""
        found = np.zeros(len(self), np.float32)
        for start, segment in zip(self._segment_starts, self._segments, strict=False):
            if segment.content.model == self._model:
                found[start : start + len(segment.content.rows)] = segment.content.vectors @ vector
        return found

    def vectors(self, rows: Numbers, dimensions: int) -> Vectors:
        """The vectors of some rows, which must be in order. A row that has none gets zeros."""
        return np.concatenate(
            [
                segment.content.vectors[own - start]
                if segment.content.model == self._model
                else np.zeros((len(own), dimensions), np.float32)
                for segment, start, own in self._by_segment(rows)
            ]
        )

    def runs(self, name: str, rows: Numbers) -> tuple[NDArray[np.unsignedinteger], Numbers]:
        """The `terms` or `signs` of some rows, which must be in order, and where each row's begin."""
        starts = self._offsets[name]
        parts = []
        for segment, start, own in self._by_segment(rows):
            array = getattr(segment.content, name)
            firsts, ends = ((starts[at] - starts[start]).tolist() for at in (own, own + 1))
            parts += [array[first:end] for first, end in zip(firsts, ends, strict=True)]
        return np.concatenate(parts), offsets(starts[rows + 1] - starts[rows])

    def _by_segment(self, rows: Numbers) -> Iterator[tuple[Segment, int, Numbers]]:
        cuts = rows.searchsorted(self._segment_starts).tolist()
        for number, segment in enumerate(self._segments):
            if cuts[number] < cuts[number + 1]:
                yield segment, self._segment_starts[number], rows[cuts[number] : cuts[number + 1]]


def keyword_scores(matches: Sequence[Matches], size: int) -> Scores:
    """BM25, scaled so that a row of usual length with each term once scores 1."""
    scores = np.zeros(size, np.float32)
    total = sum(each.rarity for each in matches)
    for each in matches:
        scores[each.rows] += each.strengths * (each.rarity / total)
    return scores


def best(scores: Scores, among: Mask, count: int) -> Numbers:
    """The places of the `count` highest scores, in no order."""
    places = np.flatnonzero(among)
    return places if len(places) <= count else places[np.argpartition(-scores[places], count)[:count]]
