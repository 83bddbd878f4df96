"""Fitting the reader's network to the labelled conversations."""

import random
import warnings
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from brain_pipeline.dream.embedded import reader
from brain_pipeline.dream.embedded.encoding import Arrays, padded
from brain_pipeline.dream.embedded.themes import THEMES
from brain_pipeline.dream.embedded.units import stretches
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.embeddings import Embedder, Vectors, unit
from training.corpus import UNLABELLED, Conversation
from training.network import INPUTS, NEIGHBOURS, PAIRS, Batch, Reader

_RATE = 2e-3
_UNITS_PER_BATCH = 100
# The share of examples seen without the embedding model, so that the same network also works on words alone.
_WORDS_ALONE = 0.2


def examples(conversations: Sequence[Conversation], embedder: Embedder) -> list[tuple[Arrays, Arrays]]:
    """Each stretch with its labels, as read with the embedding model and without."""
    found = []
    for conversation in conversations:
        for stretch in stretches(conversation.session):
            labels = [conversation.label(each) for each in stretch.units]
            wanted = {
                name: np.array([getattr(label, name) for label in labels])
                for name in ("grade", "kind", "footing", "matter", "theme")
            }
            wanted["grade"][[not each.is_statement for each in stretch.units]] = UNLABELLED
            found.append((reader.inputs(stretch, embedder) | wanted, reader.inputs(stretch, None) | wanted))
    return found


def batch_of(parts: Sequence[Arrays]) -> Batch:
    sizes = [len(part["rows"]) for part in parts]
    offsets = np.cumsum([0, *(len(part["ids"]) for part in parts)])
    apart = ("rows", "neighbours", "pairs")
    batch = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name not in apart}
    batch["rows"] = padded(
        [row[row >= 0] + at for part, at in zip(parts, offsets, strict=False) for row in part["rows"]]
    )
    batch["neighbours"] = np.zeros((NEIGHBOURS, sum(sizes), sum(sizes)), np.float32)
    batch["pairs"] = np.zeros((sum(sizes), sum(sizes), PAIRS), np.float32)
    batch["together"] = np.zeros((sum(sizes), sum(sizes)), np.bool_)
    for part, end, size in zip(parts, np.cumsum(sizes), sizes, strict=True):
        own = slice(end - size, end)
        batch["neighbours"][:, own, own], batch["pairs"][own, own] = part["neighbours"], part["pairs"]
        batch["together"][own, own] = True
    return _tensors(batch)


def _batches(found: Sequence[tuple[Arrays, Arrays]]) -> Iterator[Batch]:
    parts: list[Arrays] = []
    for both in random.sample(found, len(found)):
        parts.append(both[random.random() < _WORDS_ALONE])
        if sum(len(part["rows"]) for part in parts) >= _UNITS_PER_BATCH:
            yield batch_of(parts)
            parts = []


def _loss(network: Reader, batch: Batch) -> Tensor:
    grades, kinds, footings, themes, links, opens = network.scores(batch, batch["together"])
    matter, is_kept = batch["matter"], batch["grade"] > 0
    is_same = matter[:, None] == matter
    # What matters is where a statement worth keeping belongs.
    matters = (matter > 0) * (0.4 + is_kept)
    weights = batch["together"].tril(-1) * matters[:, None] * matters
    follows = batch["together"].diagonal(-1) * (matter[1:] > 0)
    summed = partial(functional.cross_entropy, reduction="sum")
    either = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
    total = (
        2 * summed(grades, batch["grade"], label_smoothing=0.03)
        + 0.5 * summed(kinds, batch["kind"])
        + 1.5 * summed(footings, batch["footing"], label_smoothing=0.03)
        + 0.3 * (summed(themes, batch["theme"], reduction="none", label_smoothing=0.05) * (0.2 + is_kept)).sum()
        + 0.08 * either(links, is_same.float(), weights)
        + 0.5 * either(opens[1:], (~is_same.diagonal(-1)).float(), follows.float())
    )
    return total / _UNITS_PER_BATCH


def theme_centres(embedder: Embedder) -> Vectors:
    """Where fitting starts from: a theme is the direction in which its words lie from those of all themes."""
    centres = np.array([embedder.embed([theme.name, *theme.words]).mean(axis=0) for theme in THEMES.values()])
    return unit(np.vstack([centres - centres.mean(axis=0), np.zeros((1, embedder.dimensions), np.float32)]))


def fit(found: Sequence[tuple[Arrays, Arrays]], centres: Vectors, rounds: int) -> Reader:
    """The result is a running mean of the weights, which does better on new text than the last ones."""
    network = Reader(centres)
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.1, fused=True)
    mean = torch.optim.swa_utils.AveragedModel(network)
    for done in range(rounds):
        optimiser.param_groups[0]["lr"] = _RATE * min(1.0, 1.4 - done / rounds)
        for step, batch in enumerate(_batches(found)):
            optimiser.zero_grad()
            _loss(network, batch).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            if 2 * done >= rounds and step % 10 == 0:
                mean.update_parameters(network)
    network.load_state_dict(mean.module.state_dict())
    return network.eval()


def export(network: Reader, example: Arrays) -> None:
    varying = dict.fromkeys(INPUTS, (0,)) | {"rows": (0, 1), "neighbours": (1, 2), "pairs": (0, 1)}
    axes = {name: {axis: f"{name}{axis}" for axis in each} for name, each in varying.items()}
    given = tuple(_tensors(example)[name] for name in INPUTS)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network, given, DATA / "reader.onnx", input_names=list(INPUTS), dynamic_axes=axes, dynamo=False
        )


def _tensors(arrays: Arrays) -> Batch:
    return {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in arrays.items()}


@torch.no_grad()
def accuracy(network: Reader, found: Sequence[Arrays]) -> dict[str, float]:
    areas = np.unique([*(theme.area for theme in THEMES.values()), ""], return_inverse=True)[1]
    right: dict[str, list[bool]] = {name: [] for name in ("kept", "kind", "alone", "area", "same matter")}
    for arrays in found:
        given = _tensors(arrays)
        grades, kinds, footings, themes, links = (each.numpy() for each in network(*(given[name] for name in INPUTS)))
        stated, kept = arrays["grade"] >= 0, arrays["grade"] > 0
        footed, themed = kept & (arrays["footing"] >= 0), kept & (arrays["theme"] >= 0)
        right["kept"] += list(((grades[:, 0] < 0.5) == kept)[stated])
        right["kind"] += list((kinds.argmax(1) == arrays["kind"])[kept])
        right["alone"] += list(((footings[:, 0] > 0.5) == (arrays["footing"] == 0))[footed])
        right["area"] += list(areas[themes.argmax(1)[themed]] == areas[arrays["theme"][themed]])
        is_same = arrays["matter"][:, None] == arrays["matter"]
        right["same matter"] += list(((links > 0.5) == is_same)[np.tril(themed[:, None] & themed, -1)])
    return {name: round(float(np.mean(each)), 3) for name, each in right.items()}
