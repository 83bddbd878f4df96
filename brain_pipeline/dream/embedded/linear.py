"""A linear classifier over named features and an embedding, kept as a table that a person can read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.embeddings import Vectors

# The rows for the embedding's dimensions are named #0, #1 and so on, and come first.
DIMENSION = "#"


@dataclass(frozen=True)
class Linear:
    labels: list[str]
    rows: dict[str, int]
    weights: Vectors

    def scores(self, features: Iterable[str], vector: Vectors | None) -> Vectors:
        total: Vectors = self.weights[sorted(self.rows[name] for name in features if name in self.rows)].sum(axis=0)
        return total if vector is None else total + vector @ self.weights[: len(vector)]

    def odds(self, features: Iterable[str], vector: Vectors | None) -> dict[str, float]:
        """The probability of each label."""
        return dict(zip(self.labels, softmax(self.scores(features, vector)).tolist(), strict=True))


def softmax(scores: Vectors) -> Vectors:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Vectors = powers / powers.sum(axis=-1, keepdims=True)
    return shares


@cache
def load(name: str) -> Linear:
    header, *lines = (DATA / f"{name}.tsv").read_text("utf-8").splitlines()
    cells = [line.split("\t") for line in lines]
    weights = np.array([row[1:] for row in cells], np.float32) / np.float32(100)
    return Linear(header.split("\t")[1:], {row[0]: place for place, row in enumerate(cells)}, weights)


def save(path: Path, labels: Sequence[str], features: Sequence[str], weights: Vectors) -> None:
    """Weights are written in hundredths."""
    rows = [["feature", *labels]]
    rows += [[name, *map(str, row)] for name, row in zip(features, np.rint(weights * 100).astype(int), strict=True)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
