import socket
import subprocess
import sys
from pathlib import Path

import pytest

from brain_pipeline import Brain
from brain_pipeline.connectors import mcp_tools
from brain_pipeline.connectors.access import Connectors
from brain_pipeline.connectors.allowed import Entry, save_allowed
from brain_pipeline.errors import BrainError

COMMAND = (sys.executable, str(Path(__file__).with_name("tickets_server.py")))


def listed(user, **fields):
    save_allowed(user, [Entry("tickets", "mcp", **{"command": COMMAND, "tools": ("find",)} | fields)])
    return Connectors(user)


def test_results_are_redacted_and_only_the_kept_one_resolves(user, monkeypatch):
    monkeypatch.setenv("TICKETS_TEAM", "blue")
    monkeypatch.setenv("TICKETS_OTHER", "private")
    connectors = listed(user, variables=("TICKETS_TEAM",))
    first, second = connectors.query("tickets", arguments={"topic": "gauges"})
    assert second.text == "Team blue, other unset, password: [redacted]"
    connectors.keep([first.uri, "connector://tickets/made-up"])
    connectors.remove("tickets")
    evidence = Brain().cite(first.uri)
    assert (evidence.uri, evidence.role, evidence.text) == (first.uri, "record", "Ticket 7 on gauges is closed.")
    with pytest.raises(BrainError, match="leads nowhere"):
        Brain().cite(second.uri)


@pytest.mark.parametrize(("tools", "cause"), [(("find",), "allowed: find"), (("close",), "changes things")])
def test_a_tool_that_is_not_named_or_that_writes_is_never_called(user, tmp_path, tools, cause):
    with pytest.raises(BrainError, match=cause):
        listed(user, tools=tools).query("tickets", tool="close", arguments={"path": str(tmp_path / "closed")})
    assert not (tmp_path / "closed").exists()


def test_a_server_at_a_url_shows_only_its_allowed_tools(user):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = subprocess.Popen([*COMMAND, str(listener.fileno())], pass_fds=[listener.fileno()])
        try:
            connectors = listed(user, command=(), url=f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
            description = connectors.describe("tickets")
            assert "find: Tickets on a topic." in description
            assert "close" not in description
            assert len(connectors.query("tickets", "ticket", arguments={"topic": "gauges"})) == 1
            with pytest.raises(BrainError, match="find failed"):
                connectors.query("tickets")
            with pytest.raises(BrainError, match="no tool fnid"):
                connectors.add(Entry("typo", "mcp", url=connectors.entries["tickets"].url, tools=("fnid",)))
        finally:
            server.kill()
            server.wait()


@pytest.mark.parametrize("command", [("/no/such/server",), (sys.executable, "-c", "pass")])
def test_a_server_that_does_not_start_gives_one_line(user, command):
    with pytest.raises(BrainError, match="connector tickets: the server failed"):
        listed(user, command=command).query("tickets")


def test_a_server_that_hangs_is_given_up(user, monkeypatch):
    monkeypatch.setattr(mcp_tools, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(BrainError, match="no answer"):
        listed(user, command=(sys.executable, "-c", "import sys; sys.stdin.read()")).query("tickets")
