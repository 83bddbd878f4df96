"""What each arm puts before a reader within each budget, and how much of the gold that is. No model is needed."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from brain_pipeline.evals.arms import FULL, Memory
from brain_pipeline.evals.credit import Shown
from brain_pipeline.evals.questions import Evidence, Question, Record
from brain_pipeline.files import digest
from brain_pipeline.recall.budget import tokens
from brain_pipeline.recall.packing import pack, within
from brain_pipeline.settings import RecallSettings

BUDGETS = (250, 500, 2000)
# The one that `eval_results`, tuning and the replay go by.
MAIN_BUDGET = 500


class Context(Record):
    arm: str
    question_id: str
    # None for the arm that has everything, whose text is not kept.
    budget: int | None = None
    context: str | None = None
    tokens: int
    # The gold turns whose words it holds.
    shown: tuple[Evidence, ...]
    recall_at_10: float | None = None
    evidence_recall: float | None
    answer_in_context: float | None

    @property
    def id(self) -> str:
        return digest(self.arm, self.question_id, str(self.budget), self.context or "")


def searched(
    memory: Memory, arm: str, question: Question, settings: RecallSettings, budgets: Sequence[int]
) -> Iterator[Context]:
    """The arm is given the question's words, and nothing else of it."""
    search = memory.searches[arm]
    found = search(question.question, settings.hits)
    top = {(hit.session, hit.turn) for hit in search(question.question, 10).hits} if question.evidence else set()
    recall = share(question, [gold for gold in question.evidence if gold.place in top])
    for budget in budgets:
        text = pack(question.question, found, within(settings, budget))
        credit = _credit(memory, question, Shown(text))
        yield Context(arm=arm, budget=budget, context=text, tokens=tokens(text), recall_at_10=recall, **credit)


def whole(memory: Memory, questions: Sequence[Question], limit: int) -> list[Context]:
    """The arm that is given every session, if they fit in `limit` tokens."""
    if (size := tokens(memory.everything)) > limit:
        return []
    shown = Shown(memory.everything)
    return [Context(arm=FULL, tokens=size, **_credit(memory, question, shown)) for question in questions]


def held(memory: Memory, question: Question, shown: Shown) -> tuple[Evidence, ...]:
    stored = ((gold, memory.turns.get(gold.place)) for gold in question.evidence)
    return tuple(gold for gold, hit in stored if hit and shown.holds(question, gold.place, hit.text))


def share(question: Question, found: Sequence[Evidence]) -> float | None:
    return fmean(gold in found for gold in question.evidence) if question.evidence else None


def _credit(memory: Memory, question: Question, shown: Shown) -> dict[str, Any]:
    found = held(memory, question, shown)
    return {
        "question_id": question.id,
        "shown": found,
        "evidence_recall": share(question, found),
        "answer_in_context": shown.share_of_answer(question),
    }
