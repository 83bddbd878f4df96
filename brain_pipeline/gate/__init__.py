"""The one way into the published wiki: stage, check, publish."""
