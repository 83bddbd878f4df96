"""What `brain dream` did for one user."""

from dataclasses import dataclass, field

from brain_pipeline.sessions.ingest import IngestReport


@dataclass(frozen=True)
class DreamResult:
    user: str
    # New and grown sessions that were read, and the facts found in them.
    sessions: int = 0
    facts: int = 0
    # Sessions that are left for the next batch.
    waiting: int = 0
    # False when the embedding model could not be had: search then runs on keywords until a later Dream.
    embedded: bool = True
    # The new commit, or None if there was nothing to commit, and the pages that it changed.
    commit: str | None = None
    pages: list[str] = field(default_factory=list)
    # What a model cost, and how many of its quotes and edits were left out.
    calls: int = 0
    tokens: int = 0
    dropped: int = 0
    ingest: IngestReport | None = None
    # What is wrong with the hand edits that were not taken.
    problems: list[str] = field(default_factory=list)
    # Connectors, events and documents that could not be read. They stop nothing.
    connector_problems: list[str] = field(default_factory=list)
