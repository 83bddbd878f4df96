"""Conversations that change the subject more often than the written ones do, made by cutting those together."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from training.corpus import Conversation, Label

_MATTERS_APART = 100
_PIECES = 3
# How often the next piece begins within the last turn of the one before.
_MID_TURN = 0.4


def spliced(conversations: Sequence[Conversation]) -> Iterator[Conversation]:
    for first in conversations:
        alike = [each for each in conversations if each.setting == first.setting]
        speakers = list(dict.fromkeys(first.voices))
        turns: list[list[tuple[str, Label]]] = []
        for number, source in enumerate([first, *random.sample(alike, _PIECES - 1)]):
            piece = [[(text, _apart(label, number)) for text, label in turn] for turn in _piece(source)]
            if turns and random.random() < _MID_TURN:
                turns.pop()
                turns[-1] += piece.pop(0)
            turns += piece
        voices = [voice for voice, _ in zip(cycle(speakers), turns)]
        if len(speakers) == 2 and speakers[0] != "assistant":
            yield Conversation(first.setting, voices, turns)


def _piece(conversation: Conversation) -> list[list[tuple[str, Label]]]:
    """An even number of turns. Talk with an assistant is taken from its start, where its matter is named."""
    turns = conversation.turns
    if conversation.setting == "friends":
        start = 2 * random.randrange(max(1, len(turns) // 2 - 2))
        piece = turns[start : start + random.choice((4, 6))]
    else:
        piece = turns[: random.choice((2, 2, 4))]
    return piece + [[("Yes.", Label())]] * (len(piece) % 2)


def _apart(label: Label, piece: int) -> Label:
    return replace(label, matter=label.matter and label.matter + piece * _MATTERS_APART)
