"""From files to stored sessions, summaries, facts and notes."""

import time

import dagster as dg

from brain_pipeline.assets.resource import step, users
from brain_pipeline.code_version import code_version
from brain_pipeline.dream import memory_tree
from brain_pipeline.dream.gather import standing_sources
from brain_pipeline.dream.outside import discard_abandoned
from brain_pipeline.dream.phases import Dream
from brain_pipeline.dream.reports import write_report
from brain_pipeline.dream.set_aside import set_aside, waiting_aside
from brain_pipeline.gate.edits import take_edits
from brain_pipeline.sessions.ingest import ingest


@dg.asset(partitions_def=users, group_name="evidence", kinds={"sqlite"}, code_version=code_version("sessions"))
@step
def raw_sessions(dream: Dream) -> dg.MaterializeResult[None]:
    """The user's sessions, redacted and stored, with what is new in the inbox, watched folders and hand edits."""
    read_at = time.time()
    report = ingest(dream.user, standing_sources(dream.user))
    edits = take_edits(dream.user)
    write_report(dream.user, "ingest", [*set_aside(dream.user, report.failed, read_at), *waiting_aside(dream.user)])
    write_report(dream.user, "edits", edits.problems)
    memory_tree.write_transcripts(dream.user)
    discard_abandoned(dream.user)
    return dg.MaterializeResult(
        metadata={
            "sessions": len(dream.orientation.keys),
            "to_read": len(dream.orientation.batch),
            "waiting": len(dream.orientation.waiting),
            "skipped": report.skipped,
            "unreadable_files": len(report.failed),
            "problems_in_hand_edits": len(edits.problems),
        }
    )


@dg.asset(
    partitions_def=users,
    group_name="evidence",
    deps=[raw_sessions],
    kinds={"markdown"},
    code_version=code_version("dream", "models"),
)
@step
def session_summaries(dream: Dream) -> dg.MaterializeResult[None]:
    """What each session was about and how it ended, in `memory/sessions/`."""
    summarised = dream.summarise()
    memory_tree.write_summaries(dream.user)
    return dg.MaterializeResult(metadata={"sessions": summarised})


@dg.asset(
    partitions_def=users,
    group_name="evidence",
    deps=[session_summaries],
    kinds={"sqlite"},
    code_version=code_version("dream", "models"),
)
@step
def extracted_facts(dream: Dream) -> dg.MaterializeResult[None]:
    """Durable statements, each with its quote and its subjects."""
    sessions, facts = dream.attach()
    return dg.MaterializeResult(metadata={"sessions": sessions, "facts": facts})


@dg.asset(
    partitions_def=users,
    group_name="evidence",
    deps=[extracted_facts],
    kinds={"markdown"},
    code_version=code_version("dream"),
)
@step
def notes(dream: Dream) -> dg.MaterializeResult[None]:
    """The facts as short dated lines in `memory/notes/`, for one-hop grep."""
    dream.attach()
    return dg.MaterializeResult(metadata={"sessions": memory_tree.write_notes(dream.user)})
