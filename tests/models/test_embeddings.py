import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from brain_pipeline.errors import BrainError
from brain_pipeline.models.embeddings import DEFAULT_MODEL, Embedder, load_embedder
from brain_pipeline.models.hub import find_weights

TEXTS = ["A kitten sleeps on the sofa.", "My cat is napping.", "Quarterly revenue fell. " * 200, ""]


@pytest.fixture
def embedder():
    return load_embedder(DEFAULT_MODEL, download=True) or pytest.skip("the embedding model cannot be downloaded")


def test_like_texts_get_like_unit_vectors(embedder):
    vectors = embedder.embed(TEXTS)
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert embedder.embed([]).shape == (0, embedder.dimensions)


def test_a_vector_does_not_depend_on_the_rest_of_its_batch(embedder):
    afresh = Embedder(DEFAULT_MODEL, *find_weights(DEFAULT_MODEL))
    assert np.array_equal(afresh.embed(TEXTS[1:2])[0], embedder.embed(TEXTS)[1])


def test_a_model_may_be_a_folder(embedder, tmp_path):
    (tmp_path / "mine").symlink_to(find_weights(DEFAULT_MODEL)[0])
    mine = load_embedder(str(tmp_path / "mine"), download=False)
    assert np.array_equal(mine.embed(TEXTS), embedder.embed(TEXTS))


def test_a_checkpoint_run_in_numpy_agrees_with_its_onnx_export(embedder, tmp_path):
    if "BRAIN_TEST_LARGE_MODELS" not in os.environ:
        pytest.skip("set BRAIN_TEST_LARGE_MODELS=1 to download 90 MB")
    from huggingface_hub import hf_hub_download

    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / file).symlink_to(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", file))
    vectors = load_embedder(str(tmp_path), download=False).embed(TEXTS[:2])
    assert (vectors * embedder.embed(TEXTS[:2])).sum(axis=1).min() > 0.98


def test_a_broken_model_is_named(tmp_path):
    for file in ("tokenizer.json", "model.onnx"):
        (tmp_path / file).write_text("not a model")
    with pytest.raises(BrainError, match=f"{tmp_path.name} cannot be loaded"):
        load_embedder(str(tmp_path), download=False)


def test_a_hub_that_cannot_be_reached_gives_no_model_and_no_error(tmp_path):
    code = "from brain_pipeline.models.embeddings import *; print(load_embedder(DEFAULT_MODEL, download=True))"
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        hub = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}"}
        environment = os.environ | hub | {"no_proxy": "127.0.0.1"}
        done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("None\n", "")
