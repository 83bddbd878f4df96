"""Tuning the embedding model with low-rank changes, which `brain_pipeline/models/adapters.py` applies."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import onnx
import torch
from onnx.numpy_helper import to_array
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from brain_pipeline.models.adapters import matrices, token_ids
from brain_pipeline.models.embeddings import Embedder

_RANK = 16
_LAYERS, _HEADS = 6, 12
_RATE = 2e-3
_TEXTS_PER_BATCH = 32
# A word that is hidden now and then cannot be learned by heart.
_MASK, _MASKED = 103, 0.04

# One text or two, and a label for each thing that is predicted.
Example = tuple[tuple[str, ...], tuple[int, ...]]


class Tuned(nn.Module):
    """The int8 model that users run, as floats, so the changes are fitted to the weights that they are added to."""

    def __init__(self, embedder: Embedder, outputs: int) -> None:
        super().__init__()
        self.embedder = embedder
        model = onnx.load(embedder.weights)
        self.fixed = {each.name: torch.tensor(to_array(each)).float() for each in model.graph.initializer}
        self.changes: dict[str, nn.Parameter] = {}
        for layer, (matrix, scale) in matrices(model).items():
            weight = self.fixed[layer] = (self.fixed[matrix.name] * self.fixed[scale.name]).bfloat16()
            self.changes[f"{layer}.down"] = nn.Parameter(torch.randn(len(weight), _RANK) / (3 * len(weight)) ** 0.5)
            self.changes[f"{layer}.up"] = nn.Parameter(torch.zeros(_RANK, weight.shape[1]))
        self.learned = nn.ParameterList(self.changes.values())
        self.head = nn.Linear(2 * embedder.dimensions, outputs)

    def forward(self, texts: Sequence[tuple[str, ...]]) -> Tensor:
        encoded = [token_ids(self.embedder, *each) for each in texts]
        ids = nn.utils.rnn.pad_sequence([torch.tensor(each) for each, _ in encoded], batch_first=True)
        places, present = torch.arange(ids.shape[1]), ids > 0
        is_second = places >= torch.tensor([first for _, first in encoded])[:, None]
        if self.training:
            ids = ids.masked_fill((torch.rand(ids.shape) < _MASKED) & (ids > _MASK), _MASK)
        x = self._row("word", ids) + self._row("position", places) + self._row("token_type", is_second.long())
        x = self._normalised(x, "embeddings")
        with torch.autocast("cpu", torch.bfloat16):
            for layer in range(_LAYERS):
                x = self._layer(x, present, f"encoder.layer.{layer}")
        mean = (x * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        return self.head(functional.dropout(torch.cat([x[:, 0], mean], 1), 0.1, self.training))

    def _layer(self, x: Tensor, present: Tensor, name: str) -> Tensor:
        parts = (self._linear(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        query, key, value = (part.unflatten(2, (_HEADS, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(query, key, value, present[:, None, None])
        attended = self._linear(mixed.transpose(1, 2).flatten(2), f"{name}.attention.output.dense")
        x = self._normalised(x + attended, f"{name}.attention.output")
        hidden = functional.gelu(self._linear(x, f"{name}.intermediate.dense"))
        return self._normalised(x + self._linear(hidden, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, x: Tensor, name: str) -> Tensor:
        flat = x.flatten(0, 1).bfloat16()
        fixed = torch.addmm(self.fixed[f"{name}.bias"], flat, self.fixed[name])
        changed = torch.addmm(fixed, flat @ self.changes[f"{name}.down"], self.changes[f"{name}.up"])
        return changed.unflatten(0, x.shape[:2])

    def _normalised(self, x: Tensor, name: str) -> Tensor:
        weight, bias = (self.fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x.float(), weight.shape, weight, bias, 1e-12)

    def _row(self, table: str, ids: Tensor) -> Tensor:
        name = f"embeddings.{table}_embeddings.weight"
        return (self.fixed[f"{name}_quantized"][ids] - self.fixed[f"{name}_zero_point"]) * self.fixed[f"{name}_scale"]


def tune(network: Tuned, examples: Sequence[Example], loss: Callable[[Tensor, Tensor], Tensor], rounds: int) -> Tuned:
    starts = range(0, len(examples), _TEXTS_PER_BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, fused=True)
    steps = rounds * len(starts)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 60, 1 - step / steps))
    for _ in range(rounds):
        # Texts of a like length go together, so that little is padding.
        ordered = sorted(examples, key=lambda each: _length(network, each) * random.uniform(0.93, 1.07))
        for start in random.sample(starts, len(starts)):
            texts, labels = zip(*ordered[start : start + _TEXTS_PER_BATCH], strict=True)
            optimiser.zero_grad()
            loss(network(texts), torch.tensor(labels)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
    return network.eval()


def save(network: Tuned, path: Path) -> None:
    tensors = network.changes | dict(network.head.named_parameters("head"))
    save_file({name: each.detach().half() for name, each in tensors.items()}, path)


def _length(network: Tuned, example: Example) -> int:
    return len(token_ids(network.embedder, *example[0])[0])
