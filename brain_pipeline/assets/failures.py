"""What a run that fails leaves behind: a report for the user, and a row in the ledger and the warehouse."""

import sqlite3
import traceback
from contextlib import suppress

from brain_pipeline.dream.reports import write_report
from brain_pipeline.errors import BrainError
from brain_pipeline.gate.stage import Origin
from brain_pipeline.home import User
from brain_pipeline.sessions.ledger import Ledger, Run
from brain_pipeline.sessions.model import now
from brain_pipeline.warehouse.tables import write_tables


def report_error(user: User, error: Exception) -> None:
    cause = str(error) if isinstance(error, BrainError) else f"{type(error).__name__}: {error}"
    with suppress(OSError):
        write_report(user, "failure", [" ".join(cause.split()), "", "".join(traceback.format_exception(error))])


def record_failure(user: User, dagster_run: str, started_at: str, sessions: int = 0) -> None:
    """Put a run that did not finish in the ledger and the warehouse, as far as whatever stopped it allows."""
    with suppress(OSError, sqlite3.Error, BrainError):
        with Ledger(user) as ledger:
            # The gate has recorded a stage that it rejected.
            if not any(run.dagster_run == dagster_run and run.status == "rejected" for run in ledger.runs(1)):
                origin = Origin.new(user, "Dream", None)
                ledger.record(Run(origin.id, origin.writer, dagster_run, started_at, now(), "failed", sessions), {})
        write_tables(user)
