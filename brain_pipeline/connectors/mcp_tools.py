"""The named tools of an MCP server. Each piece of text in a result is a record."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import orjson
from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from mcp.client.stdio import stdio_client
from mcp.types import CallToolResult, EmbeddedResource, TextContent, TextResourceContents, Tool

from brain_pipeline.connectors.allowed import Entry
from brain_pipeline.connectors.interface import Query, Reading, Record
from brain_pipeline.errors import BrainError
from brain_pipeline.sessions import limits
from brain_pipeline.sessions.model import now
from brain_pipeline.sessions.redaction import redact, redact_all

Result = TypeVar("Result")

TIMEOUT_SECONDS = 60.0
LARGEST_RESULT_CHARACTERS = 200_000


def allowed_tools(entry: Entry) -> list[Tool]:
    return _connected(entry, lambda client: _allowed_tools(entry, client))


def call_tool(entry: Entry, query: Query) -> Reading:
    tool = query.tool or (entry.tools[0] if len(entry.tools) == 1 else None)
    if tool is None or tool not in entry.tools:
        raise BrainError(f"name one of the tools that are allowed: {', '.join(entry.tools)}")

    async def call(client: Client) -> CallToolResult:
        await _allowed_tools(entry, client)
        return await client.call_tool(tool, dict(query.arguments))

    result = _connected(entry, call)
    texts = _texts(result)
    limits.check(sum(map(len, texts)), LARGEST_RESULT_CHARACTERS, f"the result of {tool}", "characters")
    texts = [text.strip() for text in redact_all(texts) if text.strip()]
    if result.is_error:
        raise BrainError(f"{tool} failed: {' '.join(texts)[:500]}")
    return Reading([Record(entry.name, text, f"Tool {tool}", text, now()) for text in texts])


def _texts(result: CallToolResult) -> list[str]:
    blocks = (block.resource if isinstance(block, EmbeddedResource) else block for block in result.content)
    texts = [block.text for block in blocks if isinstance(block, TextContent | TextResourceContents)]
    return (
        [orjson.dumps(result.structured_content).decode()]
        if result.structured_content and not result.content
        else texts
    )


async def _allowed_tools(entry: Entry, client: Client) -> list[Tool]:
    """Asked at every call, since a server that has been upgraded may have changed what a tool does."""
    page = await client.list_tools()
    offered = {tool.name: tool for tool in page.tools}
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        offered |= {tool.name: tool for tool in page.tools}
    for name in entry.tools:
        if name not in offered:
            raise BrainError(f"the server has no tool {name}; it offers {', '.join(offered) or 'none'}")
        hints = offered[name].annotations
        if hints and not hints.read_only_hint and (hints.read_only_hint is False or hints.destructive_hint):
            raise BrainError(f"the server says that {name} changes things, and connectors only read")
    return [offered[name] for name in entry.tools]


def _connected(entry: Entry, work: Callable[[Client], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        # What a server logs may quote the user's text, and this process's own output may be logged.
        with Path(os.devnull).open("w") as nowhere:
            if entry.url:
                token = entry.token_variable and _variable(entry.token_variable)
                client = Client(entry.url, auth=BearerAuth(token) if token else None)
            else:
                given = {name: _variable(name) for name in entry.variables}
                server = StdioServerParameters(
                    command=entry.command[0], args=list(entry.command[1:]), env=given, cwd=Path.home()
                )
                client = Client(stdio_client(server, errlog=nowhere))
            async with asyncio.timeout(TIMEOUT_SECONDS), client:
                return await work(client)

    try:
        # In a thread of its own, because the caller's may be running an event loop already.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, run()).result()
    except Exception as error:  # Whatever another program does wrong is that connector's fault alone.
        raise BrainError(_cause(error)) from error


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    if isinstance(error, BrainError):
        return str(error)
    if isinstance(error, TimeoutError):
        return f"the server gave no answer in {TIMEOUT_SECONDS:g} seconds"
    return f"the server failed: {redact(str(error))[:500] or type(error).__name__}"


def _variable(name: str) -> str:
    if name not in os.environ:
        raise BrainError(f"the environment variable {name} is not set")
    return os.environ[name]
