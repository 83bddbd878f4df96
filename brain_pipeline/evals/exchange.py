"""Questions out and answers in, so that any agent can be the reader."""

from collections.abc import Iterator
from pathlib import Path

import orjson
from pydantic import NonNegativeFloat, NonNegativeInt

from brain_pipeline.errors import BrainError
from brain_pipeline.evals.contexts import BUDGETS, Context
from brain_pipeline.evals.judge import Verdict
from brain_pipeline.evals.lab import Lab
from brain_pipeline.evals.questions import Question, Record, read_lines
from brain_pipeline.evals.readings import OUTSIDE, Reading, Readings
from brain_pipeline.evals.run import contexts_of, outside_version
from brain_pipeline.files import digest
from brain_pipeline.home import User


class _Answer(Record):
    id: str
    answer: str | None
    verdict: Verdict | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    seconds: NonNegativeFloat | None = None


def exported(lab: Lab, budget: int) -> Iterator[str]:
    """A line for each arm and question. Neither its id nor its place tells of the arm, the category or the gold."""
    if budget not in BUDGETS:
        raise BrainError(f"the budget should be one of {', '.join(map(str, BUDGETS))}")
    for user in lab.users():
        for id_, (question, context) in sorted(_tasks(lab, user).items()):
            if context.budget == budget:
                task = {"id": id_, "question": question.question, "asked_at": question.asked_at}
                yield orjson.dumps(task | {"context": context.context}).decode()


def take_answers(lab: Lab, path: Path) -> int:
    """Keep all the answers in a file, or none."""
    answers = {answer.id: answer for answer in read_lines(path, _Answer)}
    matched = [
        (user, _reading(answers.pop(id_), *task))
        for user in lab.users()
        for id_, task in _tasks(lab, user).items()
        if id_ in answers
    ]
    if answers:
        raise BrainError(f"{path}: {lab.name} has no task {next(iter(answers))!r}, or its context has changed since")
    if not matched:
        raise BrainError(f"{path} holds no answer")
    for user, reading in matched:
        Readings(user).put(reading)
    return len(matched)


def _tasks(lab: Lab, user: User) -> dict[str, tuple[Question, Context]]:
    questions = {question.id: question for question in lab.questions(user)}
    return {
        digest(user.name, each.id): (questions[each.question_id], each)
        for each in contexts_of(lab, user)
        if each.context is not None
    }


def _reading(given: _Answer, question: Question, context: Context) -> Reading:
    return Reading(
        arm=context.arm,
        question_id=question.id,
        version=outside_version(question),
        reader=OUTSIDE,
        answer=(given.answer or "").strip(),
        touched=context.shown,
        context_id=context.id,
        **given.model_dump(exclude={"id", "answer"}),
    )
