import threading

import httpx2
import pytest

from brain_pipeline.server.app import create_app, http_server, listen
from brain_pipeline.server.tokens import create_token
from tests.support import dream, session


@pytest.fixture
def url(home):
    """A real server on a free port of this machine."""
    server = http_server(create_app(home, ["brain.test"], upload_bytes=5_000_000))
    with listen("127.0.0.1", 0) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield address
        server.should_exit = True
        thread.join()


@pytest.fixture
def token(user):
    return create_token(user)[0]


@pytest.fixture
def http(url, token):
    with httpx2.Client(base_url=url, headers={"authorization": f"Bearer {token}"}, timeout=60) as client:
        yield client


@pytest.fixture
def bees(user):
    dream(
        user, session("s1", "Bees live on the roof.", ("assistant", "Lovely."), "Wasps raid the hive.", title="Hives")
    )
