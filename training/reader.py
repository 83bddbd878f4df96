"""Fitting the two networks that judge a whole stretch to the labelled conversations."""

import random
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from brain_pipeline.dream.embedded import windows
from brain_pipeline.dream.embedded.encoding import Arrays, encoded
from brain_pipeline.dream.embedded.features import features
from brain_pipeline.dream.embedded.themes import THEMES
from brain_pipeline.dream.embedded.units import Stretch, stretches
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.embeddings import Embedder, Vectors, unit
from training import adapter
from training.corpus import UNLABELLED, Conversation
from training.network import NEIGHBOURS, PAIRS, Batch, Judge, Reader, Skimmer

_RANK = 32
_UNITS_PER_BATCH = 70
# The share of examples that the skimmer sees without the embedding model, so that it also works on words alone.
_WORDS_ALONE = 0.55

Example = tuple[Stretch, Arrays]
# The examples for each pass of fitting.
Rounds = Sequence[Sequence[Conversation]]


def fit_skimmer(rounds: Rounds, embedder: Embedder) -> None:
    network = Skimmer(_theme_centres(embedder))
    batches = [batch for each in rounds for batch in _batches(each)]

    def batch_of(examples: Sequence[Example]) -> Batch:
        chosen = [None if random.random() < _WORDS_ALONE else embedder for _ in examples]
        parts = [features(stretch, model) | labels for (stretch, labels), model in zip(examples, chosen, strict=True)]
        return _joined(parts) | _tensors(encoded([each.text for stretch, _ in examples for each in stretch.units]))

    optimiser = torch.optim.AdamW(network.parameters(), 2.5e-3, weight_decay=0.1, fused=True)
    adapter.descend(optimiser, batches, lambda examples: _loss(network, batch_of(examples)))
    _export(network, batch_of(batches[0]), DATA / "skimmer.onnx")


def fit_reader(rounds: Rounds, embedder: Embedder) -> None:
    tuned, network = adapter.Tuned(embedder, _RANK), Reader(_theme_centres(embedder))
    batches = [batch for each in rounds for batch in _batches(each)]

    def batch_of(examples: Sequence[Example]) -> Batch:
        # Windows are cut at other places each time.
        size = round(windows.SIZE * random.uniform(0.75, 1.2))
        cut = [window for stretch, _ in examples for window in windows.windows(stretch, embedder, size)]
        tokens = tuned([(window.ids, window.sides) for window in cut])
        read = [torch.from_numpy(window.pooling()) @ each for window, each in zip(cut, tokens, strict=True)]
        parts = [features(stretch, embedder) | labels for stretch, labels in examples]
        return _joined(parts) | {"read": torch.cat(read).flatten(1)}

    groups = [{"params": tuned.parameters()}, {"params": network.parameters(), "weight_decay": 0.1}]
    optimiser = torch.optim.AdamW(groups, 1.3e-3, fused=True)
    adapter.descend(optimiser, batches, lambda examples: _loss(network, batch_of(examples)))
    adapter.save(tuned, DATA / "reader.safetensors")
    _export(network, batch_of(batches[0]), DATA / "reader.onnx")


def examples(conversation: Conversation) -> Iterator[Example]:
    for stretch in stretches(conversation.session):
        labels = [conversation.label(each) for each in stretch.units]
        wanted = {
            name: np.array([getattr(label, name) for label in labels])
            for name in ("grade", "kind", "footing", "matter", "theme")
        }
        wanted["grade"][[not each.is_statement for each in stretch.units]] = UNLABELLED
        yield stretch, wanted


def _batches(conversations: Sequence[Conversation]) -> Iterator[list[Example]]:
    batch: list[Example] = []
    for conversation in random.sample(conversations, len(conversations)):
        batch += examples(conversation)
        if sum(len(stretch.units) for stretch, _ in batch) >= _UNITS_PER_BATCH:
            yield batch
            batch = []


def _joined(parts: Sequence[Arrays]) -> Batch:
    sizes = [len(part["grade"]) for part in parts]
    batch = {name: np.concatenate([part[name] for part in parts]) for name in parts[0].keys() - {"neighbours", "pairs"}}
    batch["neighbours"] = np.zeros((NEIGHBOURS, sum(sizes), sum(sizes)), np.float32)
    batch["pairs"] = np.zeros((sum(sizes), sum(sizes), PAIRS), np.float32)
    batch["together"] = np.zeros((sum(sizes), sum(sizes)), np.bool_)
    for part, end, size in zip(parts, np.cumsum(sizes), sizes, strict=True):
        own = slice(end - size, end)
        batch["neighbours"][:, own, own], batch["pairs"][own, own] = part["neighbours"], part["pairs"]
        batch["together"][own, own] = True
    return _tensors(batch)


def _loss(network: Judge, batch: Batch) -> Tensor:
    grades, kinds, footings, themes, links, opens, own_themes = network.scores(batch, batch["together"])
    matter, is_kept = batch["matter"], batch["grade"] > 0
    is_same = matter[:, None] == matter
    # What matters is where a statement worth keeping belongs.
    matters = (matter > 0) * (0.4 + is_kept)
    weights = batch["together"].tril(-1) * matters[:, None] * matters
    follows = batch["together"].diagonal(-1) * (matter[1:] > 0)
    summed = partial(functional.cross_entropy, reduction="sum")
    either = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
    on_theme = partial(functional.cross_entropy, target=batch["theme"], reduction="none", label_smoothing=0.03)
    total = (
        2 * summed(grades, batch["grade"], label_smoothing=0.01)
        + 0.5 * summed(kinds, batch["kind"])
        + 1.5 * summed(footings, batch["footing"], label_smoothing=0.02)
        + ((0.4 * on_theme(themes) + 0.2 * on_theme(own_themes)) * (0.15 + is_kept)).sum()
        + 0.12 * either(links, is_same.float(), weights)
        + 0.5 * either(opens[1:], (~is_same.diagonal(-1)).float(), follows.float())
    )
    return total / _UNITS_PER_BATCH


def _theme_centres(embedder: Embedder) -> Vectors:
    """Where fitting starts from: a theme is the direction in which its words lie from those of all themes."""
    centres = np.array([embedder.embed([theme.name, *theme.words]).mean(axis=0) for theme in THEMES.values()])
    return unit(np.vstack([centres - centres.mean(axis=0), np.zeros((1, embedder.dimensions), np.float32)]))


def _export(network: Judge, example: Batch, path: Path) -> None:
    varying = {"rows": (0, 1), "neighbours": (1, 2), "pairs": (0, 1)}
    axes = {name: {axis: f"{name}{axis}" for axis in varying.get(name, (0,))} for name in network.inputs}
    given = tuple(example[name].detach() for name in network.inputs)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network.eval(), given, path, input_names=list(axes), dynamic_axes=axes, dynamo=False)


def _tensors(arrays: Arrays) -> Batch:
    return {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in arrays.items()}
