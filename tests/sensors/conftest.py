import time

import dagster as dg
import pytest

from brain_pipeline.assets import resource
from brain_pipeline.definitions import defs
from brain_pipeline.jobs import open_instance
from tests.support import FirstWordEditor


@pytest.fixture
def instance(home):
    with open_instance(home) as instance:
        yield instance


@pytest.fixture(autouse=True)
def editor(monkeypatch):
    editor = FirstWordEditor()
    monkeypatch.setattr(resource, "choose_editor", lambda *_, **__: editor)
    return editor


class Daemon:
    """Does what Dagster's daemon does with a sensor's ticks, on a clock that the test moves."""

    def __init__(self, instance):
        self.instance, self.cursors, self.ahead = instance, {}, 0.0

    def time(self):
        return time.time() + self.ahead

    def tick(self, name="sessions_sensor", after=0.0):
        self.ahead += after
        options = {"instance_ref": self.instance.get_ref(), "cursor": self.cursors.get(name), "definitions": defs}
        with dg.build_sensor_context(sensor_name=name, resources=defs.resources, **options) as context:
            result = defs.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = result.cursor
        for request in result.dynamic_partitions_requests or []:
            self.instance.add_dynamic_partitions("users", request.partition_keys)
        self.requests = result.run_requests
        return [request.partition_key for request in self.requests]

    def run(self):
        job = defs.resolve_job_def("dream")
        return [
            job.execute_in_process(r.run_config, self.instance, partition_key=r.partition_key, raise_on_error=False)
            for r in self.requests
        ]

    def add_run(self, name, status, job="dream", **config):
        """A run that nothing executes."""
        run = dg.DagsterRun(job, tags={"dagster/partition": name}, status=dg.DagsterRunStatus(status), **config)
        return self.instance.add_run(run).run_id


@pytest.fixture
def daemon(instance, monkeypatch):
    daemon = Daemon(instance)
    for module in ("sessions", "freshness", "health"):
        monkeypatch.setattr(f"brain_pipeline.sensors.{module}.time", daemon)
    return daemon
