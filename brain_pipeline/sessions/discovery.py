"""Finding the folders in which installed agents keep transcripts, and remembering which folders to watch."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.sessions.database import connect, transaction

_SCHEMA = "CREATE TABLE IF NOT EXISTS watched (path BLOB PRIMARY KEY);"


@dataclass(frozen=True)
class FoundSource:
    agent: str
    path: Path
    files: int


def agent_folders() -> list[tuple[str, Path, str]]:
    """Each agent, a folder in which it would keep transcripts, and the pattern of their names."""
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
    codex = os.environ.get("CODEX_HOME") or "~/.codex"
    gemini = os.environ.get("GEMINI_CLI_HOME") or "~"
    return list(_agent_folders(claude, codex, gemini, os.environ.get("HOME")))


# The sensor walks every user's inbox on each tick, and each walk asks for these.
@cache
def _agent_folders(claude_home: str, codex_home: str, gemini_home: str, _: str | None) -> list[tuple[str, Path, str]]:
    claude, codex, gemini = Path(claude_home), Path(codex_home), Path(gemini_home) / ".gemini"
    folders = [
        ("Claude Code", claude / "projects", "*/*.jsonl"),
        ("Codex", codex / "sessions", "**/rollout-*.jsonl*"),
        ("Codex", codex / "archived_sessions", "**/rollout-*.jsonl*"),
        ("Gemini CLI", gemini / "tmp", "*/chats/session-*.json*"),
    ]
    return [(agent, _absolute(folder), pattern) for agent, folder, pattern in folders]


def discover() -> list[FoundSource]:
    """The transcript folders that exist on this machine. No transcript is opened."""
    return [
        FoundSource(agent, folder, sum(1 for _ in folder.glob(pattern)))
        for agent, folder, pattern in agent_folders()
        if folder.is_dir()
    ]


def watched(user: User) -> list[Path]:
    if not user.exists():
        return []
    with closing(connect(user.records, _SCHEMA)) as db:
        return [Path(os.fsdecode(path)) for (path,) in db.execute("SELECT path FROM watched ORDER BY 1").fetchall()]


def watch(user: User, paths: Iterable[Path]) -> None:
    """Have every Dream read `paths` first."""
    rows = [(bytes(_absolute(path)),) for path in paths]
    with user.lock(), closing(connect(user.records, _SCHEMA)) as db, transaction(db):
        db.executemany("INSERT OR IGNORE INTO watched VALUES (?)", rows)


def unwatch(user: User, paths: Iterable[Path]) -> None:
    """Stop reading `paths`. The sessions that came from them stay."""
    chosen = {_absolute(path) for path in paths}
    if unknown := chosen.difference(watched(user)):
        raise BrainError(f"{min(unknown)} is not watched: `brain status` lists what is")
    with user.lock(), closing(connect(user.records, _SCHEMA)) as db, transaction(db):
        db.executemany("DELETE FROM watched WHERE path = ?", [(bytes(path),) for path in chosen])


def _absolute(path: Path) -> Path:
    return Path(os.path.realpath(path.expanduser()))
