"""A seeded set of invented people, for regression and scale. A question is made with the turns that answer it."""

import random
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

from brain_pipeline.errors import BrainError
from brain_pipeline.evals.questions import Evidence, Question, as_lines
from brain_pipeline.evals.sets import QUESTIONS, SESSIONS, Account, session_lines
from brain_pipeline.files import write_atomically
from brain_pipeline.sessions.model import timestamp

PERSONAS, QUESTION_COUNT = 44, 640

# The category of each kind of template in personas.toml.
_CATEGORIES = {
    "preference": "preference",
    "event": "temporal",
    "detail": "past-detail",
    "update": "update",
    "list": "multi-session",
    "unanswerable": "unanswerable",
}
_SESSIONS = (18, 40)
_FIRST_DAY = datetime(2025, 1, 6, tzinfo=UTC)

Template = Mapping[str, Any]


@dataclass
class _Session:
    id: str
    at: datetime
    # What the person says, and the reply.
    exchanges: list[tuple[str, str]] = field(default_factory=list)


def generate(seed: int, personas: int = PERSONAS) -> Iterator[Account]:
    material = tomllib.loads(files(__package__).joinpath("personas.toml").read_text(encoding="utf-8"))
    for number in range(personas):
        count = (number + 1) * QUESTION_COUNT // PERSONAS - number * QUESTION_COUNT // PERSONAS
        yield _Persona(f"persona-{number + 1:02}", random.Random(f"{seed} {number}"), material).account(count)


def write_set(folder: Path, accounts: Iterator[Account]) -> int:
    """Returns the number of questions."""
    if folder.exists() and any(folder.iterdir()):
        raise BrainError(f"{folder} is not empty: name a new folder")
    count = 0
    for account in accounts:
        write_atomically(folder / account.name / SESSIONS, account.sessions)
        write_atomically(folder / account.name / QUESTIONS, as_lines(account.questions))
        count += len(account.questions)
    return count


class _Persona:
    def __init__(self, name: str, chance: random.Random, material: Template) -> None:
        self._name, self._chance, self._material = name, chance, material
        self._people = chance.sample(material["names"].split(), len(material["names"].split()))
        self._sessions = [_Session(f"s{number:03}", at) for number, at in enumerate(self._cadence(), 1)]

    def account(self, count: int) -> Account:
        # Dealt round by round, so that every category has its share and no template is used twice.
        decks = [(kind, self._shuffled(self._material[kind])) for kind in self._shuffled(list(_CATEGORIES))]
        rounds = range(max(len(deck) for _, deck in decks))
        dealt = [(kind, deck[place]) for place in rounds for kind, deck in decks if place < len(deck)]
        # What is planted beyond `count` is never asked about.
        planted = [self._plant(kind, template) for kind, template in dealt][:count]
        for session in self._sessions:
            session.exchanges += map(tuple, self._chance.sample(self._material["noise"], self._chance.randint(1, 4)))
            self._chance.shuffle(session.exchanges)
        questions = [
            Question(
                id=f"{self._name}-q{number}",
                evidence=tuple(_place(*each) for each in said),
                asked_at=timestamp(self._sessions[-1].at + timedelta(days=2)),
                **fields,
            )
            for number, (fields, said) in enumerate(planted)
        ]
        return Account(self._name, session_lines(list(map(_native, self._sessions))), questions)

    def _cadence(self) -> Iterator[datetime]:
        """Bursts of a few days with lulls between them, at the person's own time of day."""
        day, hour = _FIRST_DAY + timedelta(days=self._chance.randrange(60)), self._chance.randint(7, 20)
        for _ in range(self._chance.randint(*_SESSIONS)):
            day += timedelta(days=1 + int(self._chance.expovariate(1 / self._chance.choice([1, 1, 14]))))
            yield day + timedelta(hours=hour, minutes=self._chance.randrange(180))

    def _plant(self, kind: str, template: Template) -> tuple[dict[str, Any], list[tuple[_Session, str]]]:
        """The fields of a question, and the statements that answer it with their sessions."""
        count = {"unanswerable": 0, "update": 2, "list": self._chance.randint(2, 4)}.get(kind, 1)
        sessions = sorted(self._chance.sample(self._sessions, count), key=lambda session: session.at)
        person, wordings = self._people.pop(), self._shuffled(template.get("say", []))[:count]
        values, spoken_day = self._shuffled(template.get("values", []))[:count], ""
        if kind == "update":
            wordings[-1] = self._chance.choice(template["change"])
        if kind == "event":
            ago = self._chance.choice([1, 2, 3, 9])
            day = sessions[0].at - timedelta(days=ago)
            spoken = {1: "yesterday", 2: "two days ago", 3: "three days ago"}
            values, spoken_day = [f"{day.day} {day:%B %Y}"], spoken.get(ago, f"on {day.day} {day:%B}")
        said = [
            (session, self._say(session, wording.format(v=value, n=person, day=spoken_day)))
            for session, wording, value in zip(sessions, wordings, values, strict=True)
        ]
        earlier = values[:-1] if kind == "update" else []
        return {
            "question": self._chance.choice(template["ask"]).format(n=person),
            "answer": ", ".join(values[len(earlier) :]) or None,
            "category": _CATEGORIES[kind],
            "earlier": earlier,
        }, said

    def _say(self, session: _Session, statement: str) -> str:
        opener, closer, reply = (self._chance.choice(self._material[key]) for key in ("openers", "closers", "replies"))
        session.exchanges.append((f"{opener}{statement}{closer}", reply))
        return session.exchanges[-1][0]

    def _shuffled(self, items: Sequence[Any]) -> list[Any]:
        return self._chance.sample(items, len(items))


def _place(session: _Session, text: str) -> Evidence:
    return Evidence(session=session.id, turn=f"t{2 * [said for said, _ in session.exchanges].index(text) + 1}")


def _native(session: _Session) -> dict[str, Any]:
    said = [turn for exchange in session.exchanges for turn in zip(("user", "assistant"), exchange, strict=True)]
    turns = [{"id": f"t{number}", "role": role, "text": text} for number, (role, text) in enumerate(said, 1)]
    return {"id": session.id, "started_at": timestamp(session.at), "turns": turns}
