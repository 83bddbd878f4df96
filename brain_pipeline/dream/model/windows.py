"""A session as a model reads it: a person's words whole, the assistant's condensed, in windows that fit one call."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from brain_pipeline.models.language import packed
from brain_pipeline.models.request import estimate_tokens
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.wiki.markup import one_line

# A long reply opens with its answer and closes with its outcome.
_REPLY_START, _REPLY_END = 900, 300
# From the trials in docs/models.md. Notes grow with a person's words, and hardly with the assistant's.
_NOTES_PER_SESSION, _NOTES_PER_TOKEN = 150, 1.4


@dataclass(frozen=True)
class Line:
    turn: Turn
    text: str


@dataclass(frozen=True)
class Window:
    session: Session
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        """A turn is one line, so that no text can pose as another turn."""
        day = self._day(self.lines[0])
        directory = self.session.project and f"in {self.session.project}"
        rows = [one_line(", ".join(filter(None, [_dated(day), self.session.title, directory])))]
        for number, line in enumerate(self.lines, 1):
            later = f"({_dated(self._day(line))})" if self._day(line) != day else None
            who = one_line(" ".join(filter(None, [line.turn.role, line.turn.speaker, later])))
            rows.append(f"{number} {who}: {line.text}")
        return "\n".join(rows)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)

    @property
    def notes_tokens(self) -> int:
        """About how long the model's notes on it will be."""
        said = estimate_tokens(*(line.text for line in self.lines if line.turn.role == "user"))
        return round(_NOTES_PER_SESSION + _NOTES_PER_TOKEN * said)

    def halves(self) -> list["Window"]:
        middle = len(self.lines) // 2
        return [Window(self.session, lines) for lines in (self.lines[:middle], self.lines[middle:])]

    def _day(self, line: Line) -> str:
        return (self.session.said_at(line.turn) or "")[:10]


def windows(session: Session, room: int) -> list[Window]:
    """They are filled from the start, so a session that grows keeps all but its last. Tool output is in none."""
    lines = (line for turn in session.turns for line in _lines(turn, room // 2))
    return [Window(session, tuple(group)) for group in packed(lines, lambda line: estimate_tokens(line.text) + 4, room)]


def _lines(turn: Turn, longest: int) -> Iterator[Line]:
    if turn.role not in ("user", "assistant"):
        return
    text = one_line(turn.text)
    if turn.role == "assistant" and len(text) > _REPLY_START + _REPLY_END + 100:
        text = f"{text[:_REPLY_START]} […] {text[-_REPLY_END:]}"
    start = 0
    while start < len(text):
        end = start + longest
        if end < len(text):
            end = text.rfind(". ", start + longest // 2, end) + 2 if ". " in text[start + longest // 2 : end] else end
        yield Line(turn, text[start:end])
        start = end


def _dated(day: str) -> str:
    """With its weekday, from which "last Friday" is worked out."""
    return f"{date.fromisoformat(day):%a} {day}" if day else "undated"
