"""A session as the reader meets it: its statements, among the questions and greetings that give them context."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from brain_pipeline.dream.embedded.clauses import is_question, typed_sentences
from brain_pipeline.dream.embedded.words import is_foreign, specifics
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.sentences import Span, sentence_spans

# An assistant says what it did at the start of its closing message, and asks what it wants to know at the end.
_REPORT_SENTENCES = 6
_LONGEST_REPORT = 400
_CLOSING_CHARACTERS = 400
_OFFERS = re.compile(r"(?i)\b(?:I (?:could|would|can)|I'll|let me|if you)\b")
# A long session is read in stretches of about this many units, since every two in a stretch are compared.
# A turn gives no more than one stretch.
_STRETCH = 250


@dataclass(frozen=True, slots=True)
class Unit:
    turn: Turn
    # The place of its turn in the session, and of its sentence in the turn.
    place: int
    sentence: int
    around: Span
    span: Span
    # It could be quoted in a claim. Any other unit is only context.
    is_statement: bool

    @property
    def text(self) -> str:
        return self.turn.text[slice(*self.span)]

    @property
    def voice(self) -> tuple[str, str | None]:
        return self.turn.role, self.turn.speaker


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    units: list[Unit]
    is_between_people: bool
    # The assistant had a working directory or tools.
    does_work: bool


def stretches(session: Session) -> Iterator[Stretch]:
    speakers = {turn.speaker for turn in session.turns if turn.role == "user" and turn.speaker}
    does_work = session.project is not None or any(turn.role == "tool" for turn in session.turns)
    spoken = [turn for turn in session.turns if turn.role != "context" and turn.text.strip()]
    units: list[Unit] = []
    for place, (turn, after) in enumerate(zip(spoken, [*spoken[1:], None], strict=False)):
        if len(units) >= _STRETCH and turn.role == "user":
            yield Stretch(units, len(speakers) > 1, does_work)
            units = []
        if turn.role == "user" and session.source == "remember":
            units.append(Unit(turn, place, 0, (0, len(turn.text)), (0, len(turn.text)), True))
        elif turn.role == "user":
            units += islice(_of_person(turn, place, speakers - {turn.speaker}), _STRETCH)
        elif turn.role == "assistant" and (after is None or after.role == "user"):
            units += _reports(turn, place) if does_work else []
            units += _closing_question(turn, place) if after else []
    if units:
        yield Stretch(units, len(speakers) > 1, does_work)


def _of_person(turn: Turn, place: int, listeners: set[str]) -> Iterator[Unit]:
    # Friends say "Mel" for "Melanie".
    names = sorted({name[:size] for name in listeners for size in range(min(3, len(name)), len(name) + 1)})
    for number, sentence in enumerate(typed_sentences(turn.text, names)):
        stated = [span for span in sentence.statements if span[0] < span[1]]
        for span in stated or [sentence.span]:
            yield Unit(turn, place, number, sentence.span, span, bool(stated))


def _reports(turn: Turn, place: int) -> Iterator[Unit]:
    for number, span in enumerate(sentence_spans(turn.text, code=False)[:_REPORT_SENTENCES]):
        text = turn.text[slice(*span)]
        is_sentence = text.endswith((".", "!")) and "|" not in text and len(text) <= _LONGEST_REPORT
        if is_sentence and specifics(text) and not is_foreign(text) and not _OFFERS.search(text):
            yield Unit(turn, place, number, span, span, True)


def _closing_question(turn: Turn, place: int) -> list[Unit]:
    offset = max(0, len(turn.text) - _CLOSING_CHARACTERS)
    # The first sentence of a part that was cut off may have lost its beginning.
    closing = sentence_spans(turn.text[offset:], code=False)[bool(offset) :][-3:]
    spans = [(offset + start, offset + end) for start, end in closing]
    asked = [span for span in spans if is_question(turn.text[slice(*span)])]
    return [Unit(turn, place, _REPORT_SENTENCES, span, span, False) for span in asked[-1:]]
