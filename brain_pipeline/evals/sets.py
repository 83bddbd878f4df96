"""Reading an evaluation set: a folder in the native format, or the published file of LoCoMo or LongMemEval."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
from dateutil import parser
from pydantic import ValidationError

from brain_pipeline.errors import BrainError
from brain_pipeline.evals.questions import Evidence, Question, Record, Word, first_problem, read_questions
from brain_pipeline.files import digest, file_name
from brain_pipeline.home import is_user_name
from brain_pipeline.sessions.model import timestamp
from brain_pipeline.sessions.readers.framing import Damage, entries
from brain_pipeline.sessions.readers.streams import opened

SESSIONS, QUESTIONS = "sessions.jsonl", "questions.jsonl"

_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "abstention"}
# A few of LoCoMo's entries hold several of these, or have a stray colon or zero.
_LOCOMO_TURN = re.compile(r"D:?(\d{1,9}):(\d{1,9})")


@dataclass(frozen=True)
class Account:
    name: str
    # Native JSON Lines. This is all that the system under test is given.
    sessions: bytes
    questions: list[Question]


def read_set(path: Path) -> Iterator[Account]:
    names: set[str] = set()
    for account in _native(path) if path.is_dir() else _published(path):
        if account.name.casefold() in names:
            raise BrainError(f"{path} has two users called {account.name}")
        names.add(account.name.casefold())
        yield account
    if not names:
        raise BrainError(
            f"{path} holds no set: give a folder with <user>/{QUESTIONS}, or LoCoMo's or LongMemEval's JSON"
        )


def plain_name(name: str) -> str:
    """A name that a user or a set can have."""
    return name if is_user_name(name) else file_name(name).replace("~", "-")[:64]


def session_lines(sessions: list[dict[str, Any]]) -> bytes:
    return b"".join(orjson.dumps(session) + b"\n" for session in sessions)


def _native(path: Path) -> Iterator[Account]:
    for file in sorted(path.glob(f"*/{QUESTIONS}")) or path.glob(QUESTIONS):
        yield Account(plain_name(file.parent.name), file.with_name(SESSIONS).read_bytes(), read_questions(file))


def _published(path: Path) -> Iterator[Account]:
    with opened(path) as stream:
        for line, _, entry in entries(stream):
            try:
                if isinstance(entry, Damage):
                    raise ValueError(entry.cause)
                if not isinstance(entry, dict) or entry.keys().isdisjoint(["conversation", "haystack_sessions"]):
                    raise ValueError("neither LoCoMo's nor LongMemEval's; for the native format, name the folder")
                account = _locomo(_Locomo(**entry)) if "conversation" in entry else _long(_LongMemEval(**entry))
            except (ValueError, OverflowError) as error:
                cause = first_problem(error) if isinstance(error, ValidationError) else error
                raise BrainError(f"{path}, line {line}: {cause}") from error
            yield account


class _LocomoTurn(Record):
    speaker: str
    dia_id: Word
    text: str
    blip_caption: str | None = None


class _LocomoQuestion(Record):
    question: str
    answer: str | None = None
    evidence: tuple[str, ...] = ()
    category: int


class _Locomo(Record):
    """Its summaries and observations were written with the answers in view, and are left out."""

    sample_id: Word
    conversation: dict[str, str | list[_LocomoTurn]]
    qa: list[_LocomoQuestion]


def _locomo(sample: _Locomo) -> Account:
    sessions, places = [], dict[str, Evidence]()
    for key, turns in sample.conversation.items():
        if isinstance(turns, list):
            session = f"s{key.removeprefix('session_'):0>3}"
            places |= {turn.dia_id: Evidence(session=session, turn=turn.dia_id) for turn in turns}
            started_at = _moment(str(sample.conversation.get(f"{key}_date_time", "")))
            sessions.append({"id": session, "started_at": started_at, "turns": list(map(_locomo_turn, turns))})
    questions = []
    for number, asked in enumerate(sample.qa):
        category = _LOCOMO_CATEGORIES.get(asked.category, str(asked.category))
        # An unanswerable question's evidence is the turn that it misquotes.
        cited = [] if category == "abstention" else _LOCOMO_TURN.findall(" ".join(asked.evidence))
        ids = dict.fromkeys(f"D{int(session)}:{int(turn)}" for session, turn in cited)
        question = Question(
            id=f"{sample.sample_id}-q{number}",
            question=asked.question,
            answer=None if category == "abstention" else asked.answer,
            category=category,
            evidence=tuple(places[turn] for turn in ids if turn in places),
            asked_at=max((str(session["started_at"]) for session in sessions), default=None),
        )
        questions.append(question)
    return Account(plain_name(sample.sample_id), session_lines(sessions), questions)


def _locomo_turn(turn: _LocomoTurn) -> dict[str, str]:
    text = f"{turn.text} [image: {turn.blip_caption}]" if turn.blip_caption else turn.text
    return {"id": turn.dia_id, "role": "user", "speaker": turn.speaker, "text": text}


class _LongTurn(Record):
    role: str
    content: str
    has_answer: bool = False


class _LongMemEval(Record):
    question_id: Word
    question_type: Word
    question: str
    answer: str
    question_date: str
    haystack_session_ids: list[str]
    haystack_dates: list[str]
    haystack_sessions: list[list[_LongTurn]]


def _long(entry: _LongMemEval) -> Account:
    """Each question has a history of its own. The published ids give the gold away, so all of them are hashed."""
    if not len(entry.haystack_session_ids) == len(entry.haystack_dates) == len(entry.haystack_sessions):
        raise ValueError("the haystack's ids, dates and sessions differ in number")
    sessions, evidence = [], []
    for place, turns in enumerate(entry.haystack_sessions):
        # With its place, since some histories repeat an id.
        session = digest(entry.haystack_session_ids[place], str(place))[:10]
        said = [{"id": f"t{number}", "role": turn.role, "text": turn.content} for number, turn in enumerate(turns, 1)]
        sessions.append({"id": session, "started_at": _moment(entry.haystack_dates[place]), "turns": said})
        evidence += [Evidence(session=session, turn=f"t{n}") for n, turn in enumerate(turns, 1) if turn.has_answer]
    unanswerable = entry.question_id.endswith("_abs")
    question = Question(
        id=entry.question_id,
        question=entry.question,
        answer=None if unanswerable else entry.answer,
        category="abstention" if unanswerable else entry.question_type,
        evidence=() if unanswerable else tuple(evidence),
        asked_at=_moment(entry.question_date),
    )
    return Account(digest(entry.question_id), session_lines(sessions), [question])


def _moment(text: str) -> str:
    """From "4:04 pm on 20 January, 2023" or "2023/05/20 (Sat) 02:21"."""
    moment: datetime = parser.parse(re.sub(r"\(\w+\)", "", text))
    return timestamp(moment)
