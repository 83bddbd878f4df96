"""The HTTP server: the viewer and the sandboxes' interface, behind one guard."""

import errno
import logging
import socket
from collections.abc import Collection

import uvicorn
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home
from brain_pipeline.server import api
from brain_pipeline.server.guard import Guard, refusal
from brain_pipeline.server.viewer import routes

_REQUEST_BYTES = 4_000_000


def create_app(home: Home, hosts: Collection[str], upload_bytes: int) -> ASGIApp:
    """`hosts` are the names that it answers to, apart from localhost and IP addresses."""
    static = Mount("/static", StaticFiles(packages=[("brain_pipeline.server.viewer", "static")]))
    router = Router([*api.routes(upload_bytes), *routes.ROUTES, static])
    handled = ExceptionMiddleware(router, dict.fromkeys([HTTPException, BrainError, ClientDisconnect], _explain))
    return Guard(RequestBodyLimitMiddleware(handled, _REQUEST_BYTES), home, hosts)


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail)
    return refusal(request, 400, str(error).replace(str(request.state.brain.home.path), "$BRAIN_HOME"))


def listen(host: str, port: int) -> socket.socket:
    """Done before a link is printed, so that the link works at once."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        advice = ": choose another with --port" if error.errno == errno.EADDRINUSE else ""
        raise BrainError(f"cannot listen on {host} port {port} ({error.strerror}){advice}") from error
    # Connections inherit it. Without it, a short reply on one that is kept open waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def http_server(app: ASGIApp) -> uvicorn.Server:
    # The SDK would log a bad request or a tool's exception, and either may quote the user.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    # No access log: an address may hold a token, a query or a page's name.
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=10
    )
    return uvicorn.Server(config)
