"""The tuned model that judges a statement by itself, as a second opinion beside the reader's."""

import random
from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from brain_pipeline.dream.embedded.reader import SECOND_OPINION, prompt
from brain_pipeline.dream.embedded.units import stretches
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.embeddings import Embedder
from training.adapter import Example, fit_classifier
from training.corpus import UNLABELLED, Conversation


def examples(conversations: Sequence[Conversation]) -> list[Example]:
    found = {}
    for conversation in conversations:
        for stretch in stretches(conversation.session):
            for unit in (unit for unit in stretch.units if unit.is_statement):
                label = conversation.label(unit)
                # What is not clear alone may not show its theme either.
                theme = label.theme if label.footing == 0 else UNLABELLED
                found[(prompt(stretch, unit),)] = label.grade, label.kind, min(label.footing, 1), theme
    return list(found.items())


def _loss(scores: Tensor, labels: Tensor) -> Tensor:
    parts = zip(scores.split(SECOND_OPINION, 1), labels.T, (1.0, 0.5, 1.2, 0.4), strict=True)
    losses = (
        weight * functional.cross_entropy(part, wanted, reduction="sum", label_smoothing=0.01)
        for part, wanted, weight in parts
    )
    return sum(losses) / len(labels)


def fit(conversations: Sequence[Conversation], embedder: Embedder, rounds: int) -> None:
    found = examples(conversations)
    shuffled = [each for _ in range(rounds) for each in random.sample(found, len(found))]
    fit_classifier(DATA / "statements.safetensors", embedder, shuffled, sum(SECOND_OPINION), _loss)
