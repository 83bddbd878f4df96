"""The Dagster asset graph, one partition per user."""
