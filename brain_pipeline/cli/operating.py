"""Commands that start Dagster's services."""

import os
import signal
import socket
import sys
from typing import NoReturn

import click

from brain_pipeline.cli.shared import say
from brain_pipeline.deployment.config import BROKER_URL, instance_folder
from brain_pipeline.errors import BrainError
from brain_pipeline.home import Home


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on. There is no login.")
@click.option("--port", default=3000, show_default=True, type=click.IntRange(1, 65535), help="The port to listen on.")
def ui(host: str, port: int) -> None:
    """Start Dagster's UI and daemon, which keep every user's memory up to date until you stop them."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise BrainError(
            f"cannot listen on {host}:{port} ({error.strerror}): choose another --host or --port"
        ) from error
    home = _prepare()
    if host not in ("127.0.0.1", "::1", "localhost"):
        say("Dagster's UI has no login: whoever can reach this address can start and stop runs.", err=True)
    say(f"Dagster is starting at http://{f'[{host}]' if ':' in host else host}:{port}. Ctrl-C stops it.")
    say(f"Files put in {home.inbox}/<user>/ become that user's memory.")
    address = ["--host", host, "--port", str(port)]
    _become(home, "dagster", "dev", "--module-name", "brain_pipeline.definitions", *address, "--log-level", "error")


@click.command()
@click.option("--concurrency", default=1, show_default=True, type=click.IntRange(1), help="Runs at a time.")
def worker(concurrency: int) -> None:
    """Execute the runs that `brain ui` queues in Redis. It needs $BRAIN_BROKER_URL and $BRAIN_POSTGRES_URL."""
    if not os.environ.get(BROKER_URL):
        raise BrainError(f"set {BROKER_URL} to the Redis URL that `brain ui` has, such as redis://localhost:6379/0")
    options = [f"--concurrency={concurrency}", f"--hostname=brain-{os.getpid()}@%h", "--queues=dagster"]
    _become(_prepare(), "celery", "--app=brain_pipeline.deployment.worker", "worker", *options)


def _prepare() -> Home:
    """Create Dagster's tables before several processes try to, and tell a wrong setting in one line."""
    from brain_pipeline.deployment.instance import open_instance

    with open_instance(home := Home.at()):
        return home


def _become(home: Home, module: str, *arguments: str) -> NoReturn:
    """Signals then go straight to the service."""
    folder = instance_folder(home)
    os.environ.update(BRAIN_HOME=str(home.path), DAGSTER_HOME=str(folder), DAGSTER_DISABLE_TELEMETRY="1")
    # Dagster reads `.env` and imports from the folder that it starts in.
    os.chdir(folder)
    # A script's `&` has SIGINT ignored, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(
        sys.executable, [sys.executable, "-W", "ignore:Function `dev_command` is superseded", "-m", module, *arguments]
    )
