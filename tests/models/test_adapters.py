import numpy as np
import onnx
import pytest
from safetensors.numpy import save_file

from brain_pipeline.errors import BrainError
from brain_pipeline.models.adapters import MOST_TOKENS, Adapted, matrices, token_ids
from brain_pipeline.models.embeddings import DEFAULT_MODEL, load_embedder, unit

TEXT = "We moved to Basel in January."


@pytest.fixture
def embedder():
    return load_embedder(DEFAULT_MODEL, download=True) or pytest.skip("the embedding model is not to be had")


def adapter(embedder, path, size, leave_out=0):
    """Its last layer passes on the mean of the tokens' vectors."""
    generator, width = np.random.default_rng(0), embedder.dimensions
    tensors = {"head.weight": np.eye(width, 2 * width, width), "head.bias": np.zeros(width)}
    for layer, (matrix, _) in list(matrices(onnx.load(embedder.weights)).items())[leave_out:]:
        tensors[f"{layer}.down"] = generator.normal(0, size, (matrix.dims[0], 2))
        tensors[f"{layer}.up"] = generator.normal(0, size, (2, matrix.dims[1]))
    save_file({name: each.astype(np.float16) for name, each in tensors.items()}, path)
    return path


@pytest.mark.parametrize(("size", "is_same"), [(0, True), (0.2, False)])
def test_a_tuned_model_differs_from_the_original_only_by_its_changes(embedder, tmp_path, size, is_same):
    tuned = Adapted(embedder, adapter(embedder, tmp_path / "task.safetensors", size), tmp_path / "copies")
    assert (unit(tuned.scores(TEXT)) @ embedder.embed([TEXT])[0] > 0.99) == is_same


def test_the_tuned_copy_is_made_once_and_replaced_when_the_adapter_changes(embedder, tmp_path):
    def copies(size):
        Adapted(embedder, adapter(embedder, tmp_path / "task.safetensors", size), tmp_path / "copies")
        return {(path.name, path.stat().st_ino) for path in (tmp_path / "copies").iterdir()}

    first, again, other = copies(0), copies(0), copies(0.1)
    assert (first == again, len(other), first == other) == (True, 1, False)


def test_an_adapter_for_another_model_is_refused(embedder, tmp_path):
    with pytest.raises(BrainError, match="not the int8 model"):
        Adapted(embedder, adapter(embedder, tmp_path / "task.safetensors", 0, leave_out=1), tmp_path / "copies")


def test_a_long_first_text_leaves_room_for_the_second(embedder):
    ids, sides = token_ids(embedder, "word " * 1000, TEXT)
    first = sides.index(1)
    assert (first, ids[first:]) == (MOST_TOKENS + 1, embedder.token_ids(TEXT)[1:])
