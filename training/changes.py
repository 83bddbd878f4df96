"""The table and the tuned model that compare two statements, for `brain_pipeline/dream/embedded/changes.py`."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional

from brain_pipeline.dream.embedded.changes import OUTCOMES, Side, features, marked
from brain_pipeline.dream.embedded.reader import KINDS
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.embeddings import Embedder
from training.adapter import fit_classifier
from training.corpus import MARKS, Conversation, Group
from training.tables import fit_table

_EARLIER, _LATER = "2026-01-12", "2026-02-10"
_SOME_LIKENESS = ((0.15, 0.36), (0.36, 0.55))
_IDENTITY = list(KINDS).index("identity")
# Two statements of these kinds by different people could well be a change, if one person made them.
_CHANGEABLE = {list(KINDS).index(kind) for kind in ("identity", "preference", "instruction", "detail")}

# A mark, the earlier statement and the later.
Pair = tuple[str, str, str]


def pairs(groups: Sequence[Group], conversations: Sequence[Conversation], embedder: Embedder) -> list[Pair]:
    """In a real history nearly every two statements that sound alike are no change, so many such are added."""
    found = [(mark, group.earlier, later) for group in groups for mark, later in group.later]
    kept = _kept(conversations)
    values = [(group.kind, group.earlier) for group in groups]
    values += [("other", text) for _, text, kind in kept if kind in _CHANGEABLE]
    news = [(group.kind, text) for group in groups for mark, text in group.later[:1] if mark == "+"]
    news += [("none", text) for _, text, kind in kept if kind != _IDENTITY]
    return [*found, *_unrelated(values, news, embedder), *_compatible(kept, embedder)]


def _unrelated(
    values: Sequence[tuple[str, str]], news: Sequence[tuple[str, str]], embedder: Embedder
) -> Iterator[Pair]:
    """Each piece of news after someone else's value that is a little like it, and most after one more like it too."""
    vectors = embedder.embed([text for _, text in values])
    for kind, later in news:
        likeness = vectors @ embedder.embed([later])[0]
        # Anything said of a home or a job in passing may well be changed by a new one.
        barred = {kind, "other"} if kind in ("home", "job") else {kind}
        for least, most in _SOME_LIKENESS[: 1 + (kind == "none")]:
            near = (values[at] for at in np.flatnonzero((likeness > least) & (likeness < most)))
            if others := [text for other, text in near if other not in barred]:
                yield ".", random.choice(others), later


def _kept(conversations: Sequence[Conversation]) -> list[tuple[int, str, int]]:
    """Each statement that stands alone, between the place of its conversation and its kind."""
    return [
        (place, text, label.kind)
        for place, conversation in enumerate(conversations)
        for turn in conversation.turns
        for text, label in turn
        if label.grade and label.footing == 0
    ]


def _compatible(kept: Sequence[tuple[int, str, int]], embedder: Embedder) -> Iterator[Pair]:
    """Each statement after one of those most like it."""
    vectors = embedder.embed([text for _, text, _ in kept])
    for (place, text, kind), vector in zip(kept, vectors, strict=True):
        nearest = (kept[at] for at in np.argsort(-(vectors @ vector))[1:8])
        safe = [other for where, other, its in nearest if where == place or not {its, kind} <= _CHANGEABLE]
        if safe:
            yield ".", random.choice(safe[:3]), text


def fit_rough(found: Sequence[Pair]) -> None:
    each = [features(Side(new, _LATER), Side(old, _EARLIER)) for _, old, new in found]
    fit_table("changes", OUTCOMES, each, [MARKS.index(mark) for mark, _, _ in found])


def _loss(scores: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(scores, labels[:, 0], label_smoothing=0.02)


def fit(found: Sequence[Pair], embedder: Embedder, rounds: int) -> None:
    examples = [(marked(old, new), (MARKS.index(mark),)) for mark, old, new in found]
    shuffled = [each for _ in range(rounds) for each in random.sample(examples, len(examples))]
    fit_classifier(DATA / "changes.safetensors", embedder, shuffled, len(MARKS), _loss)
