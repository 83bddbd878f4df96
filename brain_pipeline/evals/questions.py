"""Questions with their gold, in the native format: one JSON object a line."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from brain_pipeline.errors import BrainError

Line = TypeVar("Line", bound=BaseModel)
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]

# The categories in which a wiki should matter most, as the published sets name them.
UPDATES = ("update", "knowledge-update")
ACROSS_SESSIONS = ("multi-hop", "multi-session", "multi-session-reasoning", *UPDATES)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Evidence(Record):
    session: Word
    turn: Word

    @property
    def place(self) -> tuple[str, str]:
        return self.session, self.turn


class Question(Record):
    id: Word
    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
    # None where the right reply is "not known".
    answer: str | None
    category: Word = "uncategorised"
    evidence: tuple[Evidence, ...] = ()
    asked_at: str | None = None
    # Answers that were once right.
    earlier: tuple[str, ...] = ()


def read_questions(path: Path) -> list[Question]:
    questions: dict[str, Question] = {}
    for question in read_lines(path, Question):
        if questions.setdefault(question.id, question) is not question:
            raise BrainError(f"{path}: two questions have the id {question.id!r}")
    if not questions:
        raise BrainError(f"{path} holds no question")
    return list(questions.values())


def read_lines(path: Path, shape: type[Line]) -> Iterator[Line]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield shape.model_validate_json(line.removeprefix(BOM_UTF8))
            except ValidationError as error:
                raise BrainError(f"{path}, line {number}: {first_problem(error)}") from error


def as_lines(records: Iterable[BaseModel]) -> str:
    return "".join(f"{record.model_dump_json()}\n" for record in records)


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
