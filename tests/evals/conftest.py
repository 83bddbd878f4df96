import pytest

from brain_pipeline import Brain
from brain_pipeline.assets import resource
from tests.support import FirstWordEditor


@pytest.fixture(autouse=True)
def editor(monkeypatch):
    monkeypatch.setattr(resource, "choose_editor", lambda *_, **__: FirstWordEditor())


@pytest.fixture
def evaluation():
    return Brain().evaluation()
