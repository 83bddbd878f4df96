import os
import socket
import stat

import pytest
import yaml

from brain_pipeline import BrainError
from brain_pipeline.deployment.config import instance_folder
from tests.support import run, session, store

POSTGRES = "postgres://brain:hunter2@127.0.0.1/brain"


def config(home):
    return yaml.safe_load((instance_folder(home) / "dagster.yaml").read_text())


def test_urls_move_storage_and_runs_and_no_password_is_written(home, monkeypatch):
    pytest.importorskip("dagster_celery")
    local = config(home)
    monkeypatch.setenv("BRAIN_POSTGRES_URL", POSTGRES)
    monkeypatch.setenv("BRAIN_BROKER_URL", "redis://:hunter2@127.0.0.1")
    shared = config(home)
    assert "postgres" in shared["storage"]
    assert shared["run_launcher"]["class"] == "CeleryRunLauncher"
    assert "hunter2" not in repr(shared)
    assert local["telemetry"] == shared["telemetry"] == {"enabled": False}
    assert yaml.safe_load((home.path / "dagster/dagster.yaml").read_text()) == local


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("BRAIN_POSTGRES_URL", "mysql://brain", "should start with postgresql://"),
        ("BRAIN_BROKER_URL", "redis://127.0.0.1", "needs BRAIN_POSTGRES_URL"),
        ("DAGSTER_HOME", "no-such-folder", "not a folder"),
    ],
)
def test_a_wrong_variable_is_named(home, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    with pytest.raises(BrainError, match=cause):
        instance_folder(home)


def test_ui_names_a_port_in_use_and_a_database_that_is_down():
    pytest.importorskip("dagster_postgres")
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as refusing:
        port = taken.getsockname()[1]
        assert "choose another --host or --port" in run("ui", "--port", port).stderr
        taken.close()
        refusing.bind(("127.0.0.1", 0))
        url = POSTGRES.replace("127.0.0.1", f"127.0.0.1:{refusing.getsockname()[1]}")
        [line] = run("ui", "--port", port, env=os.environ | {"BRAIN_POSTGRES_URL": url}).stderr.splitlines()
    assert line.startswith("Error: BRAIN_POSTGRES_URL: connection")
    assert "hunter2" not in line


def test_the_home_is_its_owners_alone_until_a_group_is_set(home, user):
    store(user, session("s1", "I work at Gauge Labs as a data engineer."))
    assert {stat.S_IMODE(path.stat().st_mode) for path in (home.path, *home.path.glob("*/"))} == {0o700}
    group = 4242 if os.geteuid() == 0 else os.getgroups()[-1]
    (home.path / "brain.toml").write_text(f"group = {group}")
    assert run("dream", umask=0o077).returncode == 0
    assert run("remember", "I prefer PDF.", "--user", "later", umask=0o077).returncode == 0
    for path in [home.path, *home.path.rglob("*")]:
        status = path.stat()
        assert (status.st_gid, status.st_mode >> 3 & 7) == (group, status.st_mode >> 6 & 7), path
    assert home.path.stat().st_mode & stat.S_IRWXO == 0


def test_an_unknown_group_is_named(home):
    home.create()
    (home.path / "brain.toml").write_text('group = "no-such-group"')
    assert "no group 'no-such-group'" in run("remember", "Bees swarm.").stderr
