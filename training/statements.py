"""The tuned model that judges a statement by itself, as a second opinion beside the reader's."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from brain_pipeline.dream.embedded.reader import SECOND_OPINION, prompt
from brain_pipeline.dream.embedded.units import stretches
from brain_pipeline.models.embeddings import Embedder
from training.adapter import Example, Tuned, tune
from training.corpus import UNLABELLED, Conversation


def examples(conversations: Sequence[Conversation]) -> list[Example]:
    found = {}
    for conversation in conversations:
        for stretch in stretches(conversation.session):
            for unit in (unit for unit in stretch.units if unit.is_statement):
                label = conversation.label(unit)
                found[(prompt(stretch, unit),)] = label.grade, label.kind, min(label.footing, 1)
    return list(found.items())


def _loss(scores: Tensor, labels: Tensor) -> Tensor:
    parts = zip(scores.split(SECOND_OPINION, 1), labels.T, (1.0, 0.5, 1.2), strict=True)
    losses = (
        weight * functional.cross_entropy(part, wanted, reduction="sum", label_smoothing=0.02)
        for part, wanted, weight in parts
    )
    return sum(losses) / len(labels)


def fit(found: Sequence[Example], embedder: Embedder, rounds: int) -> Tuned:
    return tune(Tuned(embedder, sum(SECOND_OPINION)), found, _loss, rounds)


@torch.no_grad()
def accuracy(network: Tuned, found: Sequence[Example]) -> dict[str, float]:
    grades, kinds, alone = torch.cat([network([texts]) for texts, _ in found]).split(SECOND_OPINION, 1)
    wanted = torch.tensor([labels for _, labels in found]).T
    right = {"kept": (grades.softmax(1)[:, 0] < 0.5) == (wanted[0] > 0)}
    for name, scores, labels in zip(("kind", "alone"), (kinds, alone), wanted[1:], strict=True):
        right[name] = (scores.argmax(1) == labels)[labels != UNLABELLED]
    return {name: round(each.float().mean().item(), 3) for name, each in right.items()}
