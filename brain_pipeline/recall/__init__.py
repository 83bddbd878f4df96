"""Reading memory: search, context and the working set. Nothing here imports Dagster."""
