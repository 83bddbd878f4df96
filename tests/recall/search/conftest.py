import pytest

from brain_pipeline.models.embeddings import DEFAULT_MODEL, load_embedder


@pytest.fixture
def embedder():
    return load_embedder(DEFAULT_MODEL, download=True) or pytest.skip("the embedding model cannot be downloaded")


@pytest.fixture
def embedded(embedder, monkeypatch):
    """The texts that are embedded from now on."""
    texts = []
    encode = embedder.encode
    monkeypatch.setattr(embedder, "encode", lambda text: texts.append(text) or encode(text))
    return texts


@pytest.fixture
def no_model(user, tmp_path):
    """A setting that names a model which is not to be had. Delete the file to have the default again."""
    settings = user.home.path / "brain.toml"
    settings.write_text(f'embedding_model = "{tmp_path}/no/such/model"\n')
    return settings


@pytest.fixture(params=["embedder", "no_model"])
def either_way(request):
    request.getfixturevalue(request.param)
