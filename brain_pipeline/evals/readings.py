"""Answers: those of Brain's own agent in each arm, their grades, and where they are kept so that a run resumes."""

import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from brain_pipeline.evals.arms import FULL, Memory
from brain_pipeline.evals.contexts import held
from brain_pipeline.evals.credit import Shown
from brain_pipeline.evals.judge import Case, Verdict, batches, judge
from brain_pipeline.evals.questions import Evidence, Question, Record
from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import User
from brain_pipeline.models.calls import CallLog, Usage
from brain_pipeline.models.language import Model
from brain_pipeline.models.loop import Tool, clipped
from brain_pipeline.recall.ask import Start, answer_from
from brain_pipeline.sessions.model import now
from brain_pipeline.sessions.store import Store
from brain_pipeline.settings import ModelSettings

OUTSIDE = "outside"

_EVIDENCE_TURNS = 4
_EVIDENCE_TOKENS = 100
_ANSWER_TOKENS = 1000


class Reading(Record):
    arm: str
    question_id: str
    # Of all that the answer depends on. A reading with another is out of date.
    version: str
    # A model's name, or `outside`.
    reader: str
    # Empty for "not known".
    answer: str
    # The gold turns whose words the reader saw.
    touched: tuple[Evidence, ...]
    # Of the context that an outside reader was given.
    context_id: str | None = None
    verdict: Verdict | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None


class Readings:
    """A file for each, so that threads need no lock and a run that stops loses nothing that was paid for."""

    def __init__(self, user: User) -> None:
        self._folder = user.traces / "readings"

    def get(self, arm: str, question_id: str, version: str) -> Reading | None:
        path = self._path(arm, question_id, version)
        return Reading.model_validate_json(path.read_bytes()) if path.exists() else None

    def put(self, reading: Reading) -> Reading:
        path = self._path(reading.arm, reading.question_id, reading.version)
        write_atomically(path, reading.model_dump_json(), durable=True)
        return reading

    def _path(self, *key: str) -> Path:
        return self._folder / f"{digest(*key)}.json"


class _Meter(CallLog):
    """Also counts what each thread has spent, since a thread answers one question at a time."""

    def __init__(self, user: User) -> None:
        super().__init__(user)
        self.spent: dict[int, list[Usage]] = defaultdict(list)

    def settle(self, call: str, status: str, usage: Usage, seconds: float) -> None:
        self.spent[threading.get_ident()].append(usage)
        super().settle(call, status, usage, seconds)


class Reader(Model):
    """The configured model, as the agent and as the judge."""

    def __init__(self, user: User, settings: ModelSettings) -> None:
        super().__init__(user, settings)
        self.log = self._meter = _Meter(user)

    def spent_since_asked(self) -> list[Usage]:
        return self._meter.spent.pop(threading.get_ident(), [])


def read(
    model: Reader, memory: Memory, asked: Sequence[tuple[str, Question]], state: str, guidance: str
) -> list[Reading]:
    """The agent's answer to each arm and question. `state` changes with the memory and with Brain's code."""
    kept = Readings(memory.user)

    def reading(task: tuple[str, Question]) -> Reading:
        arm, question = task
        version = digest(state, model.settings.name, guidance, question.model_dump_json())
        return kept.get(arm, question.id, version) or kept.put(_ask(model, memory, arm, question, version, guidance))

    return model.each(reading, asked)


def _ask(model: Reader, memory: Memory, arm: str, question: Question, version: str, guidance: str) -> Reading:
    started, seen = time.monotonic(), list[str]()
    model.spent_since_asked()

    def watched(tool: Tool, given: str) -> str:
        seen.append(tool(given))
        return seen[-1]

    with Store(memory.user) as store:
        tools = {name: partial(watched, tool) for name, tool in memory.tools(arm, store).items()}
        results = memory.everything if arm == FULL else tools["search"](question.question)
        start = Start(memory.index(arm), results, tools, (question.asked_at or now())[:10], guidance, arm == FULL)
        answer = answer_from(model, store, question.question, "ask", start)
    calls = model.spent_since_asked()
    return Reading(
        arm=arm,
        question_id=question.id,
        version=version,
        reader=model.settings.name,
        answer=answer.answer if answer.known else "",
        touched=held(memory, question, Shown("\n".join(seen or [results]))),
        input_tokens=sum(call.input_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
        seconds=time.monotonic() - started,
    )


def graded(
    model: Model, memory: Memory, readings: Sequence[Reading], questions: Mapping[str, Question]
) -> list[Reading]:
    """The same readings, each with a verdict. Equal answers to one question are judged once, and so alike."""
    kept = Readings(memory.user)
    waiting: dict[Case, list[Reading]] = {}
    done = []
    for reading in readings:
        if reading.verdict:
            done.append(reading)
        elif not reading.answer:
            done.append(reading.model_copy(update={"verdict": "abstained"}))
        else:
            waiting.setdefault(_case(memory, questions[reading.question_id], reading.answer), []).append(reading)

    def grade(cases: Sequence[Case]) -> list[Reading]:
        verdicts = zip(cases, judge(model, cases), strict=True)
        return [kept.put(each.model_copy(update={"verdict": v})) for case, v in verdicts for each in waiting[case]]

    # In an order that says nothing of the arms.
    shuffled = sorted(waiting, key=lambda case: digest(repr(case)))
    return done + [reading for batch in model.each(grade, batches(model, shuffled)) for reading in batch]


def is_correct(question: Question, verdict: Verdict | None) -> bool | None:
    return None if verdict is None else verdict == ("abstained" if question.answer is None else "correct")


def _case(memory: Memory, question: Question, answer: str) -> Case:
    turns = filter(None, (memory.turns.get(gold.place) for gold in question.evidence[:_EVIDENCE_TURNS]))
    evidence = tuple(f"{hit.date or 'undated'}: {clipped(hit.text, _EVIDENCE_TOKENS)}" for hit in turns)
    return Case(question.question, question.answer, clipped(answer, _ANSWER_TOKENS), question.earlier, evidence)
