"""Refit the tables in `data/` from `training/`: `python -m brain_pipeline.dream.embedded.fit`."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.dream.embedded import changes, footing, labels, linear, pairs
from brain_pipeline.dream.embedded.comparison import compare
from brain_pipeline.dream.embedded.reference import dangles, depends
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
# A pair has many features that go together, and a full step would overshoot.
_PAIR_RATE = 0.3


def main() -> None:
    embedder = load_embedder(DEFAULT_MODEL, download=True)
    if embedder is None:
        raise BrainError(f"{DEFAULT_MODEL} could not be downloaded")
    sentences = [line.split("\t") for path in sorted(_TRAINING.glob("*.tsv")) for line in _lines(path)]
    rows = (line.split(": ") for line in _lines(_TRAINING / "names.txt"))
    names = [[kind, name] for kind, listing in rows for name in listing.split(", ")]
    _fit_table("labels", sentences, labels.features, embedder)
    _fit_table("labels-lexical", sentences, labels.features, None)
    footings = _footings(sentences)
    _fit_table("footing", footings, footing.features, embedder)
    _fit_table("footing-lexical", footings, footing.features, None)
    _fit_table("names", names, lambda _: {"<bias>"}, embedder)
    _fit_themes(embedder)
    _fit_changes(sentences, embedder)


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()


def _footings(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """The sentences written for this, and those whose kind settles it."""
    found = [[path.stem, text] for path in sorted((_TRAINING / "footing").glob("*.txt")) for text in _lines(path)]
    # All of these would drown the rest, which lie closer to the line.
    for kind, text in sentences[::3]:
        if kind in ("reaction", "smalltalk", "hypothetical"):
            found.append(["chatter", text])
        elif kind in labels.DURABLE and kind != "opinion":
            found.append(["dependent" if depends(text) or dangles(text) else "alone", text])
    return found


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


def _regression(inputs: Vectors, targets: NDArray[np.int64], classes: int, rate: float = 1.0) -> Vectors:
    """Multinomial logistic regression with a squared penalty, by gradient descent with momentum."""
    wanted = np.eye(classes, dtype=np.float32)[targets]
    weights = np.zeros((inputs.shape[1], classes), np.float32)
    speed = np.zeros_like(weights)
    for _ in range(200):
        slope = (inputs.T @ (linear.softmax(inputs @ weights) - wanted) + _PENALTY * weights) / len(inputs)
        speed = 0.93 * speed - rate * slope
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


def _fit_changes(sentences: Sequence[Sequence[str]], embedder: Embedder) -> None:
    """Each table is fitted to what those before it make of the pairs."""
    rows = pairs.labelled()
    matters = pairs.matter_examples(rows, sentences)
    _fit_table("matters", matters, labels.features, embedder)
    _fit_table("matters-lexical", matters, labels.features, None)
    others = [text for kind, text in sentences if kind in labels.DURABLE]
    for suffix, model in (("", embedder), ("-lexical", None)):
        examples = pairs.pair_examples(rows, others, model, embedder)
        found = [compare(pair.new, pair.old) for pair in examples]
        worded = [features | pair.new.wording for features, pair in zip(found, examples, strict=True)]
        same = _fit_pairs(f"related{suffix}", examples, found, pairs.UNRELATED)
        changed = _fit_pairs(f"changes{suffix}", examples, worded, pairs.LOOKALIKE)
        verdicts = Counter(
            (pair.label, changes.verdict(pair.new, pair.old, features, *odds).name.lower())
            for pair, features, odds in zip(examples, found, zip(same, changed, strict=True), strict=True)
        )
        print(f"changes{suffix}, with each author left out in turn: {sorted(verdicts.items())}")


def _fit_pairs(name: str, examples: Sequence[pairs.Pair], found: Sequence[set[str]], against: str) -> list[float]:
    """Fit a table that tells changes from one other label. Return each pair's odds by a table blind to its author."""
    used = np.array([pair.label in (pairs.CHANGE, against) for pair in examples])
    counts = Counter(feature for each in compress(found, used) for feature in each)
    vocabulary = sorted(feature for feature, count in counts.items() if count >= _RAREST_FEATURE)
    inputs = np.array([[feature in each for feature in vocabulary] for each in found], np.float32)
    targets = np.array([pair.label == pairs.CHANGE for pair in examples], np.int64)
    linear.save(
        DATA / f"{name}.tsv",
        [changes.NO, changes.YES],
        vocabulary,
        _regression(inputs[used], targets[used], 2, _PAIR_RATE),
    )
    authors, odds = np.array([pair.author for pair in examples]), np.zeros(len(examples))
    for author in set(authors):
        seen, held = used & (authors != author), authors == author
        odds[held] = linear.softmax(inputs[held] @ _regression(inputs[seen], targets[seen], 2, _PAIR_RATE))[:, 1]
    return list(odds)


def _dimensions(vectors: Vectors) -> list[str]:
    return [f"{linear.DIMENSION}{place}" for place in range(vectors.shape[1])]


if __name__ == "__main__":
    main()
