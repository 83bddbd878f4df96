"""Taking in what has arrived for a user since the last Dream."""

from pathlib import Path

from brain_pipeline.dream.queue import queued
from brain_pipeline.home import User
from brain_pipeline.sessions.discovery import watched


def standing_sources(user: User) -> list[Path]:
    """The inbox, the watched folders and the transcripts that hooks have queued, as far as they exist."""
    return [path for path in (user.inbox, *watched(user), *queued(user).values()) if path.exists()]
