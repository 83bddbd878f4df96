"""What a remote sandbox calls: MCP, session upload, the working set and recall."""

import tempfile
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeVar

import orjson
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from brain_pipeline.brain import Brain
from brain_pipeline.errors import BrainError
from brain_pipeline.recall.workspace.choose import working_set
from brain_pipeline.server.client import LARGEST_BUDGET
from brain_pipeline.server.guard import WARM_USERS
from brain_pipeline.server.mcp import create_server

# Not notes, which are known by their path: each upload of one would be a new session.
_UPLOAD_ENDINGS = (".json", ".jsonl", ".ndjson", ".zip", ".gz", ".zst")
_LONGEST_NAME = 200

_Body = TypeVar("_Body", bound=BaseModel)
_mcp_server = lru_cache(WARM_USERS)(create_server)


class _WorkspaceRequest(BaseModel, extra="forbid"):
    budget: Annotated[int, Field(le=LARGEST_BUDGET)] | None = None


class _RecallRequest(BaseModel, extra="forbid"):
    need: str
    tokens: int | None = None
    held: list[str] = []


def routes(upload_bytes: int) -> list[Route]:
    return [
        Route("/mcp", _Mcp()),
        Route("/api/sessions", _upload, methods=["POST"], max_body_size=upload_bytes),
        Route("/api/workspace", _workspace, methods=["POST"]),
        Route("/api/recall", _recall, methods=["POST"]),
    ]


class _Mcp:
    """Stateless, so there is no MCP session that a request with another token could join."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        server = _mcp_server(Request(scope).state.brain, local=False)
        # The guard has checked Host and Origin, against names that the SDK does not know.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(stateless_http=True, json_response=True, transport_security=unchecked)
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)


async def _upload(request: Request) -> Response:
    """Imported at once and not kept, so that the sender learns of a bad file and no unredacted copy stays."""
    brain: Brain = request.state.brain
    name = request.query_params.get("name", "sessions.jsonl")
    if "/" in name or not name.isprintable() or len(name.encode()) > _LONGEST_NAME:
        raise BrainError(f"name must be a file's name without a folder, of up to {_LONGEST_NAME} bytes")
    if not name.lower().endswith(_UPLOAD_ENDINGS):
        raise BrainError(f"name must end in one of {', '.join(_UPLOAD_ENDINGS)}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / name
        with file.open("wb") as stream:
            async for chunk in request.stream():
                stream.write(chunk)
        report = await run_in_threadpool(brain.ingest, file)
    failed = [replace(failure, path=failure.path.removeprefix(f"{folder}/")) for failure in report.failed]
    return _json(replace(report, failed=failed), 422 if failed else 200)


async def _workspace(request: Request) -> Response:
    brain: Brain = request.state.brain
    asked = await _parse(request, _WorkspaceRequest)
    return _json({"files": await run_in_threadpool(lambda: working_set(brain.user, asked.budget))})


async def _recall(request: Request) -> Response:
    brain: Brain = request.state.brain
    asked = await _parse(request, _RecallRequest)
    found = await run_in_threadpool(brain.recall, asked.need, tokens=asked.tokens, held=asked.held)
    return _json({"text": found.text, "paths": found.paths, "files": found.files})


async def _parse(request: Request, shape: type[_Body]) -> _Body:
    try:
        return shape.model_validate_json(await request.body() or b"{}")
    except ValidationError as error:
        first = error.errors()[0]
        raise BrainError(f"{'.'.join(map(str, first['loc'])) or 'the body'}: {first['msg']}") from error


def _json(value: object, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, media_type="application/json")
