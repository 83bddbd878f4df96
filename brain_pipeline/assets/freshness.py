"""The check that shows whose brain is behind."""

import warnings

import dagster as dg

from brain_pipeline.assets.resource import BrainResource, users
from brain_pipeline.assets.wiki import published_brain
from brain_pipeline.dream.behind import changes, reasons

with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
    # After every other step, so that it judges the whole run.
    @dg.asset_check(asset=published_brain, partitions_def=users, op_tags={"dagster/priority": "-2"})
    def up_to_date(context: dg.AssetCheckExecutionContext, brain: BrainResource) -> dg.AssetCheckResult:
        """Nothing is waiting for a Dream. Between runs, the freshness sensor reports users who stay behind."""
        try:
            why = reasons(changes(brain.user(context)))
        except Exception as error:  # Its message may name a file, so only its kind is told.
            why = type(error).__name__
        return dg.AssetCheckResult(passed=not why, severity=dg.AssetCheckSeverity.WARN, metadata={"behind": why})
