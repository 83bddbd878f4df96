"""From the chosen passages of one session to its facts, each attached to its subjects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PureWindowsPath

from brain_pipeline.dream.editor import Fact, Subject
from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.labels import DURABLE
from brain_pipeline.dream.embedded.names import KIN, Name, find_names, find_undertakings
from brain_pipeline.dream.embedded.selection import FOREIGN, Passage
from brain_pipeline.dream.embedded.stance import stance
from brain_pipeline.dream.embedded.themes import SURE, THEMES, theme_scores
from brain_pipeline.dream.embedded.words import listed
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.dates import find_dates
from brain_pipeline.sessions.model import Session
from brain_pipeline.wiki.markup import one_line

# The name of the subject for a user who has no `speaker`.
OWNER = "Me"
# The kind of a subject that is only a word, under which statements that may contradict each other are found.
KEYWORD = "keyword"

# How much the themes of the passages on either side, and of the whole session, count towards a passage's own.
_NEIGHBOURS = 0.25
_SESSION = 0.25
_LIKE_ENOUGH = 0.3
_KIND_OF_SUBJECT = {"product": "concept"}


@dataclass(frozen=True)
class _Reading:
    passage: Passage
    names: list[Name]
    undertakings: list[str]
    theme: str | None
    is_theme_sure: bool


def facts_of(session: Session, passages: Sequence[Passage], embedder: Embedder | None) -> list[Fact]:
    readings = _read(passages, embedder)
    everyone = [name for reading in readings for name in reading.names if name.kind == "person"]
    places = {turn.id: place for place, turn in enumerate(session.turns)}
    return [
        _fact(session, reading, _subjects(session, reading, readings, everyone), places[reading.passage.turn.id])
        for reading in readings
    ]


def project_name(directory: str) -> str:
    # A Windows path takes either kind of slash.
    return PureWindowsPath(directory).name or directory


def _read(passages: Sequence[Passage], embedder: Embedder | None) -> list[_Reading]:
    works = [list(find_undertakings(passage.text)) for passage in passages]
    owned = {work.split()[-1] for found in works for work, is_own in found if is_own}
    return [
        _Reading(
            passage,
            [] if passage.label == FOREIGN else find_names(passage.text, embedder),
            [work for work, _ in found if work.split()[-1] in owned],
            *theme,
        )
        for passage, found, theme in zip(passages, works, _themes(passages), strict=True)
    ]


def _themes(passages: Sequence[Passage]) -> list[tuple[str | None, bool]]:
    """Each passage's likeliest theme, and whether it is sure. The talk around a passage tips a close choice."""
    own = [{} if p.label == FOREIGN else theme_scores(_with_question(p), p.vector) for p in passages]
    overall: Counter[str] = Counter()
    for scores in own:
        overall.update(scores)
    chosen: list[tuple[str | None, bool]] = []
    for at, scores in enumerate(own):
        around = own[max(0, at - 1) : at] + own[at + 1 : at + 2]
        total = {
            theme: scores[theme]
            + _NEIGHBOURS * max((other.get(theme, 0.0) for other in around), default=0.0)
            + _SESSION * (overall[theme] - scores[theme]) / len(own)
            for theme in sorted(scores, key=scores.__getitem__)[-6:]
        }
        best = max(total, key=total.__getitem__, default=None)
        chosen.append((best, best is not None and (scores[best] + total[best]) / 2 >= SURE))
    return chosen


def _with_question(passage: Passage) -> str:
    return f"{passage.answers.text} {passage.text}" if passage.answers else passage.text


def _subjects(session: Session, reading: _Reading, readings: list[_Reading], everyone: list[Name]) -> list[Subject]:
    """The speaker first, then what the passage is about, then its theme."""
    passage = reading.passage
    subjects = [Subject((passage.turn.role == "user" and passage.turn.speaker) or OWNER, "profile")]
    if session.project:
        subjects.append(Subject(project_name(session.project), "project"))
    for name in reading.names:
        if name.kind == "person":
            subjects.append(Subject(_person(name, everyone), "person"))
        elif name.kind != "other" and not (session.project and name.kind == "project"):
            subjects.append(Subject(name.text, _KIND_OF_SUBJECT.get(name.kind, name.kind)))
    if not session.project:
        subjects += [Subject(work, "project") for work in reading.undertakings or _implied_work(reading, readings)]
    if session.source == "document" and session.title:
        subjects.append(Subject(session.title, "concept"))
    if reading.theme and reading.is_theme_sure:
        subjects.append(Subject(THEMES[reading.theme].area, "concept"))
    subjects += [Subject(word, KEYWORD) for word in stance(passage.text, None).keywords]
    return list(dict.fromkeys(subjects))


def _person(name: Name, everyone: list[Name]) -> str:
    """As fully as this session says who it is: "Sam Oyelaran", "Sam (brother)" or "Yasmina aka Mina"."""
    if name.is_nickname:
        earlier = [other for other in everyone[: everyone.index(name)] if not other.is_nickname]
        return f"{earlier[-1].text} aka {name.text}" if earlier else name.text
    if " " in name.text:
        return name.text
    namesakes = [other for other in everyone if other.text.split()[0] == name.text]
    full = {other.text for other in namesakes if " " in other.text}
    if len(full) == 1 and not name.role:
        return full.pop()
    roles = {name.role} if name.role else {other.role for other in namesakes if other.role}
    ties = {tie for role in roles if (tie := _tie(role))}
    return f"{name.text} ({ties.pop()})" if len(ties) == 1 else name.text


def _tie(role: str) -> str | None:
    """Only ties that tell two people apart: a friend may also be a colleague, but a sister is not a cat."""
    return KIN.get(role) or ("pet" if role in listed("pets") else "work" if role in listed("colleagues") else None)


def _implied_work(reading: _Reading, readings: list[_Reading]) -> list[str]:
    """The piece of work that the passages close by are about, if this one is like them."""
    at = next(at for at, other in enumerate(readings) if other is reading)
    vector = reading.passage.vector
    for other in [*reversed(readings[max(0, at - 4) : at]), *readings[at + 1 : at + 5]]:
        works = [name.text for name in other.names if name.kind == "project"] or other.undertakings
        if not works or other.passage.turn.speaker != reading.passage.turn.speaker:
            continue
        if vector is not None and other.passage.vector is not None and vector @ other.passage.vector >= _LIKE_ENOUGH:
            return works[:1]
    return []


def _fact(session: Session, reading: _Reading, subjects: list[Subject], place: int) -> Fact:
    passage, turn = reading.passage, reading.passage.turn
    said_at = session.said_at(turn)
    day = date.fromisoformat(said_at[:10]) if said_at else None
    text, happened_on = _dated(passage.text, day)
    details: dict[str, object] = {
        "label": passage.label,
        "theme": reading.theme if reading.is_theme_sure else None,
        "worth": round(passage.worth, 2),
        "order": f"{said_at or ''} {session.id} {place:06} {passage.start:08}",
        "standing": turn.role == "user" and says_who(passage.text),
    }
    if session.project:
        details["directory"] = session.project
    if session.source == "remember":
        details["remembered"] = True
    if question := passage.answers:
        text = f"Asked “{one_line(question.text)}”: {text}"
        asked_at = session.said_at(question.turn)
        details["asked"] = [question.turn.id, asked_at, question.turn.role, question.text]
    return Fact(
        session=session.id,
        turn=turn.id,
        role=turn.role,
        speaker=turn.speaker,
        said_on=day and day.isoformat(),
        quote=turn.text[passage.start : passage.end],
        text=text,
        topic=DURABLE.get(passage.label, "other-languages"),
        subjects=tuple(subjects),
        happened_on=happened_on,
        details=details,
    )


def _dated(text: str, day: date | None) -> tuple[str, str | None]:
    """The text with what each "last Friday" meant in brackets after it, and the first date that it names."""
    found = find_dates(text, day)
    for when in reversed(found):
        if when.relative:
            text = f"{text[: when.end]} [{when.label}]{text[when.end :]}"
    return text, found[0].value if found else None
