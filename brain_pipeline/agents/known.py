"""Where each agent keeps its user's settings, and how its formats differ."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Agent:
    title: str
    servers_file: Path
    servers_key: str
    hooks_file: Path
    skills: Path
    # One second, in the unit of a hook's `timeout`.
    second: int = 1
    # What is left for the user to do.
    next_step: str = "It takes effect in the next session."


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def _claude_code() -> Agent:
    folder = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    state = _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    return Agent("Claude Code", state, "mcpServers", folder / "settings.json", folder / "skills")


def _codex() -> Agent:
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    return Agent(
        "Codex",
        folder / "config.toml",
        "mcp_servers",
        folder / "hooks.json",
        Path.home() / ".agents" / "skills",
        next_step="Codex runs a new hook only once you trust it: start Codex and enter /hooks.",
    )


def _gemini() -> Agent:
    folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    settings = folder / "settings.json"
    return Agent("Gemini CLI", settings, "mcpServers", settings, folder / "skills", second=1000)


AGENTS: dict[str, Callable[[], Agent]] = {"claude-code": _claude_code, "codex": _codex, "gemini": _gemini}
