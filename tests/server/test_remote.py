import asyncio
import json

import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from brain_pipeline import Brain
from brain_pipeline.cli import cli
from brain_pipeline.server import api
from brain_pipeline.server.tokens import create_token
from tests.support import dream, native_file, session, traces


@pytest.fixture
def remote(url, token, tmp_path):
    """The command line in a sandbox, which has no home."""
    environment = {"BRAIN_HOME": str(tmp_path / "no-home"), "BRAIN_TOKEN": token}
    yield lambda *arguments: CliRunner().invoke(cli, [*map(str, arguments), "--server", url], env=environment)
    assert not (tmp_path / "no-home").exists()


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_remote_workspace_is_the_same_as_a_local_one(remote, bees, tmp_path):
    assert remote("workspace", tmp_path / "far", "--budget", "50kB").exit_code == 0
    Brain().workspace(tmp_path / "near", budget=50_000)
    assert files(tmp_path / "far") == files(tmp_path / "near")
    assert (tmp_path / "far/memory/knowledge/concepts/bees.md").exists()


def test_remote_recall_brings_files_and_takes_back_forgotten_ones(remote, bees, tmp_path):
    assert "Wasps raid the hive" in remote("recall", "wasps", "--into", tmp_path / "box").stdout
    assert "Wasps" in (tmp_path / "box/memory/sessions/transcripts/s1.md").read_text()
    Brain().forget("Wasps", yes=True)
    assert "Bees live" in remote("recall", "bees", "--into", tmp_path / "box").stdout
    assert not any(b"Wasps" in content for content in files(tmp_path / "box").values())


@pytest.mark.parametrize(
    "path", ["../out.md", "/out.md", "notes/../../out.md", "notes/.git/config.md", "CLAUDE.md", "notes/conftest.py"]
)
def test_a_server_cannot_write_anything_but_memory(remote, tmp_path, monkeypatch, path):
    monkeypatch.setattr(api, "working_set", lambda *_: {"knowledge/index.md": "# Index", path: "text"})
    result = remote("workspace", tmp_path / "box")
    assert "nothing was written" in result.stderr
    assert not (tmp_path / "box").exists()


def test_a_remote_failure_is_one_line_without_the_token(url, token, tmp_path):
    wrong = token[:-4] + "0000"
    causes = {
        "revoked": [f"{url}/?token={wrong}"],
        "BRAIN_TOKEN": [url],
        "such as http": ["localhost", "--token", wrong],
        "not Brain's": [f"{url}/elsewhere", "--token", wrong],
        "at least 1,000": [url, "--token", token, "--budget", "5"],
    }
    for cause, arguments in causes.items():
        result = CliRunner().invoke(cli, ["workspace", str(tmp_path / "box"), "--server", *arguments])
        assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
        assert cause in result.stderr
        assert token[:-4] not in result.stderr


def test_an_upload_is_stored_once_redacted_and_at_once_searchable(remote, home, tmp_path):
    file = native_file(tmp_path / "day.jsonl", session("s9", "Otters visit. My password is hunter2hunter2!"))
    assert "1 new session," in remote("upload", file).stdout
    assert json.loads(remote("upload", file, "--json").stdout)[0]["unchanged"] == 1
    assert Brain().search("otters").hits[0].session == "s9"
    assert traces(home, "hunter2") == []


def test_a_bad_upload_says_why_and_stores_nothing(remote, http, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"turns": [')
    (tmp_path / "big.jsonl").write_text(" " * 5_000_001)
    assert remote("upload", tmp_path / "bad.jsonl").stderr.startswith("Error: bad.jsonl")
    assert "--max-upload" in remote("upload", tmp_path / "big.jsonl").stderr
    assert http.post("/api/sessions", content=(b" " * 100_000 for _ in range(51))).status_code == 413
    assert http.post("/api/sessions", content=b" " * 4_500_000).status_code == 422
    assert http.post("/api/recall", content=b" " * 4_500_000).status_code == 413
    for name in ("../up.jsonl", "nul\0.jsonl", "x" * 300 + ".jsonl", "note.md", ""):
        assert http.post("/api/sessions", params={"name": name}, content=b"{}").status_code == 400
    assert list(Brain().export()) == []


def test_mcp_over_http_serves_each_token_its_own_memory(url, token, home, bees):
    dream(home.user("bo"), session("s1", "Zorblax is my doctor."))

    async def read(secret):
        async with (
            httpx2.AsyncClient(headers={"authorization": f"Bearer {secret}"}, timeout=60) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
        ):
            return (await client.call_tool("read", {"target": "brain://sessions/s1#t1"})).content[0].text

    async def together():
        return await asyncio.gather(*map(read, [token, create_token(home.user("bo"))[0], token]))

    mine, theirs, again = asyncio.run(together())
    assert "Bees" in mine
    assert "Zorblax" in theirs
    assert again == mine


def test_mcp_answers_a_client_of_the_older_protocol(http, bees):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "read", "arguments": {"target": "bees"}},
    }
    headers = {"accept": "application/json, text/event-stream", "mcp-protocol-version": "2025-06-18"}
    assert "on the roof" in http.post("/mcp", json=call, headers=headers).json()["result"]["content"][0]["text"]
