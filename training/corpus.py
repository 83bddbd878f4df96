"""Reading the labelled examples, whose formats are given in README.md."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from brain_pipeline.dream.embedded.reader import KINDS
from brain_pipeline.dream.embedded.themes import THEMES
from brain_pipeline.dream.embedded.units import Unit
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.sentences import Span

FOLDER = Path(__file__).parent
# Stands for a label that was not given.
UNLABELLED = -100
# How a later statement stands to an earlier one, in the order of `changes.OUTCOMES`.
MARKS = ("+", "~", "-", "s", ".")

_KINDS = dict(zip("IRLSCPEDFOA", range(len(KINDS)), strict=True))
_FOOTINGS = {"": 0, "<": 1, "^": 2, "~": 3, "?": UNLABELLED}
_THEMES = {theme.key: place for place, theme in enumerate(THEMES.values())} | {"none": len(THEMES)}
_LINE = re.compile(r"(?:[xqthc]|(?P<kind>[IRLSCPEDFOA])(?P<grade>[12])(?P<footing>[<^~?]?)) (?P<text>.+)")
_MATTER = re.compile(r"#(\d+)(?: (\S+))?")
# A statement that is cut across lines is worth keeping if this much of it is.
_ENOUGH = 0.35


@dataclass(frozen=True, slots=True)
class Label:
    grade: int = 0
    kind: int = UNLABELLED
    footing: int = UNLABELLED
    # 0 is talk about nothing.
    matter: int = 0
    theme: int = UNLABELLED


@dataclass
class Conversation:
    setting: str
    voices: list[str] = field(default_factory=list)
    # The lines of each turn.
    turns: list[list[tuple[str, Label]]] = field(default_factory=list)

    @property
    def session(self) -> Session:
        turns = tuple(
            Turn(
                str(place),
                "assistant" if voice == "assistant" else "user",
                " ".join(text for text, _ in lines),
                speaker=voice if self.setting == "friends" else None,
            )
            for place, (voice, lines) in enumerate(zip(self.voices, self.turns, strict=True))
        )
        return Session("s", turns, "2026-03-01T09:00:00Z", project="/work" if self.setting == "coding" else None)

    def label(self, unit: Unit) -> Label:
        """That of the first line in the unit with the highest grade."""
        inside = [(label, _overlap(span, unit.span)) for span, label in self._spans(int(unit.turn.id))]
        kept = [(label, size) for label, size in inside if label.grade and size]
        if sum(size for _, size in kept) >= _ENOUGH * len(unit.text):
            return max((label for label, _ in kept), key=lambda label: label.grade)
        return max((each for each in inside if each not in kept), key=lambda each: each[1], default=(Label(), 0))[0]

    def _spans(self, turn: int) -> Iterator[tuple[Span, Label]]:
        start = 0
        for text, label in self.turns[turn]:
            yield (start, start + len(text)), label
            start += len(text) + 1


@dataclass(frozen=True)
class Group:
    """An earlier statement, and later ones with their marks."""

    # What it gives a value to, such as "home".
    kind: str
    earlier: str
    later: list[tuple[str, str]]


def conversations(path: Path) -> list[Conversation]:
    found: list[Conversation] = []
    themes: dict[int, int] = {}
    matter = 0
    for number, line in _lines(path):
        if line.startswith("=== "):
            found.append(Conversation(line[4:]))
            themes, matter = {}, 0
        elif line.startswith("@"):
            found[-1].voices.append(line[1:])
            found[-1].turns.append([])
        elif (heading := _MATTER.fullmatch(line)) and heading[2] in (None, *_THEMES):
            matter = int(heading[1])
            if heading[2] and matter:
                themes[matter] = _THEMES[heading[2]]
        else:
            found[-1].turns[-1].append(_labelled(line, f"{path}:{number}", matter, themes.get(matter, UNLABELLED)))
    return found


def sentences(path: Path) -> list[Conversation]:
    """Each line is a conversation by itself, in the setting that the file is named for."""
    found, theme = [], UNLABELLED
    for number, line in _lines(path):
        if heading := _MATTER.fullmatch(line):
            theme = _THEMES[heading[2]]
        else:
            text, label = _labelled(line, f"{path}:{number}", 0, theme)
            found.append(alone(text, label, path.stem.partition("-")[0], by_assistant=line.startswith("A")))
    return found


def alone(text: str, label: Label, setting: str = "assistant", *, by_assistant: bool = False) -> Conversation:
    if setting == "friends":
        return Conversation(setting, ["Ann", "Bo"], [[("Hey!", Label())], [(text, label)]])
    return Conversation(setting, ["assistant" if by_assistant else "user"], [[(text, label)]])


def groups(path: Path) -> list[Group]:
    found: list[Group] = []
    for number, line in _lines(path):
        mark, _, text = line.partition(" ")
        if mark == "=":
            found.append(Group(*text.partition(" | ")[::2], []))
        elif mark in MARKS:
            found[-1].later.append((mark, text))
        else:
            raise ValueError(f"{path}:{number}: no such mark")
    return found


def files(folder: str) -> list[Path]:
    return sorted((FOLDER / folder).glob("*.txt"))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(path.read_text("utf-8").splitlines(), 1) if line)


def _labelled(line: str, where: str, matter: int, theme: int) -> tuple[str, Label]:
    if not (match := _LINE.fullmatch(line)):
        raise ValueError(f"{where}: no such label or theme")
    if not match["kind"]:
        return match["text"], Label(matter=matter, theme=theme)
    return match["text"], Label(int(match["grade"]), _KINDS[match["kind"]], _FOOTINGS[match["footing"]], matter, theme)


def _overlap(one: Span, other: Span) -> int:
    return max(0, min(one[1], other[1]) - max(one[0], other[0]))
