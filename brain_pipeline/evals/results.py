"""From contexts and readings to the rows of the warehouse, with each miss traced through the lineage."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import orjson
import polars as pl

from brain_pipeline.evals.contexts import MAIN_BUDGET, Context, share
from brain_pipeline.evals.lab import results_file
from brain_pipeline.evals.questions import ACROSS_SESSIONS, UPDATES, Question
from brain_pipeline.evals.readings import Reading, is_correct
from brain_pipeline.files import write_atomically
from brain_pipeline.home import User
from brain_pipeline.warehouse.query import open_warehouse
from brain_pipeline.warehouse.schema import EVAL_CONTEXTS, EVAL_EVIDENCE, EVAL_RESULTS
from brain_pipeline.warehouse.tables import write_tables

# Of a million input tokens and a million output tokens.
Prices = Sequence[float]

_GOLD = pl.Schema(
    {"arm": str, "question_id": str, "budget": int, "session_id": str, "turn_id": str, "shown": bool, "correct": bool}
)


def record(
    user: User,
    name: str,
    questions: Mapping[str, Question],
    contexts: Sequence[Context],
    readings: Sequence[Reading] = (),
    prices: Prices | None = None,
) -> int:
    """Replace the user's rows for the set `name`, and return how many `eval_results` has."""
    answers = {(reading.arm, reading.question_id): reading for reading in readings}
    results = [
        _result(questions[each.question_id], each, answers.get((each.arm, each.question_id)), prices)
        for each in contexts
        if each.budget in (MAIN_BUDGET, None)
    ]
    rows = {
        EVAL_RESULTS.name: results,
        EVAL_CONTEXTS.name: [each.model_dump(exclude={"shown"}) for each in contexts],
        EVAL_EVIDENCE.name: _traced(user, list(_gold(questions, contexts, readings))),
    }
    content, path = orjson.dumps(rows), results_file(user, name)
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)
    write_tables(user)
    return len(results)


def _result(question: Question, context: Context, reading: Reading | None, prices: Prices | None) -> dict[str, Any]:
    row = context.model_dump(exclude={"shown", "context", "tokens", "budget"}) | {
        "category": question.category,
        "across_sessions": question.category in ACROSS_SESSIONS,
        "question": question.question,
        "gold": question.answer,
    }
    if reading is None:
        return row
    is_dated = question.category in UPDATES and reading.verdict in ("correct", "outdated")
    row |= reading.model_dump(include={"reader", "answer", "verdict", "seconds"}) | {
        "correct": is_correct(question, reading.verdict),
        "current": reading.verdict == "correct" if is_dated else None,
        "abstained": reading.verdict == "abstained" or not reading.answer,
        "touched_evidence": share(question, reading.touched),
    }
    if reading.input_tokens is not None and reading.output_tokens is not None:
        row["tokens"] = reading.input_tokens + reading.output_tokens
        row["cost"] = (reading.input_tokens * prices[0] + reading.output_tokens * prices[1]) / 1e6 if prices else None
    return row


def _gold(
    questions: Mapping[str, Question], contexts: Sequence[Context], readings: Sequence[Reading]
) -> Iterator[tuple[object, ...]]:
    """A row without a budget is about what the reader saw."""
    for context in contexts:
        for gold in dict.fromkeys(questions[context.question_id].evidence if context.budget else ()):
            yield context.arm, context.question_id, context.budget, *gold.place, gold in context.shown, None
    for reading in readings:
        question = questions[reading.question_id]
        correct = is_correct(question, reading.verdict)
        for gold in dict.fromkeys(question.evidence):
            yield reading.arm, question.id, None, *gold.place, gold in reading.touched, correct


def _traced(user: User, gold: Sequence[tuple[object, ...]]) -> list[dict[str, Any]]:
    write_tables(user)
    with open_warehouse(user.home, user.name) as db:
        db.register("gold", pl.DataFrame(gold, _GOLD, orient="row").to_arrow())
        traced = db.sql(files("brain_pipeline.evals").joinpath("trace.sql").read_text(encoding="utf-8"))
        return [dict(zip(traced.columns, row, strict=True)) for row in traced.fetchall()]
