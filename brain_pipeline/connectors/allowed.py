"""`connectors.toml`: the outside sources that a user allows Brain to read. No other is ever opened."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar, Literal

from brain_pipeline.files import write_atomically
from brain_pipeline.home import User
from brain_pipeline.settings import load_toml

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


@dataclass(frozen=True)
class Entry:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    name: str
    kind: Literal["calendar", "folder", "mcp"]
    path: str | None = None
    # An MCP server is a command to start or a URL, and the tools that may be called.
    command: tuple[str, ...] = ()
    url: str | None = None
    tools: tuple[str, ...] = ()
    # Names of environment variables, never their values: those handed to the command, and the URL's bearer token.
    variables: tuple[str, ...] = ()
    token_variable: str | None = None

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise ValueError(f"{self.name!r} cannot name a connector: use up to 40 of a-z, 0-9, - and _")
        if self.kind != "mcp":
            if not self.path or not Path(self.path).expanduser().is_absolute():
                raise ValueError(f"a {self.kind} needs a full path")
            if self.command or self.url or self.tools or self.variables or self.token_variable:
                raise ValueError(f"a {self.kind} takes one path, and nothing else")
        elif bool(self.command) == bool(self.url) or self.path:
            raise ValueError("an MCP server needs either a command or a URL")
        elif not self.tools:
            raise ValueError("name the tools of the MCP server that Brain may call")
        elif self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("the URL should start with http:// or https://")
        elif self.variables if self.url else self.token_variable:
            raise ValueError("a command takes variables, and a URL takes a token variable")

    @property
    def target(self) -> str:
        return self.path or self.url or " ".join(self.command)


@dataclass(frozen=True)
class _File:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    connector: tuple[Entry, ...] = ()

    def __post_init__(self) -> None:
        if len({entry.name for entry in self.connector}) < len(self.connector):
            raise ValueError("two connectors have the same name")


def has_connectors(user: User) -> bool:
    return _path(user).exists()


def load_allowed(user: User) -> dict[str, Entry]:
    return {entry.name: entry for entry in load_toml(_path(user), _File).connector}


def save_allowed(user: User, entries: Iterable[Entry]) -> None:
    import tomlkit

    if tables := [{key: value for key, value in asdict(entry).items() if value} for entry in entries]:
        write_atomically(_path(user), tomlkit.dumps({"connector": tables}), durable=True)
    else:
        _path(user).unlink(missing_ok=True)


def _path(user: User) -> Path:
    return user.path / "connectors.toml"
