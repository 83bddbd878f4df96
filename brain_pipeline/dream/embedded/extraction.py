"""From the episodes of one session to its facts, each attached to its subjects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import PureWindowsPath

from brain_pipeline.dream.editor import Fact, Subject
from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.changes import keywords
from brain_pipeline.dream.embedded.clauses import is_question
from brain_pipeline.dream.embedded.comparison import Side, packed
from brain_pipeline.dream.embedded.episode import Episode
from brain_pipeline.dream.embedded.labels import DURABLE, is_lesson
from brain_pipeline.dream.embedded.names import (
    KIN,
    UNSURE,
    Name,
    find_foreign_names,
    find_names,
    find_undertakings,
    with_relatives,
)
from brain_pipeline.dream.embedded.reference import dangles
from brain_pipeline.dream.embedded.selection import FOREIGN, Passage
from brain_pipeline.dream.embedded.themes import (
    LEARNINGS,
    PERSONAL,
    SOFTWARE,
    Choice,
    area_shares,
    choose_themes,
    theme_words,
)
from brain_pipeline.dream.embedded.words import listed
from brain_pipeline.models.embeddings import Embedder, Vectors
from brain_pipeline.sessions.dates import find_dates
from brain_pipeline.sessions.model import Session
from brain_pipeline.wiki.markup import one_line

# The name of the subject for a user who has no `speaker`.
OWNER = "Me"
# The kind of a subject that is only a word, under which statements that may contradict each other are found.
KEYWORD = "keyword"

# Stands in a subject between a name and another name for the same.
AKA = " aka "

_LIKE_ENOUGH = 0.3
_NEARBY = 4
_SELF_DESCRIPTION = re.compile(
    r"I(?:['’]m| am) (?:an?|\w+ing (?:as|at|for))\b"
    r"|I(?:['’]ve| have) (?:always been|been an?) "
    r"|I (?:also |usually )?(?:play|work|teach|volunteer|run|own|keep|collect|coach|mentor|study|have \w+ \w+s)\b"
)
_CONTEXT = 0.3
_LEAN = 0.3
_LEAN_CHARACTERS = 500
_CODE_LEAN = 0.12
_CERTAIN = 0.7


@dataclass(frozen=True)
class _Reading:
    episode: Episode
    names: list[Name]
    undertakings: list[str]
    choice: Choice

    @property
    def is_adrift(self) -> bool:
        """An answer to an assistant, or what "we" did, goes on with the talk though it may share no word with it."""
        lead = self.episode.lead
        is_own = lead.text.startswith(("I ", "I'", "I’", "My ")) and " their " not in self.episode.text.lower()
        return not lead.turn.speaker and not is_own

    @property
    def area(self) -> str | None:
        lead, area = self.episode.lead, self.choice.area
        if (
            lead.label == "learning"
            and not lead.turn.speaker
            and area != SOFTWARE
            and (not area or is_lesson(lead.text))
        ):
            return LEARNINGS
        # Who someone is belongs with the people, whatever their line of work.
        is_introduction = lead.label == "relation" and any(name.kind == "person" and name.role for name in self.names)
        return None if is_introduction and area not in PERSONAL else area


def facts_of(session: Session, episodes: Sequence[Episode], embedder: Embedder | None) -> Iterator[Fact]:
    readings = _read(session, episodes, embedder)
    everyone = list(dict.fromkeys(name for reading in readings for name in reading.names if name.kind == "person"))
    works = _works_by_area(readings)
    places = {turn.id: place for place, turn in enumerate(session.turns)}

    def order(passage: Passage) -> str:
        return f"{session.said_at(passage.turn) or ''} {session.id} {places[passage.turn.id]:06} {passage.start:08}"

    for at, reading in enumerate(readings):
        lead = reading.episode.lead
        nearby = [*reversed(readings[max(0, at - _NEARBY) : at]), *readings[at + 1 : at + 1 + _NEARBY]]
        subjects = tuple(dict.fromkeys(_subjects(session, reading, nearby, everyone, works)))
        details = {
            "label": lead.label,
            "area": reading.area,
            "theme": reading.choice.theme if reading.area == reading.choice.area else None,
            "standing": lead.turn.role == "user" and (says_who(lead.text) or _describes_self(reading)),
            "directory": session.project,
            "remembered": session.source == "remember",
        }
        for before, passage in pairwise([lead, *reading.episode.passages]):
            has_gap = before.turn is not passage.turn or not 0 <= passage.sentence - before.sentence <= 1
            own = {"order": order(passage), "follows": passage is not lead and order(lead), "after_gap": has_gap}
            if passage is lead and lead.vector is not None and subjects[-1].kind == KEYWORD:
                own["vector"] = packed(lead.vector)
            yield _fact(session, passage, lead, subjects, {k: v for k, v in (details | own).items() if v})


def project_name(directory: str) -> str:
    # A Windows path takes either kind of slash.
    return PureWindowsPath(directory).name or directory


def _describes_self(reading: _Reading) -> bool:
    """To a friend, "I play the clarinet" says who one is. To an assistant it is mostly the setting of a task."""
    lead = reading.episode.lead
    is_plain = (
        len(reading.episode.text.split()) <= 30
        and bool(_SELF_DESCRIPTION.match(lead.text))
        and not dangles(lead.text)
        and not reading.undertakings
    )
    return lead.label == "identity" and lead.worth >= _CERTAIN and is_plain and bool(lead.turn.speaker)


def _read(session: Session, episodes: Sequence[Episode], embedder: Embedder | None) -> list[_Reading]:
    texts = ["" if episode.lead.label == FOREIGN else _opening(episode) for episode in episodes]
    works = [list(find_undertakings(text)) for text in texts]
    owned = {work.split()[-1] for found in works for work, is_own in found if is_own}
    themes = choose_themes([_thematic(episode) for episode in episodes], _lean(session), _CONTEXT)
    return [
        _Reading(
            episode,
            _names(episode.lead, text, embedder) if text else find_foreign_names(episode.text),
            [work for work, _ in found if work.split()[-1] in owned],
            theme,
        )
        for episode, text, found, theme in zip(episodes, texts, works, themes, strict=True)
    ]


def _names(lead: Passage, text: str, embedder: Embedder | None) -> list[Name]:
    names = find_names(text, embedder)
    # Two speakers' "Dad" is two people.
    names = names if lead.turn.speaker else with_relatives(text, names)
    return [lead.about, *names] if lead.about and lead.about.kind else names


def _opening(episode: Episode) -> str:
    """What an episode is about is named in the turn that begins it, or in the next thing said."""
    passages = enumerate(episode.passages)
    return " ".join(passage.text for at, passage in passages if at < 2 or passage.turn is episode.lead.turn)


def _thematic(episode: Episode) -> tuple[str, Vectors | None]:
    """What to find an episode's theme from: its lead where that names one, since a story may drift."""
    lead = episode.lead
    if lead.label == FOREIGN:
        return "", None
    opening = f"{lead.answers.text} {lead.text}" if lead.answers else lead.text
    if theme_words(opening):
        return opening, Episode([lead, *episode.passages[:2]]).vector
    return f"{opening} {episode.text}", episode.vector


def _lean(session: Session) -> dict[str, float]:
    """A talk with an assistant mostly keeps to one area, which its requests show as well as its statements do."""
    if not any(turn.role == "assistant" for turn in session.turns):
        return {}
    said = [turn.text for turn in session.turns if turn.role == "user"]
    lean = {area: _LEAN * share for area, share in area_shares(text[:_LEAN_CHARACTERS] for text in said).items()}
    return lean | {SOFTWARE: lean.get(SOFTWARE, 0.0) + _CODE_LEAN * any("```" in text for text in said)}


def _subjects(
    session: Session,
    reading: _Reading,
    nearby: list[_Reading],
    everyone: list[Name],
    works: dict[str | None, list[str]],
) -> Iterator[Subject]:
    """The speaker first, then what the episode is about, then its area."""
    lead = reading.episode.lead
    yield Subject((lead.turn.role == "user" and lead.turn.speaker) or OWNER, "profile")
    if session.project:
        yield Subject(project_name(session.project), "project")
    first_names = {name.text.split()[0] for name in everyone}
    for name in reading.names:
        if name.kind == "person" or (name.kind == UNSURE and name.text in first_names):
            yield Subject(_person(name, everyone), "person")
        elif not (session.project and name.kind == "project"):
            yield Subject(name.text, "concept" if name.kind == "product" else name.kind)
    if not session.project:
        # Two people's stores are two subjects.
        owner = f"{lead.turn.speaker}: " if lead.turn.speaker else ""
        for work in reading.undertakings or _implied_work(reading, nearby) or works.get(reading.area, []):
            yield Subject(owner + work if work.islower() else work, "project")
        yield from _implied_organisation(reading, nearby)
        # "I'm planning a festival. We're calling it Tidelines."
        if len(christened := [name.text for name in reading.names if name.is_christened]) == 1:
            yield from (Subject(f"{christened[0]}{AKA}{owner}{work}", "project") for work in reading.undertakings[:1])
    if session.source == "document" and session.title:
        yield Subject(session.title, "concept")
    if reading.area:
        yield Subject(reading.area, "concept")
    said_on, question = (session.said_at(lead.turn) or "")[:10] or None, lead.answers.text if lead.answers else None
    yield from (Subject(word, KEYWORD) for word in keywords(Side(lead.text, said_on, lead.vector, question)))


def _person(name: Name, everyone: list[Name]) -> str:
    """As fully as this session says who it is: "Sam Oyelaran", "Sam (brother)" or "Yasmina aka Mina"."""
    if name.is_nickname:
        earlier = [other for other in everyone[: everyone.index(name)] if not other.is_nickname]
        return f"{earlier[-1].text}{AKA}{name.text}" if earlier else name.text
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


def _implied_work(reading: _Reading, nearby: list[_Reading]) -> list[str]:
    """The piece of work that an episode close by names, if this one is like it."""
    vector = reading.episode.vector
    for other in nearby:
        works = [name.text for name in other.names if name.kind == "project"] or other.undertakings
        theirs = other.episode.vector
        is_like = vector is not None and theirs is not None and vector @ theirs >= _LIKE_ENOUGH
        if (
            works
            and (is_like or reading.is_adrift)
            and other.episode.lead.turn.speaker == reading.episode.lead.turn.speaker
        ):
            return works[:1]
    return []


def _works_by_area(readings: list[_Reading]) -> dict[str | None, list[str]]:
    """Where a talk with an assistant names just one piece of work in an area, all it says there is about that."""
    named: dict[str | None, list[str]] = {}
    for reading in readings:
        if reading.area and reading.undertakings and not reading.episode.lead.turn.speaker:
            named.setdefault(reading.area, []).extend(reading.undertakings)
    return {
        area: works[:1]
        for area, works in named.items()
        if len(works) > 1 and len({work.split()[-1] for work in works}) == 1
    }


def _implied_organisation(reading: _Reading, nearby: list[_Reading]) -> list[Subject]:
    """The one organisation named close by, for "Emi runs their fieldwork" or what has no subject of its own."""
    named = {name.text for other in nearby for name in other.names if name.kind == "organisation"}
    is_theirs = " their " in reading.episode.text.lower() or (reading.is_adrift and not reading.choice.theme)
    is_named = any(name.kind == "organisation" for name in reading.names)
    return [Subject(named.pop(), "organisation")] if is_theirs and not is_named and len(named) == 1 else []


def _fact(
    session: Session, passage: Passage, lead: Passage, subjects: tuple[Subject, ...], details: dict[str, object]
) -> Fact:
    turn = passage.turn
    said_on = (session.said_at(turn) or "")[:10] or None
    text, happened_on = _dated(passage.text, date.fromisoformat(said_on) if said_on else None)
    if passage.about:
        text = f"About {passage.about.text}: {text}"
    if question := passage.answers:
        text = f"{'Asked' if is_question(question.text) else 'Told'} “{one_line(question.text)}”: {text}"
        details["asked"] = [question.turn.id, session.said_at(question.turn), question.turn.role, question.text]
    return Fact(
        session=session.id,
        turn=turn.id,
        role=turn.role,
        speaker=turn.speaker,
        said_on=said_on,
        quote=turn.text[passage.start : passage.end],
        text=text,
        topic=DURABLE.get(lead.label, "other-languages"),
        subjects=subjects,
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
