"""What is derived for readers: the search index and the lineage tables."""

import dagster as dg

from brain_pipeline.assets.evidence import raw_sessions
from brain_pipeline.assets.resource import step, users
from brain_pipeline.assets.wiki import published_brain
from brain_pipeline.code_version import code_version
from brain_pipeline.dream.editor import Metered
from brain_pipeline.dream.phases import Dream
from brain_pipeline.dream.work import Work
from brain_pipeline.recall.search.index import update_index
from brain_pipeline.warehouse.tables import write_tables


# It does not depend on the wiki, so a rejected Dream still leaves new sessions searchable. Its low priority lets it
# run last, when there are summaries and pages to add.
@dg.asset(
    partitions_def=users,
    group_name="recall",
    deps=[raw_sessions],
    op_tags={"dagster/priority": "-1"},
    code_version=code_version("recall/search", "models"),
)
@step
def search_index(dream: Dream) -> dg.MaterializeResult[None]:
    """Keywords and embeddings of every turn, summary and published page."""
    with Work(dream.user) as work:
        summaries = {session: summary.text for session, summary in work.summaries().items()}
    orientation = dream.orientation
    # Sessions that wait for a budget may wait for days, and are searchable meanwhile.
    in_batches = orientation.waiting and not isinstance(dream.editor, Metered)
    report = update_index(dream.user, summaries, only=orientation.in_scope if in_batches else None)
    dream.index_pages()
    return dg.MaterializeResult(
        metadata={"sessions": report.sessions, "turns": report.turns, "embedded": report.embedded}
    )


@dg.asset(
    partitions_def=users,
    group_name="analytics",
    deps=[published_brain],
    kinds={"parquet", "duckdb"},
    code_version=code_version("warehouse"),
)
@step
def lineage(dream: Dream) -> dg.MaterializeResult[None]:
    """Parquet tables behind the DuckDB views that lead from a claim to its fact, turn, run and commit."""
    return dg.MaterializeResult(metadata={"rows_written": write_tables(dream.user)})
