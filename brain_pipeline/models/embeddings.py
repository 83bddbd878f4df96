"""Text to vectors, with a small model that runs on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.errors import BrainError
from brain_pipeline.models.hub import TOKENIZER, download_model, find_weights
from brain_pipeline.models.networks import BertNetwork, onnx_network
from brain_pipeline.settings import Settings

DEFAULT_MODEL = Settings().embedding_model
MAX_TOKENS = 256
# The editor and the search index read the same sentences in one Dream; the second finds them here. About 3 kB each.
_REMEMBERED_TEXTS = 30_000

Vectors = NDArray[np.float32]

_loaded: dict[str, "Embedder"] = {}


@dataclass(frozen=True, slots=True)
class Encoded:
    token_ids: NDArray[np.int32]
    # The sum of the tokens' vectors, so that sentences add up to a passage.
    total: Vectors
    # The signs of each token's vector, eight to a byte.
    signs: NDArray[np.uint8]


class Embedder:
    def __init__(self, name: str, folder: Path, weights: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._network = onnx_network(weights) if weights.suffix == ".onnx" else BertNetwork(weights)
        self.name, self.weights = name, weights
        # Vectors can be compared only if they come from the same version.
        self.version = f"{name}:{weights.stat().st_size}"
        self.encode = lru_cache(_REMEMBERED_TEXTS)(self._encode)
        self.dimensions = len(self.encode("").total)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector per text, from its first `MAX_TOKENS` tokens. It does not depend on the other texts."""
        return unit(np.array([self.encode(text).total for text in texts], np.float32).reshape(-1, self.dimensions))

    def tokens(self, text: str) -> tuple[list[int], Vectors]:
        """The id and vector of each token, with the model's own marks for the start and the end."""
        token_ids = self.token_ids(text)
        # One text at a time: an int8 model scales each layer's input by the largest value in the whole batch.
        return token_ids, self._network(token_ids, [0] * len(token_ids))

    def token_ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, encode_special_tokens=True).ids

    def token_count(self, word: str) -> int:
        return len(self._tokenizer.encode(word, add_special_tokens=False, encode_special_tokens=True))

    def spelling(self, token_id: int) -> str:
        """A token as text. The marks for the start and the end have none."""
        return self._tokenizer.decode([token_id]).strip()

    def _encode(self, text: str) -> Encoded:
        token_ids, vectors = self.tokens(text)
        return Encoded(np.array(token_ids, np.int32), vectors.sum(axis=0), np.packbits(vectors > 0, axis=1))


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def load_embedder(name: str, *, download: bool) -> Embedder | None:
    """The model in the folder `name`, or with that id on the Hugging Face Hub. None if it is not to be had."""
    if Path(name).expanduser().is_dir():
        name = str(Path(name).expanduser().resolve())
    if name not in _loaded:
        if download and not find_weights(name):
            download_model(name)
        if not (found := find_weights(name)):
            return None
        try:
            _loaded[name] = Embedder(name, *found)
        except Exception as error:  # Each of the three libraries has errors of its own, with no common base.
            raise BrainError(f"the embedding model in {found[0]} cannot be loaded: {error}") from error
    return _loaded[name]
