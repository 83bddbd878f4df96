"""The embedding model tuned to another task by a small file of low-rank changes to its weights (LoRA, Hu et al. 2021).

Its changes are added to a copy of the model, which is kept for the next run. It may also have the task's last layer.
"""

import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors.numpy import load
from threadpoolctl import threadpool_limits

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest, write_atomically
from brain_pipeline.models.embeddings import Embedder, Vectors
from brain_pipeline.models.networks import onnx_network

if TYPE_CHECKING:
    from onnx import ModelProto, TensorProto

# Of each text. The adapters were fitted to sentences.
MOST_TOKENS = 64

_QUANTISED = "_quantized"


class Adapted:
    def __init__(self, embedder: Embedder, adapter: Path, copies: Path) -> None:
        content = adapter.read_bytes()
        tensors = {name: each.astype(np.float32) for name, each in load(content).items()}
        copy = copies / f"{adapter.stem}-{digest(embedder.version, str(zlib.crc32(content)))}.onnx"
        if not copy.exists():
            # BLAS's threads would spin for longer than the products take.
            with threadpool_limits(1):
                write_atomically(copy, _merged(embedder.weights, tensors), durable=True)
            for outdated in set(copies.glob(f"{adapter.stem}-*.onnx")) - {copy}:
                outdated.unlink(missing_ok=True)
        self.embedder, self.network = embedder, onnx_network(copy)
        self._head = {name: each for name, each in tensors.items() if name.startswith("head.")}

    def scores(self, *texts: str) -> Vectors:
        """The last layer's output for one text, or for a pair."""
        tokens = self.network(*token_ids(self.embedder, *texts))
        pooled = np.concatenate([tokens[0], tokens.mean(axis=0)])
        scores: Vectors = self._head["head.weight"] @ pooled + self._head["head.bias"]
        return scores


def token_ids(embedder: Embedder, *texts: str) -> tuple[list[int], list[int]]:
    """As BERT takes one text or two, with a 0 for each id of the first and a 1 for the rest."""
    first, *others = ([*ids[:-1][:MOST_TOKENS], ids[-1]] for ids in map(embedder.token_ids, texts))
    second = [token for ids in others for token in ids[1:]]
    return first + second, [0] * len(first) + [1] * len(second)


def matrices(model: "ModelProto") -> dict[str, tuple["TensorProto", "TensorProto"]]:
    """The int8 weights of each linear layer and their scales, under the layer's name in the original checkpoint."""
    stored = {each.name: each for each in model.graph.initializer}
    names = {
        ".".join(node.name.split("/")[1:-1]): node.input[1].removesuffix(_QUANTISED)
        for node in model.graph.node
        if node.op_type == "MatMulInteger"
    }
    return {layer: (stored[name + _QUANTISED], stored[f"{name}_scale"]) for layer, name in names.items()}


def _merged(weights: Path, tensors: dict[str, Vectors]) -> bytes:
    import onnx
    from onnx.numpy_helper import from_array, to_array

    model = onnx.load(weights)
    layers = matrices(model)
    if {f"{layer}.up" for layer in layers} != {name for name in tensors if name.endswith(".up")}:
        raise BrainError(f"{weights} is not the int8 model that Brain was tuned on; delete its folder to download that")
    for layer, (matrix, scale) in layers.items():
        stored = to_array(matrix).astype(np.float32)
        changed = stored * to_array(scale) + tensors[f"{layer}.down"] @ tensors[f"{layer}.up"]
        # The export keeps to a narrow range, in which processors without VNNI do not overflow.
        scales = np.abs(changed).max(axis=0) / np.abs(stored).max()
        matrix.CopyFrom(from_array(np.rint(changed / scales).astype(np.int8), matrix.name))
        scale.CopyFrom(from_array(scales, scale.name))
    content: bytes = model.SerializeToString()
    return content
