"""From facts to a published wiki, through a stage and its blocking checks."""

import warnings
from collections.abc import Iterator

import dagster as dg

from brain_pipeline.assets.evidence import extracted_facts
from brain_pipeline.assets.resource import step, users
from brain_pipeline.code_version import code_version
from brain_pipeline.dream.phases import Dream
from brain_pipeline.dream.reports import write_report
from brain_pipeline.gate.publish import check_stage, write_index
from brain_pipeline.validators.checks import CHECKS, count_by_check
from brain_pipeline.wiki.published import published_commit


@dg.asset(
    partitions_def=users,
    group_name="wiki",
    deps=[extracted_facts],
    kinds={"markdown"},
    code_version=code_version("dream", "models", "wiki"),
)
@step
def wiki_pages(dream: Dream) -> dg.MaterializeResult[None]:
    """A stage: the last wiki, updated with the new facts. Nothing in it is published yet."""
    stage = dream.update()
    return dg.MaterializeResult(
        metadata={"sessions": len(dream.orientation.batch), "run": stage.origin.id if stage else None}
    )


@dg.asset(
    partitions_def=users, group_name="wiki", deps=[wiki_pages], kinds={"markdown"}, code_version=code_version("wiki")
)
@step
def index_md(dream: Dream) -> dg.MaterializeResult[None]:
    """The stage's `index.md`: one line for every page."""
    stage = dream.stage()
    return dg.MaterializeResult(metadata={"pages": write_index(stage) if stage else None})


with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
    _CHECK_SPECS = [
        dg.AssetCheckSpec(name, asset=index_md, description=check.__doc__, blocking=True, partitions_def=users)
        for name, check in CHECKS.items()
    ]


@dg.multi_asset_check(specs=_CHECK_SPECS)
@step
def stage_checks(dream: Dream) -> Iterator[dg.AssetCheckResult]:
    stage = dream.stage()
    problems = check_stage(dream.user, stage) if stage else []
    report = write_report(dream.user, "checks", problems)
    # Only from a generator does Dagster take these as results; from a tuple, it records no check at all.
    return (
        dg.AssetCheckResult(
            check_name=name,
            passed=not count,
            metadata={"problems": count} | ({"report": dg.MetadataValue.path(report)} if count else {}),
        )
        for name, count in count_by_check(problems).items()
    )


@dg.asset(
    partitions_def=users,
    group_name="wiki",
    deps=[index_md],
    kinds={"git"},
    code_version=code_version("gate", "validators"),
)
@step
def published_brain(dream: Dream) -> dg.MaterializeResult[None]:
    """The wiki that agents read: the stage, checked again and committed to `memory/knowledge/`."""
    pages = dream.publish()
    dream.index_pages()
    return dg.MaterializeResult(metadata={"commit": published_commit(dream.user), "pages_changed": len(pages)})
