"""Grading answers against the gold, strictly, with a language model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import orjson
from pydantic import BaseModel

from brain_pipeline.errors import BrainError
from brain_pipeline.models.language import Model, packed
from brain_pipeline.models.request import Request, estimate_tokens, load_prompt

PROMPT = "prompts/judge.v1.md"
CASES_PER_CALL = 25

Verdict = Literal["correct", "outdated", "vague", "wrong", "abstained"]


@dataclass(frozen=True)
class Case:
    """Nothing in it tells the judge which arm gave the answer."""

    question: str
    gold: str | None
    answer: str
    earlier: Sequence[str] = ()
    evidence: Sequence[str] = ()


class _Grade(BaseModel):
    case: int
    verdict: Verdict


class Grades(BaseModel):
    grades: list[_Grade]


def judge(model: Model, cases: Sequence[Case]) -> list[Verdict]:
    """One call's worth of cases at a time: see `batches`."""
    lines = [orjson.dumps({"case": number, **asdict(case)}).decode() for number, case in enumerate(cases, 1)]
    reply = model.ask(Request("judge", load_prompt("evals", PROMPT), ("\n".join(lines),), Grades))
    verdicts = {grade.case: grade.verdict for grade in reply.grades}
    if missing := sum(number not in verdicts for number in range(1, len(cases) + 1)):
        raise BrainError(f"the judge left {missing} of {len(cases)} answers ungraded: run again to go on")
    return [verdicts[number] for number in range(1, len(cases) + 1)]


def batches(model: Model, cases: Sequence[Case]) -> list[list[Case]]:
    least = model.room // CASES_PER_CALL
    return packed(cases, lambda case: max(least, estimate_tokens(repr(case))), model.room)
