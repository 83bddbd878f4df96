"""Tuning the embedding model with low-rank changes, which `brain_pipeline/models/adapters.py` applies."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import onnx
import torch
from onnx.numpy_helper import to_array
from safetensors.torch import save as serialise
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from brain_pipeline.models.adapters import matrices, token_ids
from brain_pipeline.models.embeddings import Embedder

_LAYERS, _HEADS, _HEAD = 6, 12, 32
_RANK, _RATE, _TEXTS_PER_BATCH = 16, 2e-3, 40
# A word that is hidden now and then cannot be learned by heart.
_MASK, _MASKED = 103, 0.05

# Token ids, and the side that each is of.
Text = tuple[list[int], list[int]]
# One text or two, and a label for each thing that is predicted.
Example = tuple[tuple[str, ...], tuple[int, ...]]
T = TypeVar("T")


class Tuned(nn.Module):
    """The int8 model that users run, as floats, so the changes are fitted to the weights that they are added to."""

    def __init__(self, embedder: Embedder, rank: int) -> None:
        super().__init__()
        model = onnx.load(embedder.weights)
        self.fixed = {each.name: torch.tensor(to_array(each)).float() for each in model.graph.initializer}
        self.changes: dict[str, nn.Parameter] = {}
        for layer, (matrix, scale) in matrices(model).items():
            weight = self.fixed[layer] = (self.fixed[matrix.name] * self.fixed[scale.name]).bfloat16()
            self.changes[f"{layer}.down"] = nn.Parameter(torch.randn(len(weight), rank) / (3 * len(weight)) ** 0.5)
            self.changes[f"{layer}.up"] = nn.Parameter(torch.zeros(rank, weight.shape[1]))
        self.learned = nn.ParameterList(self.changes.values())

    def forward(self, texts: Sequence[Text]) -> tuple[Tensor, ...]:
        """The vectors of each text's tokens."""
        ids, sides = (torch.tensor([each for text in texts for each in text[part]]) for part in (0, 1))
        lengths = [len(each) for each, _ in texts]
        places = torch.cat([torch.arange(length) for length in lengths])
        if self.training:
            ids = ids.masked_fill((torch.rand(ids.shape) < _MASKED) & (ids > _MASK), _MASK)
        x = self._row("word", ids) + self._row("position", places) + self._row("token_type", sides)
        x = self._normalised(x, "embeddings")
        packing = _packed(lengths)
        with torch.autocast("cpu", torch.bfloat16):
            for layer in range(_LAYERS):
                x = self._layer(x, packing, f"encoder.layer.{layer}")
        return x.split(lengths)

    def _layer(self, x: Tensor, packing: tuple[Tensor, Tensor, Tensor], name: str) -> Tensor:
        rows, sees, back = packing
        parts = (self._linear(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        query, key, value = (part.index_select(0, rows).view(len(sees), -1, _HEADS, _HEAD) for part in parts)
        mixed = functional.scaled_dot_product_attention(*(each.transpose(1, 2) for each in (query, key, value)), sees)
        mixed = mixed.transpose(1, 2).reshape(len(rows), -1).index_select(0, back)
        x = self._normalised(x + self._linear(mixed, f"{name}.attention.output.dense"), f"{name}.attention.output")
        hidden = functional.gelu(self._linear(x, f"{name}.intermediate.dense"))
        return self._normalised(x + self._linear(hidden, f"{name}.output.dense"), f"{name}.output")

    def _linear(self, x: Tensor, name: str) -> Tensor:
        low = x.bfloat16()
        fixed = torch.addmm(self.fixed[f"{name}.bias"], low, self.fixed[name])
        return torch.addmm(fixed, low @ self.changes[f"{name}.down"], self.changes[f"{name}.up"])

    def _normalised(self, x: Tensor, name: str) -> Tensor:
        weight, bias = (self.fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x.float(), weight.shape, weight, bias, 1e-12)

    def _row(self, table: str, ids: Tensor) -> Tensor:
        name = f"embeddings.{table}_embeddings.weight"
        return (self.fixed[f"{name}_quantized"][ids] - self.fixed[f"{name}_zero_point"]) * self.fixed[f"{name}_scale"]


def _packed(lengths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
    """Short texts share a row, so that little is padding.

    Returns the token in each cell of the rows, which cells of a row may see which, and the cell of each token.
    """
    width, used, starts = max(lengths), [], {}
    for text in sorted(range(len(lengths)), key=lambda text: -lengths[text]):
        row = next((row for row, taken in enumerate(used) if taken + lengths[text] <= width), len(used))
        used += [0] * (row == len(used))
        starts[text] = row * width + used[row]
        used[row] += lengths[text]
    back = torch.cat([torch.arange(length) + starts[text] for text, length in enumerate(lengths)])
    rows, owners = torch.zeros(len(used) * width, dtype=torch.long), torch.full((len(used) * width,), -1)
    rows[back], owners[back] = torch.arange(len(back)), torch.repeat_interleave(torch.tensor(lengths))
    return rows, owners.view(-1, 1, width, 1) == owners.view(-1, 1, 1, width), back


def descend(optimiser: torch.optim.Optimizer, batches: Sequence[T], loss: Callable[[T], Tensor]) -> None:
    """One step for each batch, at a rate that rises quickly and then falls to nothing."""
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    rate = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 60, 1 - step / len(batches)))
    for batch in tqdm(batches, mininterval=30):
        optimiser.zero_grad()
        loss(batch).backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        rate.step()


def fit_classifier(
    path: Path,
    embedder: Embedder,
    examples: Sequence[Example],
    outputs: int,
    loss: Callable[[Tensor, Tensor], Tensor],
) -> None:
    """An adapter with a last layer, as `Adapted.scores` runs it. One step is taken for every few `examples`."""
    tuned, head = Tuned(embedder, _RANK), nn.Linear(2 * embedder.dimensions, outputs)

    def loss_of(batch: Sequence[Example]) -> Tensor:
        texts, labels = zip(*batch, strict=True)
        tokens = tuned([token_ids(embedder, *each) for each in texts])
        pooled = torch.stack([torch.cat([each[0], each.mean(0)]) for each in tokens])
        return loss(head(functional.dropout(pooled, 0.1)), torch.tensor(labels))

    batches = [examples[start : start + _TEXTS_PER_BATCH] for start in range(0, len(examples), _TEXTS_PER_BATCH)]
    descend(torch.optim.AdamW([*tuned.parameters(), *head.parameters()], _RATE, fused=True), batches, loss_of)
    save(tuned, path, head)


def save(tuned: Tuned, path: Path, head: nn.Module | None = None) -> None:
    tensors = tuned.changes | dict(head.named_parameters("head") if head else {})
    path.write_bytes(serialise({name: each.detach().half() for name, each in tensors.items()}))
