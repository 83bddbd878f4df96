"""What is asked of a language model, and how that can fail."""

from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from brain_pipeline.errors import BrainError
from brain_pipeline.models.calls import Purpose

Reply = TypeVar("Reply", bound=BaseModel)
Fault = Literal[
    "rate_limited",
    "timed_out",
    "unreachable",
    "server_error",
    # The key, the model's name or the address.
    "rejected",
    # Providers answer so to a filtered or overlong prompt, but also to a schema they dislike or an empty account.
    "bad_request",
    "truncated",
    "refused",
    "invalid",
]

BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Request(Generic[Reply]):
    purpose: Purpose
    # The instructions. They hold nothing of a user's, so a provider can cache them from call to call.
    head: str
    # The first is Brain's; from there they alternate with the model's.
    messages: tuple[str, ...]
    reply: type[Reply]

    def continued(self, reply: str, message: str) -> "Request[Reply]":
        return replace(self, messages=(*self.messages, reply, message))

    @property
    def tokens(self) -> int:
        """An estimate of the input."""
        return estimate_tokens(self.head, *self.messages, str(self.reply.model_json_schema()))


class ModelError(BrainError):
    """A call that failed, after the retries that its fault deserves."""

    def __init__(self, model: str, fault: Fault, detail: str) -> None:
        super().__init__(f"the call to {model} failed ({fault.replace('_', ' ')}): {detail}")
        self.model = model
        self.fault = fault
        self.detail = detail

    @property
    def smaller_may_work(self) -> bool:
        """Whether the fault may lie with what was sent, and not with the server."""
        return self.fault in ("bad_request", "truncated", "refused", "invalid")


class OutOfOrderError(ModelError):
    """The model fails whatever it is sent, so no input is to blame."""

    @property
    def smaller_may_work(self) -> bool:
        return False


def estimate_tokens(*texts: str) -> int:
    return -(-sum(len(text.encode(errors="replace")) for text in texts) // BYTES_PER_TOKEN)


def load_prompt(package: str, name: str) -> str:
    """A file of instructions in one of Brain's packages. It is sent as it is, and is never a template."""
    return files(f"brain_pipeline.{package}").joinpath(name).read_text(encoding="utf-8")
