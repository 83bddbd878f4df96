"""Real services on loopback, each in a process group of its own that ends with the test."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest


class Services:
    def __init__(self, logs):
        self.logs = logs
        self.processes = []

    def start(self, *command, **options):
        with (self.logs / f"service-{len(self.processes)}.log").open("w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.processes.append(
                subprocess.Popen(list(map(str, command)), start_new_session=True, **streams, **options)
            )
        return self.processes[-1]

    def brain(self, *arguments):
        return self.start(sys.executable, "-m", "brain_pipeline.cli", *arguments)

    def stop(self):
        while self.processes:
            process = self.processes.pop()
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def wait_for(self, condition, what, seconds=300):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            if time.monotonic() > deadline:
                tails = (f"{log.name}:\n{log.read_text()[-3000:]}" for log in sorted(self.logs.glob("*.log")))
                pytest.fail("\n\n".join([f"gave up waiting for {what}", *tails]))
            time.sleep(0.5)
        return found

    @staticmethod
    def free_port():
        with socket.create_server(("127.0.0.1", 0)) as server:
            return server.getsockname()[1]

    def wait_for_port(self, port):
        def is_open():
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        self.wait_for(is_open, f"port {port}")

    @staticmethod
    def graphql(port, query, **variables):
        """What the UI itself sends."""
        url = f"http://127.0.0.1:{port}/graphql"
        reply = httpx.post(url, json={"query": query, "variables": variables}, timeout=120, trust_env=False).json()
        assert "errors" not in reply, reply
        return next(iter(reply["data"].values()))


@pytest.fixture
def services(tmp_path):
    services = Services(tmp_path)
    yield services
    services.stop()


@pytest.fixture
def postgres(services):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    # Postgres refuses to run as root, and its own account cannot enter pytest's folders.
    account = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if account:
            shutil.chown(folder, **account)
        initdb = [programs / "initdb", "--auth=trust", "--username=brain", "--encoding=UTF8", "--no-sync", folder]
        subprocess.run(initdb, check=True, capture_output=True, cwd=folder, **account)
        port = services.free_port()
        services.start(
            programs / "postgres", "-D", folder, "-p", port, "-h", "127.0.0.1", "-k", "", cwd=folder, **account
        )
        ready = [
            programs / "pg_isready",
            "--quiet",
            "--username=brain",
            "--dbname=postgres",
            "--host=127.0.0.1",
            f"--port={port}",
        ]
        services.wait_for(lambda: subprocess.run(ready).returncode == 0, "Postgres")
        yield f"postgresql://brain@127.0.0.1:{port}/postgres"
        services.stop()


@pytest.fixture
def redis(services, tmp_path):
    port = services.free_port()
    services.start("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", tmp_path)
    services.wait_for_port(port)
    return f"redis://127.0.0.1:{port}/0"
