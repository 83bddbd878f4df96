"""Evaluating a lab's accounts. Each step keeps what it has done, and does again only what has changed."""

from pathlib import Path

from brain_pipeline.code_version import code_version
from brain_pipeline.errors import BrainError
from brain_pipeline.evals.arms import Memory
from brain_pipeline.evals.contexts import BUDGETS, Context, searched, whole
from brain_pipeline.evals.lab import Lab, Progress
from brain_pipeline.evals.questions import Question, Record, as_lines
from brain_pipeline.evals.readings import OUTSIDE, Reader, Reading, Readings, graded, read
from brain_pipeline.evals.results import Prices, record
from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import User
from brain_pipeline.models.hub import find_weights
from brain_pipeline.settings import Settings
from brain_pipeline.wiki.published import published_commit

# What full context may take when no model is configured.
FULL_TOKENS = 128_000


class _Measured(Record):
    version: str
    contexts: list[Context]


def state(user: User) -> str:
    """Changes with whatever an answer depends on, but for the question and the settings."""
    embedding = user.home.settings().embedding_model
    vectors = embedding if find_weights(embedding) else ""
    return digest(published_commit(user) or "", vectors, code_version("recall", "models"))


def measure(lab: Lab, settings: Settings, progress: Progress) -> int:
    """Assemble and credit every context, and return for how many accounts that was needed."""
    users, measured = lab.users(), 0
    # A reply needs its room as well.
    limit = settings.model.context_tokens * 2 // 3 if settings.model else FULL_TOKENS
    for done, user in enumerate(users):
        progress(f"{lab.name}: searching account {done + 1:,} of {len(users):,}")
        questions = lab.questions(user)
        version = digest(state(user), code_version("evals"), as_lines(questions), repr(settings.recall), str(limit))
        if (had := _measured(user)) and had.version == version:
            continue
        memory = Memory(user)
        contexts = [
            context
            for question in questions
            for arm in memory.searches
            for context in searched(memory, arm, question, settings.recall, BUDGETS)
        ]
        contexts += whole(memory, questions, limit)
        write_atomically(_file(user), _Measured(version=version, contexts=contexts).model_dump_json())
        measured += 1
    return measured


def contexts_of(lab: Lab, user: User) -> list[Context]:
    ids = {question.id for question in lab.questions(user)}
    if not (measured := _measured(user)) or ids != {context.question_id for context in measured.contexts}:
        raise BrainError(f"the run of {lab.name} did not finish: run it again")
    return measured.contexts


def conclude(lab: Lab, settings: Settings, progress: Progress, prices: Prices | None, *, answering: bool) -> int:
    """Have the questions answered and judged if there is a model, write the tables, and return their rows' number."""
    users, rows = lab.users(), 0
    for done, user in enumerate(users):
        progress(f"{lab.name}: scoring account {done + 1:,} of {len(users):,}")
        questions = {question.id: question for question in lab.questions(user)}
        contexts = contexts_of(lab, user)
        asked = [(arm, questions[id_]) for arm, id_ in dict.fromkeys((each.arm, each.question_id) for each in contexts)]
        current = {each.id for each in contexts}
        imported = (Readings(user).get(arm, each.id, outside_version(each)) for arm, each in asked)
        readings = [reading for reading in imported if reading and reading.context_id in current]
        if settings.model:
            model, memory = Reader(user, settings.model), Memory(user)
            # One reader for all arms, or they would not be matched.
            if answering and not readings:
                readings = read(model, memory, asked, state(user), settings.guidance.ask)
            readings = graded(model, memory, readings, questions)
        rows += record(user, lab.name, questions, contexts, _with_abstentions(readings), prices)
    return rows


def outside_version(question: Question) -> str:
    return digest(OUTSIDE, question.model_dump_json())


def _with_abstentions(readings: list[Reading]) -> list[Reading]:
    """An empty answer needs no judge. But while others wait for one, to grade these alone would skew the scores."""
    if any(reading.answer and not reading.verdict for reading in readings):
        return readings
    return [reading.model_copy(update={"verdict": reading.verdict or "abstained"}) for reading in readings]


def _measured(user: User) -> _Measured | None:
    return _Measured.model_validate_json(_file(user).read_bytes()) if _file(user).exists() else None


def _file(user: User) -> Path:
    return user.traces / "contexts.json"
