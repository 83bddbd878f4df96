"""Refit the tables in `data/` from `training/`: `python -m brain_pipeline.dream.embedded.fit`."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.dream.embedded import labels, linear
from brain_pipeline.dream.embedded.themes import THEMES
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.errors import BrainError
from brain_pipeline.models.embeddings import DEFAULT_MODEL, Embedder, Vectors, load_embedder

_TRAINING = Path(__file__).parent / "training"
_FOLDS = 5
_RAREST_FEATURE = 5
# Scaling unit vectors up penalises their weights less than those of single words.
_EMBEDDING_SCALE = 6.0
_PENALTY = 5.0


def main() -> None:
    embedder = load_embedder(DEFAULT_MODEL, download=True)
    if embedder is None:
        raise BrainError(f"{DEFAULT_MODEL} could not be downloaded")
    sentences = [line.split("\t") for path in sorted(_TRAINING.glob("*.tsv")) for line in _lines(path)]
    rows = (line.split(": ") for line in _lines(_TRAINING / "names.txt"))
    names = [[kind, name] for kind, listing in rows for name in listing.split(", ")]
    _fit_table("labels", sentences, labels.features, embedder)
    _fit_table("labels-lexical", sentences, labels.features, None)
    _fit_table("names", names, lambda _: {"<bias>"}, embedder)
    _fit_themes(embedder)


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()


def _fit_table(
    name: str, examples: Sequence[Sequence[str]], features: Callable[[str], set[str]], embedder: Embedder | None
) -> None:
    kinds = sorted({kind for kind, _ in examples})
    found = [features(text) for _, text in examples]
    counts = Counter(feature for each in found for feature in each)
    vocabulary = sorted(feature for feature, count in counts.items() if count >= _RAREST_FEATURE)
    vectors = embedder.embed([text for _, text in examples]) if embedder else np.zeros((len(examples), 0), np.float32)
    present = np.array([[feature in each for feature in vocabulary] for each in found], np.float32)
    inputs = np.hstack([vectors * _EMBEDDING_SCALE, present])
    targets = np.array([kinds.index(kind) for kind, _ in examples])
    weights = _regression(inputs, targets, len(kinds))
    weights[: vectors.shape[1]] *= _EMBEDDING_SCALE
    linear.save(DATA / f"{name}.tsv", kinds, [*_dimensions(vectors), *vocabulary], weights)
    print(f"{name}: {len(examples)} examples; {_cross_validated(inputs, targets, kinds)}")


def _regression(inputs: Vectors, targets: NDArray[np.int64], classes: int) -> Vectors:
    """Multinomial logistic regression with a squared penalty, by gradient descent with momentum."""
    wanted = np.eye(classes, dtype=np.float32)[targets]
    weights = np.zeros((inputs.shape[1], classes), np.float32)
    speed = np.zeros_like(weights)
    for _ in range(200):
        slope = (inputs.T @ (linear.softmax(inputs @ weights) - wanted) + _PENALTY * weights) / len(inputs)
        speed = 0.93 * speed - slope
        weights += speed
    return weights


def _cross_validated(inputs: Vectors, targets: NDArray[np.int64], kinds: Sequence[str]) -> str:
    odds = np.zeros((len(inputs), len(kinds)), np.float32)
    for fold in range(_FOLDS):
        held = np.arange(len(inputs)) % _FOLDS == fold
        odds[held] = linear.softmax(inputs[held] @ _regression(inputs[~held], targets[~held], len(kinds)))
    report = f"cross-validated, the label is right for {np.mean(odds.argmax(axis=1) == targets):.3f}"
    durable = np.array([kind in labels.DURABLE for kind in kinds])
    if durable.any():
        report += f", durable or not for {np.mean((odds[:, durable].sum(axis=1) > 0.5) == durable[targets]):.3f}"
    return report


def _fit_themes(embedder: Embedder) -> None:
    """A theme is the direction in which its words lie from those of all themes."""
    centres = np.array([embedder.embed([theme.name, *theme.words]).mean(axis=0) for theme in THEMES.values()])
    centres -= centres.mean(axis=0)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    linear.save(DATA / "themes.tsv", list(THEMES), _dimensions(centres), centres.T)


def _dimensions(vectors: Vectors) -> list[str]:
    return [f"{linear.DIMENSION}{place}" for place in range(vectors.shape[1])]


if __name__ == "__main__":
    main()
