"""`brain doctor`: one small real call to each configured model."""

import time
from dataclasses import dataclass, replace

from pydantic import BaseModel

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.models.language import Model
from brain_pipeline.models.request import Request


class Echo(BaseModel):
    word: str


@dataclass(frozen=True)
class Trial:
    model: str
    seconds: float
    # None if the model gave a typed reply.
    problem: str | None


def try_models(user: User) -> list[Trial]:
    """Empty with the embedded editor. Nothing of the user's is sent."""
    settings = user.home.settings().model
    names = dict.fromkeys(filter(None, [settings.name, settings.summary_name])) if settings else {}
    return [_try(Model(user, replace(settings, name=name))) for name in names if settings]


def _try(model: Model) -> Trial:
    started, problem = time.monotonic(), None
    try:
        model.ask(Request("doctor", "Reply with JSON only.", ('Reply with {"word": "ready"}',), Echo))
    except BrainError as error:
        problem = str(error)
    return Trial(model.settings.name, round(time.monotonic() - started, 2), problem)
