"""Running an encoder without PyTorch: token ids in, one vector per token out."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
# Token ids, and for each a 0 or a 1 that tells two texts or speakers apart.
Network = Callable[[list[int], list[int]], Vectors]

_WORDS = "embeddings.word_embeddings.weight"


def onnx_session(path: Path) -> Any:
    # ONNX Runtime reads this once, as it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # A sentence is too little work to share out: more threads would only spin.
    options.intra_op_num_threads = 1
    # Nearly every text has another length, so a memory plan would not be used twice.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def onnx_network(path: Path) -> Network:
    session = onnx_session(path)
    wanted = [given.name for given in session.get_inputs()]

    def run(token_ids: list[int], sides: list[int]) -> Vectors:
        ids = np.array([token_ids], np.int64)
        types = np.array([sides], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
        tokens: Vectors = session.run(None, {name: inputs[name] for name in wanted})[0][0]
        return tokens

    return run


class BertNetwork:
    """A BERT checkpoint in NumPy, for models that are published without an ONNX export."""

    def __init__(self, path: Path) -> None:
        from safetensors import safe_open

        config = json.loads(path.with_name("config.json").read_bytes())
        if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
            raise ValueError("only a BERT model can be run without an ONNX export")
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        file: Any = safe_open(path, "np")
        # A multilingual vocabulary is most of the file, so its rows are read as they are needed.
        self._words = file.get_slice(_WORDS)
        self._weights: dict[str, Vectors] = {name: file.get_tensor(name) for name in set(file.keys()) - {_WORDS}}

    def __call__(self, token_ids: list[int], sides: list[int]) -> Vectors:
        x = np.concatenate([self._words[token : token + 1] for token in token_ids], dtype=np.float32)
        x += self._weights["embeddings.position_embeddings.weight"][: len(x)]
        x += self._weights["embeddings.token_type_embeddings.weight"][sides]
        x = self._normalise(x, "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._linear(self._attend(x, f"{layer}.attention.self"), f"{layer}.attention.output.dense")
            x = self._normalise(x + attended, f"{layer}.attention.output")
            hidden = _gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._normalise(x + self._linear(hidden, f"{layer}.output.dense"), f"{layer}.output")
        return x

    def _attend(self, x: Vectors, name: str) -> Vectors:
        query, key, value = (
            self._linear(x, f"{name}.{part}").reshape(len(x), self._heads, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Vectors = shares / shares.sum(axis=-1, keepdims=True) @ value
        return mixed.swapaxes(0, 1).reshape(x.shape)

    def _linear(self, x: Vectors, name: str) -> Vectors:
        return (self._weights[f"{name}.weight"] @ x.T).T + self._weights[f"{name}.bias"]

    def _normalise(self, x: Vectors, name: str) -> Vectors:
        standard: Vectors = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + self._epsilon)
        return standard * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: Vectors) -> Vectors:
    """The usual approximation, since NumPy has no error function."""
    activated: Vectors = 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
    return activated
