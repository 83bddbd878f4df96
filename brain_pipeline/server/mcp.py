"""One user's memory as six MCP tools. Every session pays for their descriptions, so each word is counted."""

import sqlite3
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from brain_pipeline.brain import Brain
from brain_pipeline.errors import BrainError
from brain_pipeline.recall.context import context
from brain_pipeline.recall.project import repository
from brain_pipeline.recall.recalled import as_recalled
from brain_pipeline.recall.workspace.memory_files import KNOWLEDGE, MemoryFiles
from brain_pipeline.wiki.markup import link_key, slug
from brain_pipeline.wiki.page import page_name

_REPLY_CHARACTERS = 12_000
_MOST_HITS = 30
_CHANGES = 5


class _Tools:
    """Each method is a tool, and its docstring is what the agent reads."""

    def __init__(self, brain: Brain, directory: Path | None) -> None:
        self._brain = brain
        self._directory = directory

    def context(self) -> str:
        """Who the user is, their preferences and projects, and the wiki's main pages."""
        return context(self._brain.user, self._directory)

    def search(self, query: str, k: int = 8, since: str = "", until: str = "", project: str = "") -> str:
        """Find pages and dated turns from the user's past sessions. since, until: YYYY-MM-DD."""
        from brain_pipeline.recall.packing import hit_line

        found = self._brain.search(
            query, min(k, _MOST_HITS), since=since or None, until=until or None, project=project or None
        )
        pages = [f"Page {page.path}: {page.summary or page.title}" for page in found.pages]
        return as_recalled("\n".join([*(f"Note: {note}." for note in found.notes), *pages, *map(hit_line, found.hits)]))

    def read(self, target: str, offset: int = 0) -> str:
        """Read a page by name, a file by path, or the evidence at a brain:// address."""
        if "://" in target:
            said = self._brain.cite(target)
            about = [said.date or "undated", said.role, said.speaker, "retracted" * said.retracted]
            text = f"{', '.join(filter(None, about))}: {said.text}"
        else:
            text = _read_file(MemoryFiles(self._brain.user), target)
        if not 0 <= offset < len(text):
            raise BrainError(f"offset should be from 0 to {len(text) - 1}")
        end = offset + _REPLY_CHARACTERS
        return as_recalled(text[offset:end].rstrip() + (f"\n[More: offset={end}]" if end < len(text) else ""))

    def history(self, page: str) -> str:
        """What changed in a page, newest first."""
        path = _page_path(MemoryFiles(self._brain.user), page)
        lines = []
        for entry in self._brain.log(path or page, limit=_CHANGES, diff=True):
            hunks = (entry.diff or "").partition("\n@@")[2].split("\n")
            lines += [f"Published {entry.at[:10]}", *(line for line in hunks if line[:1] in "+-" and line[1:])]
        text = "\n".join(lines)
        return as_recalled(text if len(text) <= _REPLY_CHARACTERS else f"{text[:_REPLY_CHARACTERS]}\n[Cut short]")

    def recall(self, need: str) -> str:
        """Gather a short cited answer from all memory, with the files that support it."""
        return self._brain.recall(need).message()

    def remember(self, text: str) -> str:
        """Store a fact or correction, only when the user asks, and in their own words."""
        project = self._directory and repository(self._directory)
        return f"Remembered as {self._brain.remember(text, project=str(project) if project else None).uri}"


def _page_path(memory: MemoryFiles, target: str) -> str | None:
    """The path in the wiki of the page that an agent means by a path, a name, a title or a link."""
    name = target.strip("[] ").partition("|")[0].removeprefix(KNOWLEDGE)
    paths = memory.published.blobs
    if exact := next((path for path in (name, f"{name}.md") if path in paths), None):
        return exact
    wanted = () if "/" in name else (link_key(name), slug(name))
    return next((path for path in paths if link_key(page_name(path)) in wanted), None)


def _read_file(memory: MemoryFiles, target: str) -> str:
    page = _page_path(memory, target)
    path = KNOWLEDGE + page if page else target
    if text := memory.read([path]).get(path):
        return text
    raise BrainError(f"there is no page or file {target[:200]!r} in this memory: search, or read index")


def _answering(tool: Callable[..., str]) -> Callable[..., str | CallToolResult]:
    """Return a failure's cause. Raised, it would be logged, and it may quote the user."""

    @wraps(tool)
    def answer(**arguments: Any) -> str | CallToolResult:
        try:
            return tool(**arguments)
        except (BrainError, OSError, sqlite3.Error) as error:
            return CallToolResult(content=[TextContent(type="text", text=str(error))], is_error=True)

    return answer


def create_server(brain: Brain, local: bool = False) -> MCPServer:
    """`local` says that the client is on this machine, and works in this process's directory."""
    server = MCPServer("brain", log_level=None, subscriptions=False)
    tools = _Tools(brain, Path.cwd() if local else None)
    reads, adds = ToolAnnotations(read_only_hint=True), ToolAnnotations(destructive_hint=False)
    for tool in (tools.context, tools.search, tools.read, tools.history, tools.recall, tools.remember):
        server.add_tool(
            _answering(tool), annotations=adds if tool == tools.remember else reads, structured_output=False
        )
    return server
