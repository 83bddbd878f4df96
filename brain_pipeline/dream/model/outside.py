"""The agent's tool for the user's connectors."""

from typing import Any

from pydantic import BaseModel, ValidationError

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.errors import BrainError
from brain_pipeline.recall.tools import evidence_line


class _Query(BaseModel, extra="forbid"):
    words: str = ""
    since: str | None = None
    until: str | None = None
    tool: str | None = None
    arguments: dict[str, Any] = {}


def describe(connectors: Connectors) -> str:
    """A connector that is broken is named with its fault, and does not stop a Dream."""
    lines = []
    for name in connectors.names:
        try:
            lines.append(connectors.describe(name))
        except BrainError as error:
            lines.append(f"{name} is unavailable: {error}")
    return "\n".join(lines)


def query(connectors: Connectors, request: str) -> str:
    name, _, text = request.partition(" ")
    try:
        asked = _Query.model_validate_json(text) if text.lstrip().startswith("{") else _Query(words=text)
    except ValidationError as error:
        raise BrainError(
            f"After the name, give words, or JSON with any of: {', '.join(_Query.model_fields)}."
        ) from error
    records = connectors.query(name, asked.words, **asked.model_dump(exclude={"words"}))
    return "\n".join(evidence_line(record.uri, record.date, "record", None, record.text) for record in records)
