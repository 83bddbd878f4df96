"""Text to vectors, with a small model that runs on this machine."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.models.hub import download_model, find_model
from brain_pipeline.settings import Settings

DEFAULT_MODEL = Settings().embedding_model
MAX_TOKENS = 256

Vectors = NDArray[np.float32]

_loaded: dict[str, "Embedder"] = {}


class Embedder:
    def __init__(self, name: str, folder: Path) -> None:
        # ONNX Runtime reads this once, as it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.name = name
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / "onnx/model_quantized.onnx", options)
        self.dimensions: int = self._session.get_outputs()[0].shape[-1]

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector per text, from its first `MAX_TOKENS` tokens. It does not depend on the other texts."""
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for row, text in enumerate(texts):
            # One text at a time: an int8 model scales each layer's input by the largest value in the whole batch.
            ids = np.array([self._tokenizer.encode(text).ids])
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[row] = self._session.run(None, inputs)[0][0].mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def load_embedder(name: str, *, download: bool) -> Embedder | None:
    """The model in the folder `name`, or with that id on the Hugging Face Hub. None if it is not to be had."""
    if name not in _loaded:
        folder = find_model(name) or (download_model(name) if download else None)
        if folder is None:
            return None
        _loaded[name] = Embedder(name, folder)
    return _loaded[name]
