"""The tool loop of Dream's agent, `brain ask` and the Memory Agent.

A step is one typed reply that may name tools. That needs no more of a server than JSON, so it is the same for every
provider and works with local models that have no tool calling.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, Field, model_validator

from brain_pipeline.errors import BrainError
from brain_pipeline.models.calls import BudgetError
from brain_pipeline.models.language import Model
from brain_pipeline.models.request import BYTES_PER_TOKEN, ModelError, Request

# From the model's input to text for it. A `BrainError` is shown to the model as the result.
Tool = Callable[[str], str]

_TOOLS_PER_STEP = 8
_LAST = "\n\nNo more tools will be run: finish in this reply."


class ToolCall(BaseModel):
    tool: str
    input: str


class Step(BaseModel):
    tools: list[ToolCall] = Field(default_factory=list)

    # Not `extra="forbid"`, which puts a keyword in the schema that Google's API refuses.
    @model_validator(mode="before")
    @classmethod
    def _has_no_other_fields(cls, reply: Any) -> Any:
        """Any object would otherwise pass for a reply that changes nothing."""
        if isinstance(reply, dict) and not reply.keys() <= cls.model_fields.keys():
            raise ValueError(f"the only fields are {', '.join(cls.model_fields)}")
        return reply


AnyStep = TypeVar("AnyStep", bound=Step)


def explore(
    model: Model,
    request: Request[AnyStep],
    tools: Mapping[str, Tool],
    steps: int,
    *,
    cached: bool = False,
    objection: Callable[[AnyStep], str | None] = lambda _: None,
) -> Iterator[AnyStep]:
    """Each reply, before its tools are run. It ends with one that names no tool, or when steps or context run out.

    The first closing reply to which there is an `objection` is sent back with it.
    """
    objected = False
    for left in reversed(range(steps)):
        step = model.ask_once(request) if cached else model.ask(request)
        yield step
        said = step.model_dump_json(exclude_defaults=True)
        free = model.settings.context_tokens - model.room - request.continued(said, "").tokens
        if not left or free <= 0:
            return
        if step.tools:
            # Half of what is free, so that a later step has room too.
            message = _results(tools, step.tools, free // 2)
            message += _LAST if left == 1 or free < model.room // 4 else f"\n\nReplies left: {left}."
        elif objected or not (message := objection(step) or ""):
            return
        else:
            objected = True
        request = request.continued(said, message)


def _results(tools: Mapping[str, Tool], calls: Sequence[ToolCall], room: int) -> str:
    run = calls[:_TOOLS_PER_STEP]
    results = [f"## {call.tool}: {call.input}\n{clipped(_run(tools, call), room // len(run))}" for call in run]
    return "\n\n".join(results + [f"Only the first {len(run)} tools were run."] * (len(run) < len(calls)))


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
