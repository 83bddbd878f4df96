"""Judging each statement of a session: what kind it is, and whether it is worth keeping."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from brain_pipeline.dream.embedded.clauses import Statement, statements
from brain_pipeline.dream.embedded.footing import Footing, footing_of
from brain_pipeline.dream.embedded.labels import DURABLE, is_instruction, is_lesson, is_preference, label_odds
from brain_pipeline.dream.embedded.names import Name
from brain_pipeline.dream.embedded.words import is_foreign, specifics, tokens
from brain_pipeline.models.embeddings import Embedder, Vectors
from brain_pipeline.sessions.model import Turn
from brain_pipeline.sessions.sentences import sentence_spans
from brain_pipeline.wiki.markup import one_line

FOREIGN = "foreign"
KEEP = 0.58

# An assistant says what it did at the start of its closing message.
_REPORT_SENTENCES = 6
_REPORTS_PER_TURN = 2
_LONGEST_REPORT = 400
_TENTATIVE = re.compile(r"(?i)\b(?:could|would|might|should|can|let me|I'll|if you)\b")
# Below this the words alone settle it, and the embedding is not worth its cost.
_HOPELESS = 0.03
_SHORTEST_FOREIGN_BYTES = 20


@dataclass(frozen=True, slots=True)
class Question:
    turn: Turn
    text: str


@dataclass(frozen=True, slots=True)
class Passage:
    turn: Turn
    start: int
    end: int
    # The place of its last sentence in the turn.
    sentence: int
    # As a reader should meet it, without what was cut from between its statements.
    text: str
    label: str
    # How sure it is that the passage is worth keeping, from 0 to 1.
    worth: float
    vector: Vectors | None
    footing: Footing
    answers: Question | None = None
    # Whom its "he" or "she" means, from an earlier turn.
    about: Name | None = None


def of_person(turn: Turn, listeners: Sequence[str], embedder: Embedder | None) -> Iterator[Passage]:
    for statement in statements(turn.text, listeners):
        if len(words := tokens(statement.text)) > 1 or is_foreign(statement.text) or (words and words[0][0].isdigit()):
            yield _judged(turn, statement, embedder)


def whole(turn: Turn, embedder: Embedder | None) -> Passage:
    return _judged(turn, Statement(0, len(turn.text), turn.text, 0), embedder)


def of_assistant(turn: Turn, embedder: Embedder | None) -> list[Passage]:
    """What an assistant says that it did or found."""
    reports = []
    for place, (start, end) in enumerate(sentence_spans(turn.text, code=False)[:_REPORT_SENTENCES]):
        text = turn.text[start:end]
        is_sentence = text.endswith((".", "!")) and "|" not in text and len(text) <= _LONGEST_REPORT
        if is_sentence and len(specifics(text)) >= 4 and not _TENTATIVE.search(text) and not is_foreign(text):
            reports.append(_judged(turn, Statement(start, end, text, place), embedder))
    kept = [report for report in reports if report.worth >= KEEP][:_REPORTS_PER_TURN]
    # "The message was sent twice" goes on from the sentence before it.
    if kept and not kept[0].text.startswith("I ") and (place := [each.start for each in reports].index(kept[0].start)):
        return [replace(reports[place - 1], label=kept[0].label), *kept]
    return kept


def _judged(turn: Turn, statement: Statement, embedder: Embedder | None) -> Passage:
    text, vector = statement.text, None
    footing = Footing()
    if is_foreign(text):
        label, worth = FOREIGN, KEEP if len(text.encode()) >= _SHORTEST_FOREIGN_BYTES else 0.0
    else:
        odds = label_odds(text, None)
        if embedder and _durable(odds, turn) > _HOPELESS and specifics(text):
            vector = embedder.embed([text])[0]
            odds = label_odds(text, vector)
        label, worth = _label(text, odds, turn), _durable(odds, turn)
        footing = footing_of(text, vector) if worth > _HOPELESS / 3 else Footing(0.0, 0.0, 1.0)
    text = _as_sentence(text)
    return Passage(turn, statement.start, statement.end, statement.sentence, text, label, worth, vector, footing)


def _durable(odds: dict[str, float], turn: Turn) -> float:
    labels = DURABLE if turn.role == "user" else ("outcome", "learning", "decision")
    return sum(odds[label] for label in labels)


def _label(text: str, odds: dict[str, float], turn: Turn) -> str:
    """An agent acts on instructions and preferences, so those labels also need the wording of one. So does a lesson."""
    if turn.role != "user":
        return max(("outcome", "learning"), key=odds.__getitem__)
    barred = {"outcome", "instruction"}
    barred |= set() if is_preference(text) else {"preference"}
    barred |= set() if odds["learning"] > 0.45 or is_lesson(text) else {"learning"}
    if is_instruction(text, is_likely=odds["instruction"] + odds["preference"] > 0.4):
        return "instruction"
    return max((label for label in DURABLE if label not in barred), key=odds.__getitem__)


def _as_sentence(text: str) -> str:
    text = one_line(text).replace("**", "") or text
    first = text.partition(" ")[0].rstrip(",:")
    opened = text[:1].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text
    return opened + "." if text[-1:].isalnum() or text.endswith((")", "`", "%")) else opened
