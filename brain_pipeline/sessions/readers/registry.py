"""The readers, Brain's own and those of other packages."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.sessions.readers.interface import Reader, Record

ENTRY_POINTS = "brain_pipeline.readers"
# Raise it when a reader or a redaction rule changes, so that unchanged files are read once more.
_VERSION = 1


def readers_version() -> str:
    outside = (f"{point.value} {point.dist and point.dist.version}" for point in entry_points(group=ENTRY_POINTS))
    return digest(str(_VERSION), *sorted(outside))


def reader_for(opening: Iterable[Record]) -> Reader | None:
    """The reader of the first record that any reader knows."""
    return next((reader for record in opening for reader in readers() if reader.recognises(record)), None)


@cache
def readers() -> list[Reader]:
    """Outside readers come first, since they may refine a format. Plain messages, the loosest, come last."""
    from brain_pipeline.sessions.readers import chatgpt, claude_ai, claude_code, codex, gemini, messages, native

    outside = []
    for point in entry_points(group=ENTRY_POINTS):
        try:
            outside.append(point.load())
        except Exception as error:
            raise BrainError(f"the reader {point.name} ({point.value}) cannot be loaded: {error}") from error
    return [*outside, chatgpt, claude_ai, gemini, native, claude_code, codex, messages]
