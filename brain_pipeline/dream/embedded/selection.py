"""Choosing the passages of a session that are worth keeping, each with what it needs to be understood alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from brain_pipeline.dream.embedded.clauses import Statement, is_question, statements
from brain_pipeline.dream.embedded.labels import DURABLE, label_odds
from brain_pipeline.dream.embedded.words import is_foreign, specifics, tokens
from brain_pipeline.models.embeddings import Embedder, Vectors
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.sentences import sentence_spans, sentences
from brain_pipeline.wiki.markup import one_line

FOREIGN = "foreign"

_KEEP = 0.6
_KEEP_IF_WANTED = 0.25
_LONGEST_PASSAGE = 420
# An assistant says what it did at the start of its closing message.
_REPORT_SENTENCES = 6
_REPORTS_PER_TURN = 2
# Below this the words alone settle it, and the embedding is not worth its cost.
_HOPELESS = 0.04

_POINTS_BACK = re.compile(
    r"(?i)(?:it|its|they|their|he|his|she|her|both|which|(?:that|this|these|those)"
    r"(?! (?:morning|afternoon|evening|week|weekend|month|year|summer|winter|spring|past|days|\w+day|repo|project)))\b"
    r"|(?:(?!(?:an?|the|my|our|some)\b)(?:i\b\S*|(?-i:\S[a-z']*)),? ){1,6}?"
    r"(?:it|them|they|him|he|she|there(?!'s| is| are| was)|(?:this|that|these|those|her)"
    r"(?= (?:one|is|was|to|for|in|on|at|with|a|the|and|when|because|last)\b|'s|\W*$|,))\b"
)
_ANCHOR = re.compile(r"\d|[a-z,] [A-Z][a-z]|\b(?i:yesterday|ago|tomorrow|(?:last|next) (?:week|month|year|night))")
_OWN = re.compile(r"(?i)\b(?:i|im|ive|my|we|our|me|us)\b")
_YOU = re.compile(r"(?i)\b(?:you|your|y'all)\b")


@dataclass(frozen=True, slots=True)
class Question:
    turn: Turn
    text: str


@dataclass(frozen=True, slots=True)
class Passage:
    turn: Turn
    start: int
    end: int
    # Its statements, without what was cut from between them.
    parts: tuple[str, ...]
    label: str
    # How sure it is that the passage is worth keeping, from 0 to 1.
    worth: float
    vector: Vectors | None
    answers: Question | None = None

    @property
    def text(self) -> str:
        return " ".join(map(_as_sentence, self.parts))


def _as_sentence(text: str) -> str:
    text = one_line(text).replace("**", "")
    first = text.partition(" ")[0].rstrip(",:")
    opened = text[:1].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text
    return opened + "." if text[-1].isalnum() or text[-1] in ")`%" else opened


@dataclass(frozen=True)
class Selector:
    embedder: Embedder | None
    # Topics that the owner wants remembered.
    favoured: Phrases

    def passages(self, session: Session) -> Iterator[Passage]:
        speakers = {turn.speaker for turn in session.turns if turn.role == "user" and turn.speaker}
        does_work = session.project is not None or any(turn.role == "tool" for turn in session.turns)
        spoken = [turn for turn in session.turns if turn.role != "context"]
        for before, turn, after in zip([None, *spoken], spoken, [*spoken[1:], None], strict=False):
            if turn.role == "user" and session.source == "remember":
                yield self._whole(turn)
            elif turn.role == "user":
                listeners = _forms_of_address(speakers - {turn.speaker})
                yield from self._of_person(turn, _question(before, turn), listeners, session.source == "document")
            elif turn.role == "assistant" and does_work and (after is None or after.role == "user"):
                yield from self._of_assistant(turn)

    def _vector(self, text: str) -> Vectors | None:
        return self.embedder.embed([text])[0] if self.embedder else None

    def _whole(self, turn: Turn) -> Passage:
        return replace(self._judged(turn, Statement(0, len(turn.text), turn.text, 0)), worth=1.0)

    def _judged(self, turn: Turn, statement: Statement) -> Passage:
        text = statement.text
        if is_foreign(text):
            worth = _KEEP if len(text.encode()) >= 20 else 0.0
            return Passage(turn, statement.start, statement.end, (text,), FOREIGN, worth, None)
        odds, vector = label_odds(text, None), None
        if _durable(odds, turn) > _HOPELESS and specifics(text) and (vector := self._vector(text)) is not None:
            odds = label_odds(text, vector)
        label = max((label for label in DURABLE if label != "outcome" or turn.role != "user"), key=odds.__getitem__)
        return Passage(turn, statement.start, statement.end, (text,), label, _durable(odds, turn), vector)

    def _of_person(
        self, turn: Turn, question: Question | None, listeners: Sequence[str], is_note: bool
    ) -> Iterator[Passage]:
        kept: list[Passage] = []
        previous: Passage | None = None
        previous_place = -1
        for statement in statements(turn.text, listeners):
            if len(tokens(statement.text)) < 2 and not is_foreign(statement.text):
                continue
            passage: Passage | None = self._judged(turn, statement)
            assert passage
            wanted = self._is_wanted(passage, is_note, to_person=bool(listeners))
            if passage.label != FOREIGN and _POINTS_BACK.match(statement.text.replace("’", "'")):
                adjacent = previous if statement.sentence - previous_place <= 2 else None
                passage = _joined(adjacent, passage) or _answering(question, passage)
            elif question and statement.sentence == 0 and _is_bare_answer(statement.text):
                passage = _answering(question, passage)
                wanted = True
            if passage and wanted:
                kept[-1:] = [*(other for other in kept[-1:] if other.start != passage.start), passage]
            if not passage or (specifics(passage.text) and not _is_about_listener(passage.text)):
                previous, previous_place = passage, statement.sentence
        yield from kept

    def _is_wanted(self, passage: Passage, is_note: bool, *, to_person: bool) -> bool:
        text = passage.text
        if passage.label == FOREIGN:
            return passage.worth >= _KEEP
        if to_person and (_is_about_listener(text) or passage.label == "instruction"):
            return False
        if is_note or self.favoured.found_in(text):
            return passage.worth >= _KEEP_IF_WANTED and bool(specifics(text))
        substance = len(specifics(text)) + bool(_ANCHOR.search(text))
        standing = passage.label in ("identity", "preference", "instruction", "relation")
        return passage.worth >= _KEEP and substance >= (1 if standing and passage.worth > 0.85 else 2)

    def _of_assistant(self, turn: Turn) -> Iterator[Passage]:
        reports = []
        for place, (start, end) in enumerate(sentence_spans(turn.text, code=False)[:_REPORT_SENTENCES]):
            text = turn.text[start:end]
            stands_alone = not _POINTS_BACK.match(text) and not text.endswith((":", "?")) and "|" not in text
            if stands_alone and len(specifics(text)) >= 4 and len(text) <= _LONGEST_PASSAGE and not is_foreign(text):
                reports.append(self._judged(turn, Statement(start, end, text, place)))
        yield from [report for report in reports if report.worth >= _KEEP][:_REPORTS_PER_TURN]


def _durable(odds: dict[str, float], turn: Turn) -> float:
    labels = DURABLE if turn.role == "user" else ("outcome", "learning", "decision")
    return sum(odds[label] for label in labels)


def _forms_of_address(speakers: set[str]) -> list[str]:
    """Each name and its beginnings, since friends say "Mel" for "Melanie"."""
    return sorted({name[:size] for name in speakers for size in range(min(3, len(name)), len(name) + 1)})


def _is_about_listener(text: str) -> bool:
    you, own = _YOU.search(text), _OWN.search(text)
    return bool(you and (not own or you.start() < own.start()))


def _question(before: Turn | None, turn: Turn) -> Question | None:
    """What the other side had just asked, with the sentence before it where the question alone is unclear."""
    if not before or before.role == "tool" or (before.role, before.speaker) == (turn.role, turn.speaker):
        return None
    closing = sentences(before.text[-600:], code=False)[-3:]
    at = max((at for at, sentence in enumerate(closing) if is_question(sentence)), default=None)
    if at is None:
        return None
    for asked in (closing[at], " ".join(closing[max(0, at - 1) : at + 1])):
        names_something = any(not word.istitle() and specifics(word) for word in asked.split())
        if names_something and len(asked) <= 140 and asked in before.text:
            return Question(before, asked)
    return None


def _is_bare_answer(text: str) -> bool:
    """Such as "£14,000, all in" or "Haruka Endo, their dispatcher"."""
    return len(text.split()) <= 10 and bool(re.match(r"[$£€¥]?\d|[A-Z]\w+ [A-Z]\w+(?:,|\.?$)", text))


def _joined(first: Passage | None, second: Passage) -> Passage | None:
    if first is None or second.end - first.start > _LONGEST_PASSAGE:
        return None
    leading = first if first.worth >= _KEEP else second
    vector = second.vector if first.vector is None or second.vector is None else _between(first.vector, second.vector)
    worth = max(first.worth, second.worth)
    return replace(
        first, end=second.end, parts=first.parts + second.parts, label=leading.label, worth=worth, vector=vector
    )


def _between(first: Vectors, second: Vectors) -> Vectors:
    total = first + second
    return total / float(total @ total) ** 0.5


def _answering(question: Question | None, passage: Passage) -> Passage | None:
    return replace(passage, answers=question) if question else None
