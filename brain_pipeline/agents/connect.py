"""`brain connect`: adding Brain's MCP server, hooks and skill to an agent's settings, and taking them out again."""

import shlex
import sys
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from brain_pipeline.agents import settings_file
from brain_pipeline.agents.known import Agent
from brain_pipeline.agents.settings_file import Table
from brain_pipeline.errors import BrainError
from brain_pipeline.home import User

_NAME = "brain"
_MODULE = "brain_pipeline.cli"
# An agent's PATH may lack `brain`. Without -P, a file in the user's project could stand in for one of Brain's imports.
_ARGUMENTS = ["-P", "-m", _MODULE]
_SKILL_MARK = "Written by `brain connect`"
# Codex allows an end hook no more than three seconds.
_SECONDS = {"SessionStart": 10, "SessionEnd": 3}


@dataclass(frozen=True)
class Change:
    path: Path
    # Brain's part of the file, which is all that is shown: the rest may hold secrets.
    part: str
    # The whole file afterwards; empty if it goes.
    text: str


def plan(agent: Agent, user: User, *, scoped: bool = True, undo: bool = False) -> list[Change]:
    """What has to change, which is nothing the second time. Every file is checked here, before any is written."""
    server, hooks = _server(user), _hooks(agent, user, scoped)
    changes = []
    for path in dict.fromkeys([agent.servers_file, agent.hooks_file]):
        before = settings_file.read(path)
        settings = settings_file.parse(path, before)
        part: Table = {}
        if path == agent.servers_file:
            part[agent.servers_key] = {_NAME: server}
            _edit(path, settings, agent.servers_key, lambda table, at=path: _set_server(at, table, server, undo))
        if path == agent.hooks_file:
            part["hooks"] = {event: [{"hooks": [hook]}] for event, hook in hooks.items()}
            _edit(path, settings, "hooks", lambda table, at=path: _set_hooks(at, table, hooks, undo))
        if settings != settings_file.parse(path, before):
            changes.append(Change(path, settings_file.render(path, part), settings_file.render(path, settings, before)))
    return changes + _skill(agent.skills / _NAME / "SKILL.md", user, undo)


def apply(changes: list[Change]) -> None:
    for change in changes:
        settings_file.write(change.path, change.text)
        if not change.text and change.path.parent.name == _NAME:
            with suppress(OSError):
                change.path.parent.rmdir()


def _server(user: User) -> dict[str, Any]:
    arguments = [*_ARGUMENTS, "mcp", "--user", user.name]
    return {"command": sys.executable, "args": arguments, "env": {"BRAIN_HOME": str(user.home.path)}}


def _hooks(agent: Agent, user: User, scoped: bool) -> dict[str, dict[str, Any]]:
    def hook(event: str, *arguments: str) -> dict[str, Any]:
        words = ["env", f"BRAIN_HOME={user.home.path}", sys.executable, *_ARGUMENTS, "hook", *arguments]
        command = shlex.join([*words, "--user", user.name])
        return {"type": "command", "command": command, "timeout": _SECONDS[event] * agent.second}

    start = hook("SessionStart", "start", "--scope", "project" if scoped else "all")
    return {"SessionStart": start, "SessionEnd": hook("SessionEnd", "end")}


def _edit(path: Path, settings: Table, key: str, change: Callable[..., None]) -> None:
    """Change the table at `key`, which is made when it is needed and removed when Brain's entries were all it held."""
    table = settings.get(key, {})
    if not isinstance(table, MutableMapping):
        raise BrainError(f"`{key}` in {path} is not a table of settings, so nothing was changed")
    had_entries = bool(table)
    change(table)
    if table and key not in settings:
        settings[key] = table
    elif had_entries and not table:
        del settings[key]


def _set_server(path: Path, servers: Table, server: dict[str, Any], undo: bool) -> None:
    present = servers.get(_NAME)
    is_ours = isinstance(present, MutableMapping) and _MODULE in present.get("args", ())
    if undo:
        if is_ours:
            del servers[_NAME]
    elif present is None:
        servers[_NAME] = server
    elif is_ours:
        # What the user added to the entry stays.
        wanted = server | {"env": {**present.get("env", {}), **server["env"]}}
        present.update({key: value for key, value in wanted.items() if present.get(key) != value})
    else:
        raise BrainError(f"{path} already has another MCP server named {_NAME}: rename it, then connect again")


def _set_hooks(path: Path, events: Table, hooks: dict[str, dict[str, Any]], undo: bool) -> None:
    for event, hook in hooks.items():
        groups = events.get(event, [])
        if not isinstance(groups, list) or not all(_is_group(group) for group in groups):
            raise BrainError(f"`hooks.{event}` in {path} is not a list of hook groups, so nothing was changed")
        ours = [(group, entry) for group in groups for entry in group.get("hooks", []) if _is_our_hook(entry)]
        if not undo:
            # Updated where it stands, since Codex remembers by position which hooks its user trusts.
            if ours:
                ours.pop(0)[1]["command"] = hook["command"]
            else:
                events[event] = [*groups, {"hooks": [hook]}]
        for group, entry in ours:
            group["hooks"].remove(entry)
            if not group["hooks"]:
                groups.remove(group)
        if ours and not groups:
            del events[event]


def _is_group(group: object) -> bool:
    return isinstance(group, dict) and isinstance(group.get("hooks", []), list)


def _is_our_hook(entry: object) -> bool:
    return isinstance(entry, dict) and f" {_MODULE} hook " in str(entry.get("command"))


def _skill(path: Path, user: User, undo: bool) -> list[Change]:
    present = settings_file.read(path)
    template = Template(files(__package__).joinpath("SKILL.md").read_text(encoding="utf-8"))
    skill = template.substitute(memory=user.memory)
    if undo:
        return [Change(path, present, "")] if _SKILL_MARK in present else []
    if present and _SKILL_MARK not in present:
        raise BrainError(f"{path} is another skill named {_NAME}: rename its folder, then connect again")
    return [] if present == skill else [Change(path, skill, skill)]
