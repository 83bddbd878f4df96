import sys
from pathlib import Path

import pytest

from brain_pipeline import Brain
from brain_pipeline.dream.behind import changes
from brain_pipeline.wiki.published import published_commit
from tests.support import claims, native_file, session, traces

pytestmark = pytest.mark.integration

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("command", ["brain ui", "dagster dev"])
def test_a_dropped_file_becomes_a_wiki_and_a_bad_one_is_set_aside(home, services, command):
    port = services.free_port()
    if command == "brain ui":
        services.brain("ui", "--port", port)
    else:
        services.start(sys.executable, "-m", "dagster", "dev", "--port", port, cwd=CHECKOUT)
    services.wait_for_port(port)
    ann, bob = home.user("ann"), home.user("bob")
    native_file(ann.inbox / "zorblax.jsonl", session("zorblax", "I work at Zorblax Labs as a data engineer."))
    bob.inbox.mkdir()
    (bob.inbox / "zorblax.jsonl").write_text('{"turns": [Zorblax')

    services.wait_for(lambda: published_commit(ann) and not changes(ann) and not changes(bob), "both Dreams")
    assert any("Zorblax Labs" in claim for claim in claims(ann))
    assert "zorblax.jsonl was set aside" in Brain(user="bob").status().problems[0]
    if command == "brain ui":
        services.stop()
        assert [path for path in traces(home, "zorblax") if path.startswith("dagster")] == []
