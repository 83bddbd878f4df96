"""Fitting the linear classifiers, which are kept as tables."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.embeddings import Embedder, Vectors
from training.corpus import FOLDER

_RAREST_FEATURE = 25
# Scaling unit vectors up penalises their weights less.
_EMBEDDING_SCALE = 6.0
_PENALTY = 5.0


def fit_names(embedder: Embedder) -> None:
    rows = (line.split(": ") for line in (FOLDER / "names.txt").read_text("utf-8").splitlines())
    kinds, names = zip(*((kind, name) for kind, listing in rows for name in listing.split(", ")), strict=True)
    labels, vectors = sorted(set(kinds)), embedder.embed(names)
    inputs = np.hstack([vectors * _EMBEDDING_SCALE, np.ones((len(names), 1), np.float32)])
    weights = _regression(inputs, [labels.index(kind) for kind in kinds], rate=1.0)
    weights[:-1] *= _EMBEDDING_SCALE
    dimensions = [f"{linear.DIMENSION}{place}" for place in range(embedder.dimensions)]
    linear.save(DATA / "names.tsv", labels, [*dimensions, "<bias>"], weights)


def fit_table(name: str, labels: Sequence[str], found: Sequence[set[str]], targets: Sequence[int]) -> None:
    counts = Counter(feature for each in found for feature in each)
    common = sorted(feature for feature, count in counts.items() if count >= _RAREST_FEATURE)
    inputs = np.array([[feature in each for feature in common] for each in found], np.float32)
    # Many features go together, and a full step would overshoot.
    linear.save(DATA / f"{name}.tsv", labels, common, _regression(inputs, targets, rate=0.5))


def _regression(inputs: Vectors, targets: Sequence[int], rate: float) -> Vectors:
    """Multinomial logistic regression with a squared penalty, by gradient descent with momentum."""
    wanted = np.eye(max(targets) + 1, dtype=np.float32)[list(targets)]
    weights = np.zeros((inputs.shape[1], wanted.shape[1]), np.float32)
    speed = np.zeros_like(weights)
    for _ in range(200):
        slope = (inputs.T @ (linear.softmax(inputs @ weights) - wanted) + _PENALTY * weights) / len(inputs)
        speed = 0.93 * speed - rate * slope
        weights += speed
    return weights
