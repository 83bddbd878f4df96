"""Running the HTTP server, its tokens, and the options that point other commands at one."""

import ipaddress
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, counted, say, say_json
from brain_pipeline.errors import BrainError
from brain_pipeline.server import tokens
from brain_pipeline.wiki.markup import one_line

if TYPE_CHECKING:
    from brain_pipeline.server.client import Remote


def server_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command `server` and `token`."""
    server = click.option(
        "--server", metavar="URL", envvar="BRAIN_SERVER", show_envvar=True, help="Where `brain serve` runs."
    )
    token = click.option(
        "--token", metavar="TOKEN", envvar="BRAIN_TOKEN", show_envvar=True, help="It decides whose memory that is."
    )
    return server(token(function))


def local_or_remote(brain: Brain, server: str | None, token: str | None) -> "Brain | Remote":
    if not server:
        return brain
    from brain_pipeline.server.client import Remote

    return Remote(server, token)


@command
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free port.")
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="Also answer to this host name.")
@click.option(
    "--max-upload", type=click.IntRange(1), default=100, show_default=True, metavar="MB", help="The largest upload."
)
@click.option("--link/--no-link", default=True, help="Print a link for --user. Turn it off where output is logged.")
def serve(
    brain: Brain, as_json: bool, host: str, port: int, hosts: tuple[str, ...], max_upload: int, link: bool
) -> None:
    """Serve the viewer, MCP, uploads and working sets to every user who has a token."""
    from brain_pipeline.server.app import create_app, http_server, listen

    user = brain.user
    if link and not user.exists() and (others := brain.home.user_names()):
        raise BrainError(f"there is no user {user.name}: try --user {others[0]}, or --no-link")
    server = http_server(create_app(brain.home, [host, *hosts], max_upload * 1_000_000))
    with listen(host, port) as listener:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        shown = "localhost" if address.is_unspecified else f"[{address}]" if address.version == 6 else bound
        url, name = f"http://{shown}:{port}", f"brain serve on {bound} port {port}"
        # The link's token lasts as long as the server. One that a crash left behind ends here.
        tokens.revoke_named(user, name)
        # Uvicorn stops on a signal and then raises it again, which would skip the revoking below.
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, server.handle_exit)
        try:
            _announce(url, tokens.create_token(user, name)[0] if link else None, as_json)
            if not address.is_loopback:
                say("Tokens and text cross the network unencrypted: put a TLS proxy in front.", err=True)
            server.run([listener])
        finally:
            tokens.revoke_named(user, name)


def _announce(url: str, secret: str | None, as_json: bool) -> None:
    link = secret and f"{url}/?token={secret}"
    if as_json:
        say_json({"url": url, "link": link, "token": secret})
    else:
        say(f"Viewer  {link or url}\nMCP     {url}/mcp, with a token from `brain token create`\nCtrl-C stops it.")


@click.group()
def token() -> None:
    """Create, list and revoke the tokens that `brain serve` accepts."""


@command
@click.argument("name", default="")
def create(brain: Brain, as_json: bool, name: str) -> None:
    """Print a new token, which reads and adds to the user's memory. NAME is a note of what it is for."""
    secret, info = tokens.create_token(brain.user, name)
    if as_json:
        say_json({"id": info.id, "token": secret})
    else:
        say(secret)
        say(f"That is token {info.id} of user {brain.user.name}. Only its hash is kept.", err=True)


@command
def list_tokens(brain: Brain, as_json: bool) -> None:
    """List the user's tokens."""
    found = tokens.list_tokens(brain.user)
    if as_json:
        say_json(found)
    else:
        say("\n".join(f"{info.id}  {info.created_at}  {info.name}" for info in found) or "There are no tokens.")


@command
@click.argument("token_id", metavar="ID")
def revoke(brain: Brain, as_json: bool, token_id: str) -> None:
    """Revoke a token at once, also for a running server."""
    tokens.revoke_token(brain.user, token_id)
    if as_json:
        say_json({"revoked": token_id})
    else:
        say(f"Revoked {token_id}.")


token.add_command(create)
token.add_command(list_tokens, "list")
token.add_command(revoke)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@server_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def upload(files: tuple[Path, ...], server: str | None, token: str | None, as_json: bool) -> None:
    """Send transcripts or exports to a server, which stores their sessions for the next Dream."""
    from brain_pipeline.server.client import Remote

    remote = Remote(server or "", token)
    reports = [remote.upload(file) for file in files]
    if as_json:
        say_json(reports)
    else:
        for file, report in zip(files, reports, strict=True):
            stored = counted(report.new, "new session")
            say(f"{file}: {stored}, {report.grown} grown, {report.unchanged} unchanged, {report.skipped} skipped")
    if failed := [failure for report in reports for failure in report.failed]:
        raise BrainError(one_line(str(failed[0])) + (f" (and {len(failed) - 1} more)" if failed[1:] else ""))
