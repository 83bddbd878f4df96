"""A stretch of a session, around the turn that a citation or a search hit leads to."""

from dataclasses import dataclass

from brain_pipeline.server.viewer.highlight import Pieces, Span, pieces
from brain_pipeline.sessions.model import Turn

TURNS_PER_SCREEN = 100

_CHARACTERS = 4_000
_FOCUSED_CHARACTERS = 200_000


@dataclass(frozen=True)
class ShownTurn:
    turn: Turn
    pieces: Pieces
    focused: bool
    shortened: bool


def show_turn(turn: Turn, focus: str | None, span: Span | None) -> ShownTurn:
    if turn.id != focus:
        return ShownTurn(turn, pieces(turn.text, [], 0, _CHARACTERS), False, len(turn.text) > _CHARACTERS)
    start = span[0] - _CHARACTERS if span and span[1] > _FOCUSED_CHARACTERS else 0
    end = max(start + _FOCUSED_CHARACTERS, span[1] if span else 0)
    return ShownTurn(turn, pieces(turn.text, [span] if span else [], start, end), True, False)
