"""What every request passes first: where it comes from, and whose token it carries."""

import ipaddress
import logging
import traceback
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brain_pipeline.brain import Brain
from brain_pipeline.files import write_atomically
from brain_pipeline.home import Home, User
from brain_pipeline.server.tokens import key_of, owner_of
from brain_pipeline.server.viewer.render import notice

_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
# Each holds a user's search index in memory.
WARM_USERS = 16

_log = logging.getLogger(__name__)


def refusal(request: Request, status: int, cause: str) -> Response:
    response = JSONResponse({"error": cause}, status) if _is_api(request) else notice(status, cause)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


class Guard:
    """Puts the `Brain` of the token's user in `request.state.brain`. No route takes a user from anywhere else."""

    def __init__(self, app: ASGIApp, home: Home, hosts: Collection[str]) -> None:
        self._app = app
        self._home = home
        self._hosts = {"localhost", *(host.lower() for host in hosts)}
        self._brain = lru_cache(WARM_USERS)(lambda name: Brain(home.path, name))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request, user, started = Request(scope), None, False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                caching = "no-cache" if _is_public(request) else "no-store"
                MutableHeaders(scope=message).update(_HEADERS | {"cache-control": caching})
            await send(message)

        try:
            handler: ASGIApp | None = self._from_elsewhere(request) or self._sign_in(request)
            if handler is None and not _is_public(request):
                if user := owner_of(self._home, _key(request)):
                    request.state.brain = self._brain(user.name)
                else:
                    handler = _unauthorised(request)
            await (handler or self._app)(scope, receive, send_with_headers)
        except Exception as error:
            _report(user, error)
            if not started:
                cause = "The server failed. The cause is in reports/server.txt, in this user's folder."
                await refusal(request, 500, cause)(scope, receive, send_with_headers)

    def _from_elsewhere(self, request: Request) -> Response | None:
        """Refuses another site's page, also one that has pointed its own name at this machine."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_ours(host):
            return refusal(request, 421, "This server does not answer to that name. Start it with --allow-host NAME.")
        if origin is not None and origin.partition("://")[2] != host:
            return refusal(request, 403, "Requests from other sites are refused.")
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _sign_in(self, request: Request) -> Response | None:
        """A link's token becomes a cookie, and leaves the address bar."""
        if _is_api(request) or "token" not in request.query_params:
            return None
        key = key_of(request.query_params["token"])
        if not owner_of(self._home, key):
            return _unauthorised(request)
        query = request.url.remove_query_params("token").query
        # With one slash, as two would name another site.
        path = "/" + quote(request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        response.set_cookie(_cookie(request), key, httponly=True, secure=request.scope["scheme"] == "https")
        return response


def _is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/mcp")))


def _is_public(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/static/"))


def _cookie(request: Request) -> str:
    """Servers on two ports do not sign each other's visitors out."""
    return f"brain-{request.scope['server'][1]}"


def _key(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return key_of(token.strip())
    return "" if _is_api(request) else request.cookies.get(_cookie(request), "")


def _unauthorised(request: Request) -> Response:
    if _is_api(request):
        return refusal(request, 401, "the token is missing, wrong or revoked: `brain token create` makes one")
    return refusal(request, 401, "Open the link that “brain serve” printed. A link works until its token is revoked.")


def _report(user: User | None, error: Exception) -> None:
    """An exception may quote the user's text, which the server's log may not hold."""
    _log.error("A request of user %s failed with %s", user and user.name, type(error).__name__)
    if user:
        with suppress(OSError):
            detail = "".join(traceback.format_exception(error))
            write_atomically(user.reports / "server.txt", detail.encode(errors="replace"))
