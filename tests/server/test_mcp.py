import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from brain_pipeline import Brain
from brain_pipeline.recall.budget import tokens
from brain_pipeline.server.mcp import create_server
from tests.support import dream, session


@pytest.fixture
def server(user):
    dream(user, session("pets", "Biscuit is my elderly greyhound."))
    return create_server(Brain())


def call(server, tool, **arguments):
    async def calling():
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    reply = asyncio.run(calling())
    assert reply.structured_content is None
    return ("Error: " if reply.is_error else "") + reply.content[0].text


def test_the_command_serves_six_lean_tools_and_sees_a_publish_without_a_restart(user, tmp_path):
    (tmp_path / "gauges" / ".git").mkdir(parents=True)
    arguments = ["-m", "brain_pipeline.cli", "mcp"]
    command = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=tmp_path / "gauges"
    )

    async def converse():
        async with Client(command) as client:

            async def say(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await client.list_tools()).tools]
            assert len(tools) == 6
            assert tokens(json.dumps(tools)) <= 1100
            assert "no good match" in await say("search", query="greyhound")
            dream(user, session("pets", "Biscuit is my elderly greyhound."))
            assert "2026-03-01, user: Biscuit is my elderly greyhound." in await say("search", query="greyhound")
            assert "concepts/biscuit.md" in await say("context")
            await say("remember", text="The pier is closed in May.")
            assert "pier is closed" in await say("search", query="pier")

    asyncio.run(converse())
    assert "pier is closed" in Brain().context(tmp_path / "gauges", scoped=True)


@pytest.mark.parametrize(
    "target",
    [
        "Biscuit",
        "[[biscuit|Biscuit]]",
        "concepts/biscuit.md",
        "knowledge/concepts/biscuit.md",
        "sessions/transcripts/pets.md",
        "brain://sessions/pets#t1",
    ],
)
def test_read_takes_any_name_that_an_agent_has_been_shown(server, target):
    assert "elderly greyhound" in call(server, "read", target=target)


def test_recall_and_history_lead_to_the_page_and_its_changes(server, user):
    dream(user, session("vet", "Biscuit needs a tablet every morning.", day="2026-04-01"))
    assert "knowledge/concepts/biscuit.md" in call(server, "recall", need="What does Biscuit need every morning?")
    changes = call(server, "history", page="Biscuit")
    assert changes.index("tablet") < changes.index("greyhound")


def test_a_long_file_comes_in_parts(server, user):
    dream(user, session("long", ("assistant", "tide " * 3000 + "turns")))
    assert "[More: offset=12000]" in call(server, "read", target="sessions/transcripts/long.md")
    assert "turns" in call(server, "read", target="sessions/transcripts/long.md", offset=12000)


def test_nothing_outside_the_users_memory_is_read(server, home, user):
    other = home.user("other")
    dream(other, session("secret", "Zebras are my secret."))
    (user.sessions / "linked.md").symlink_to(other.sessions / "transcripts/secret.md")
    for target in (
        str(other.sessions / "transcripts/secret.md"),
        "sessions/../../../other/memory/sessions/transcripts/secret.md",
        "sessions/linked.md",
        "knowledge/.git/config",
        "../records.db",
        "brain://sessions/secret#t1",
        "notes/\0",
        "",
    ):
        assert call(server, "read", target=target).startswith("Error: ")
    assert call(server, "history", page="../../../other/memory/knowledge").startswith("Error: ")
    assert "Zebras" not in call(server, "search", query="Zebras")
    assert str(home.path) not in call(server, "context")


def test_a_failure_names_its_cause_and_logs_no_text(server, caplog):
    caplog.set_level("INFO")
    assert "no page or file 'divorce'" in call(server, "read", target="divorce")
    assert "nothing to remember" in call(server, "remember", text=" ")
    assert "divorce" not in caplog.text
