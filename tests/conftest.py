import pytest
from hypothesis import settings

from brain_pipeline.home import Home

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets a home of its own, so none can touch a real one."""
    monkeypatch.setenv("BRAIN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DAGSTER_HOME", raising=False)
    return Home.at()


@pytest.fixture
def user(home):
    user = home.user("me")
    user.create()
    return user


@pytest.fixture
def model_server(home, monkeypatch):
    """A scripted model that brain.toml names. Set its `script`."""
    from tests.scripted import Server

    monkeypatch.setattr("brain_pipeline.models.language._FIRST_WAIT_SECONDS", 0)
    server = Server(lambda _: {})
    server.configure(home)
    yield server
    server.stop()
