"""The embedding model as this editor uses it: as it is, and tuned by the adapters in `data/`."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from brain_pipeline.dream.embedded.linear import softmax
from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.adapters import Adapted
from brain_pipeline.models.embeddings import Embedder, Vectors


@dataclass(frozen=True)
class Models:
    # None where it is not to be had, and the editor works on words alone.
    embedder: Embedder | None
    # Where the tuned copies are kept. They are the same in any home, so a process loads them once.
    copies: Path = field(compare=False)

    def tuned(self, task: Literal["reader", "statements", "changes"]) -> Adapted | None:
        return _tuned(self, task)


def blended(odds: Vectors, others: Vectors, share: float) -> Vectors:
    """Probabilities from two sets of them, in which `others` has `share`."""
    return softmax((1 - share) * np.log(odds + np.float32(1e-4)) + share * np.log(others + np.float32(1e-6)))


@cache
def _tuned(models: Models, task: str) -> Adapted | None:
    return Adapted(models.embedder, DATA / f"{task}.safetensors", models.copies) if models.embedder else None
