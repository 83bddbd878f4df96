"""The tool loop of Dream's agent, `brain ask` and the Memory Agent.

A step is one typed reply that may name tools. That needs no more of a server than JSON, so it is the same for every
provider and works with local models that have no tool calling.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from pydantic import BaseModel, Field

from brain_pipeline.errors import BrainError
from brain_pipeline.models.calls import BudgetError
from brain_pipeline.models.language import Model
from brain_pipeline.models.request import BYTES_PER_TOKEN, ModelError, Request

# From the model's input to text for it. A `BrainError` is shown to the model as the result.
Tool = Callable[[str], str]

_TOOLS_PER_STEP = 8


class ToolCall(BaseModel):
    tool: str
    input: str


class Step(BaseModel):
    tools: list[ToolCall] = Field(default_factory=list)


AnyStep = TypeVar("AnyStep", bound=Step)


def explore(
    model: Model, request: Request[AnyStep], tools: Mapping[str, Tool], steps: int, *, cached: bool = False
) -> Iterator[AnyStep]:
    """Each reply, before its tools are run. It ends with one that names no tool, or when steps or context run out."""
    for left in reversed(range(steps)):
        step = model.ask_once(request) if cached else model.ask(request)
        yield step
        if not step.tools or not left:
            return
        said = step.model_dump_json(exclude_defaults=True)
        free = model.settings.context_tokens - model.room - request.continued(said, "").tokens
        if free <= 0:
            return
        calls = step.tools[:_TOOLS_PER_STEP]
        # Half of what is free, so that a later step has room too.
        share = max(free // 2 // len(calls), 50)
        results = [f"## {call.tool}: {call.input}\n{clipped(_run(tools, call), share)}" for call in calls]
        if len(calls) < len(step.tools):
            results.append(f"Only the first {_TOOLS_PER_STEP} tools were run.")
        is_last = left == 1 or free < model.room // 4
        results.append("No more tools will be run: finish in this reply." if is_last else f"Replies left: {left}.")
        request = request.continued(said, "\n\n".join(results))


def clipped(text: str, tokens: int) -> str:
    kept = text.encode(errors="replace")[: tokens * BYTES_PER_TOKEN].decode(errors="ignore")
    return text if len(kept) == len(text) else f"{kept}… (cut short)"


def _run(tools: Mapping[str, Tool], call: ToolCall) -> str:
    if call.tool not in tools:
        return f"There is no such tool here. The tools are: {', '.join(tools) or 'none'}."
    try:
        return tools[call.tool](call.input.strip()) or "Nothing found."
    except (BudgetError, ModelError):
        raise
    except BrainError as error:
        return str(error)
