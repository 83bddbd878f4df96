import json
import stat
import subprocess
import tomllib

import pytest
from click.testing import CliRunner

from brain_pipeline.cli import cli

OWN_HOOK = {"matcher": "startup", "hooks": [{"type": "command", "command": "echo héllo"}]}
OWN_SERVER = {"other": {"command": "other", "env": {"TOKEN": "hunter2"}}}
SETTINGS = {
    ".claude.json": json.dumps({"cut": "\ud83c", "mcpServers": OWN_SERVER}, indent=2),
    ".claude/settings.json": json.dumps({"hooks": {"SessionStart": [OWN_HOOK]}}, indent=4, ensure_ascii=False) + "\n",
    ".codex/config.toml": '# Mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "hunter2" # keep\n\n[tui]\nx = 1\n',
    ".gemini/settings.json": json.dumps({"theme": "dark", "mcpServers": OWN_SERVER}, indent="\t") + "\n",
}
AGENTS = ["claude-code", "codex", "gemini"]


def connect(*arguments):
    return CliRunner().invoke(cli, ["connect", *arguments], catch_exceptions=False)


def lay_out(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def snapshot(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("before", [{}, SETTINGS], ids=["new", "in use"])
@pytest.mark.parametrize("agent", AGENTS)
def test_connecting_twice_changes_nothing_more_and_undoing_restores_every_byte(scratch, agent, before):
    lay_out(scratch, before)
    assert "SessionStart" in connect(agent, "--dry-run").output
    assert snapshot(scratch) == before
    assert "hunter2" not in connect(agent).output
    connected = snapshot(scratch)
    assert any(path.endswith("skills/brain/SKILL.md") for path in connected)
    assert "already connected" in connect(agent).output
    assert snapshot(scratch) == connected
    connect(agent, "--undo")
    assert snapshot(scratch) == before


@pytest.mark.parametrize(
    ("agent", "path", "timeout"),
    [
        ("claude-code", ".claude/settings.json", 10),
        ("codex", ".codex/hooks.json", 10),
        ("gemini", ".gemini/settings.json", 10_000),
    ],
)
def test_the_installed_hook_runs_in_a_bare_shell_and_ignores_the_projects_python_files(scratch, agent, path, timeout):
    connect(agent, "--user", "imara")
    (hook,) = json.loads((scratch / path).read_text())["hooks"]["SessionStart"][0]["hooks"]
    assert hook["timeout"] == timeout
    (scratch / "click.py").write_text("raise SystemExit(1)")
    given, bare = json.dumps({"cwd": str(scratch)}), {"PATH": "/usr/bin:/bin", "HOME": str(scratch)}
    done = subprocess.run(
        hook["command"], shell=True, input=given, text=True, capture_output=True, cwd=scratch, env=bare
    )
    assert "home/users/imara" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_codex_gets_its_server_in_toml_beside_the_users_own(scratch, home):
    lay_out(scratch, SETTINGS)
    connect("codex")
    connect("codex", "--user", "imara")
    settings = tomllib.loads((scratch / ".codex/config.toml").read_text())
    assert settings["mcp_servers"].keys() == {"other", "brain"}
    assert settings["mcp_servers"]["brain"]["args"][-3:] == ["mcp", "--user", "imara"]
    assert settings["mcp_servers"]["brain"]["env"] == {"BRAIN_HOME": str(home.path)}
    assert settings["tui"] == {"x": 1}


def test_widening_replaces_brains_hook_and_keeps_the_users(scratch):
    lay_out(scratch, SETTINGS)
    connect("claude-code")
    connect("claude-code", "--scope", "all")
    own, brains = json.loads((scratch / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    assert own == OWN_HOOK
    assert "--scope all" in brains["hooks"][0]["command"]


def test_a_linked_settings_file_stays_a_link_with_its_permissions(scratch, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch / "moved"))
    lay_out(scratch, {"dotfiles/claude.json": '{"model": "m"}', "moved/.claude.json": "{}"})
    (scratch / "dotfiles/claude.json").chmod(0o640)
    (scratch / "moved/settings.json").symlink_to(scratch / "dotfiles/claude.json")
    connect("claude-code")
    assert "SessionEnd" in (scratch / "dotfiles/claude.json").read_text()
    assert stat.S_IMODE((scratch / "dotfiles/claude.json").stat().st_mode) == 0o640
    assert "brain" in json.loads((scratch / "moved/.claude.json").read_text())["mcpServers"]


@pytest.mark.parametrize(
    ("agent", "path", "text", "cause"),
    [
        ("claude-code", ".claude/settings.json", '{"hooks": ', "not plain JSON"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"SessionEnd": "x"}}', "not a list"),
        ("claude-code", ".claude.json", '{"mcpServers": {"brain": {"command": "x"}}}', "another MCP server"),
        ("claude-code", ".claude/skills/brain/SKILL.md", "Mine.", "another skill"),
        ("codex", ".codex/config.toml", "[broken", "not valid TOML"),
        ("gemini", ".gemini/settings.json", "[]", "object of settings"),
    ],
)
def test_settings_that_cannot_be_edited_safely_are_refused_before_any_file_changes(scratch, agent, path, text, cause):
    lay_out(scratch, {path: text})
    refused = connect(agent)
    assert refused.exit_code == 1
    assert cause in refused.stderr
    assert snapshot(scratch) == {path: text}
