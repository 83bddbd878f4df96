"""The index's unit of storage: some documents as a few arrays, written once and read through memory maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from brain_pipeline.models.embeddings import Vectors
from brain_pipeline.recall.search.terms import Terms

# A row is a turn, a summary, a claim or the head of a page.
ROW = np.dtype(
    [
        # A hash of all that the row was made from, by which it is reused when its document changes.
        ("key", np.uint64),
        ("kind", np.uint8),
        ("traits", np.uint8),
        ("speaker", np.uint32),
        # Days are ordinals, and 0 is unknown. `events` has the first and last day of two dates that the text names.
        ("day", np.int32),
        ("events", np.int32, (2, 2)),
        ("embedded", np.bool_),
        # How many of `terms` and of `signs` are this row's.
        ("terms", np.int32),
        ("signs", np.int32),
    ]
)

Rows = NDArray[np.void]
Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Content:
    """Some rows, with their terms, vectors and tokens' signs laid end to end."""

    rows: Rows
    terms: Terms
    vectors: Vectors
    signs: NDArray[np.uint8]
    # The version of the embedding model, or empty where there are no vectors.
    model: str

    def without_vectors(self) -> "Content":
        rows = self.rows.copy()
        rows["embedded"], rows["signs"] = False, 0
        return replace(self, rows=rows, vectors=self.vectors[:, :0], signs=self.signs[:0, :0], model="")

    def split(self, starts: Numbers) -> list["Content"]:
        """The parts between these rows. The last number is the end."""
        terms, signs = (offsets(self.rows[count])[starts].tolist() for count in ("terms", "signs"))
        rows = starts.tolist()
        return [
            Content(
                self.rows[rows[n] : rows[n + 1]],
                self.terms[terms[n] : terms[n + 1]],
                self.vectors[rows[n] : rows[n + 1]],
                self.signs[signs[n] : signs[n + 1]],
                self.model,
            )
            for n in range(len(rows) - 1)
        ]


def offsets(counts: Sequence[int] | NDArray[np.integer]) -> Numbers:
    """Where each of some runs starts, and where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts, dtype=np.int64)])


def joined(parts: Sequence[Content]) -> Content:
    """One or more parts, end to end. Vectors of any model but the last one used are dropped."""
    last = next((part for part in reversed(parts) if part.model), parts[-1])
    parts = [part.without_vectors() if part.model not in ("", last.model) else part for part in parts]
    width = last.vectors.shape[1]
    return Content(
        np.concatenate([part.rows for part in parts], dtype=ROW),
        np.concatenate([part.terms for part in parts]),
        np.concatenate([p.vectors if p.model else np.zeros((len(p.rows), width), np.float32) for p in parts]),
        np.concatenate([part.signs for part in parts if part.model == last.model]),
        last.model,
    )


@dataclass(frozen=True)
class Document:
    """A session or a page."""

    id: str
    # The session's digest, or the id of the page's blob.
    version: str
    # JSON values that a reader needs beside the rows.
    details: dict[str, Any]
    content: Content


@dataclass(frozen=True)
class Postings:
    """For each term in `terms`, from its place in `starts` on: the rows that have it, and how often."""

    terms: Terms
    starts: Numbers
    rows: NDArray[np.int32]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, content: Content) -> Self:
        rows = np.repeat(np.arange(len(content.rows), dtype=np.uint64), content.rows["terms"])
        pairs, counts = np.unique(content.terms.astype(np.uint64) << 32 | rows, return_counts=True)
        terms, sizes = np.unique((pairs >> 32).astype(np.uint32), return_counts=True)
        return cls(terms, offsets(sizes), pairs.astype(np.int32), np.minimum(counts, 255).astype(np.uint8))


_CONTENT_ARRAYS = ("rows", "terms", "vectors", "signs")


class Segment:
    def __init__(self, listing: list[tuple[str, str, dict[str, Any], int]], content: Content, postings: Postings):
        # Each document's id, version, details and number of rows.
        self.listing = listing
        self.content = content
        self.postings = postings
        self.documents = [
            Document(*entry[:3], part)
            for entry, part in zip(listing, content.split(offsets([entry[3] for entry in listing])), strict=True)
        ]

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        content = joined([document.content for document in documents])
        listing = [(each.id, each.version, each.details, len(each.content.rows)) for each in documents]
        return cls(listing, content, Postings.of(content))

    def save(self, folder: Path) -> None:
        (folder / "documents.json").write_bytes(orjson.dumps([self.content.model, self.listing]))
        for name in _CONTENT_ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self.content, name))
        for name, array in vars(self.postings).items():
            np.save(folder / f"postings-{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        def mapped(name: str) -> NDArray[Any]:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        model, listing = orjson.loads((folder / "documents.json").read_bytes())
        rows, terms, vectors, signs = map(mapped, _CONTENT_ARRAYS)
        postings = Postings(*(mapped(f"postings-{name}") for name in Postings.__annotations__))
        return cls(listing, Content(rows, terms, vectors, signs, model), postings)
