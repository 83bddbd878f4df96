"""The Celery app of `brain worker`: it executes the runs that the daemon puts in Redis."""

import os

from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_execute_job_task

from brain_pipeline.deployment.config import BROKER_URL

app = make_app({"broker": os.environ[BROKER_URL], "backend": os.environ[BROKER_URL]})  # type: ignore[no-untyped-call]
# A run that a busy worker had reserved would wait for it while others idle, and be lost for an hour if it died.
app.conf.update(worker_disable_prefetch=True, worker_prefetch_multiplier=1)
create_execute_job_task(app)
