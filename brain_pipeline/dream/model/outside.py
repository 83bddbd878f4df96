"""The agent's tool for the user's connectors."""

from typing import Any

from pydantic import BaseModel, ValidationError

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.errors import BrainError
from brain_pipeline.recall.tools import evidence_line


class _ToolQuery(BaseModel):
    tool: str
    arguments: dict[str, Any] = {}


def describe(connectors: Connectors) -> str:
    """A connector that is broken is named with its fault, and does not stop a Dream."""
    lines = []
    for name in connectors.names:
        try:
            lines.append(f"{name}: {connectors.describe(name)}")
        except BrainError as error:
            lines.append(f"{name} is unavailable: {error}")
    return "\n".join(lines)


def query(connectors: Connectors, request: str) -> str:
    name, _, text = request.partition(" ")
    if not text.lstrip().startswith("{"):
        records = connectors.query(name, text)
    else:
        try:
            call = _ToolQuery.model_validate_json(text)
        except ValidationError as error:
            raise BrainError('After the name, give words or {"tool": "…", "arguments": {…}}.') from error
        records = connectors.query(name, tool=call.tool, arguments=call.arguments)
    return "\n".join(evidence_line(record.uri, record.date, "record", None, record.text) for record in records)
