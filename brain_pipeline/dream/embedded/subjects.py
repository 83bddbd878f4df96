"""What each episode of a session is about: the people, organisations and pieces of work, and the area of life."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PureWindowsPath

from brain_pipeline.dream.editor import Subject
from brain_pipeline.dream.embedded.episode import Episode
from brain_pipeline.dream.embedded.names import (
    KIN,
    UNSURE,
    Name,
    find_foreign_names,
    find_names,
    find_undertakings,
    with_relatives,
)
from brain_pipeline.dream.embedded.selection import FOREIGN
from brain_pipeline.dream.embedded.themes import LEARNINGS, Choice, choices, likely_themes
from brain_pipeline.dream.embedded.words import listed
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.model import Session

# The name of the subject for a user who has no `speaker`.
OWNER = "Me"
# Stands in a subject between a name and another name for the same.
AKA = " aka "

_NEARBY = 4
_SAME_MATTER = 0.6
# In a claim of more characters than this, what is first named past this share of it is an aside.
_SHORT, _LATE = 100, 0.55


@dataclass(frozen=True)
class Reading:
    episode: Episode
    names: list[Name]
    undertakings: list[str]
    themes: dict[str, float]

    @cached_property
    def choice(self) -> Choice | None:
        """As far as this session shows."""
        return next(iter(choices(self.themes)), None)

    @property
    def theme(self) -> str | None:
        return self.choice.theme if self.choice else None

    @property
    def is_lesson(self) -> bool:
        return self.episode.core.label == "learning" and not self.episode.lead.unit.turn.speaker

    @property
    def area(self) -> str | None:
        if self.is_lesson and not (self.choice and self.choice.is_sure):
            return LEARNINGS
        return self.choice.area if self.choice else None

    @property
    def asides(self) -> list[str]:
        """What it names only in passing: towards its end, after its first turn or after another person."""
        text, people = self.episode.text, [name.text for name in self.names if name.kind == "person"]
        is_long = len(text) > _SHORT and self.episode.core.label != "relation"
        end = min(_LATE * len(text) if is_long else len(text), len(self.episode.opening))
        late = (name.text for name in self.names if text.find(name.text) > end)
        # A part that was split off an episode has the whole one's people.
        absent = (name.text for name in self.names if name.kind in ("person", UNSURE) and name.text not in text)
        return list(dict.fromkeys([*people[1:], *late, *absent]))


def subjects_of(
    session: Session, episodes: Sequence[Episode], embedder: Embedder | None
) -> Iterator[tuple[Reading, list[Subject]]]:
    readings = _read(episodes, embedder)
    everyone = list(dict.fromkeys(name for reading in readings for name in reading.names if name.kind == "person"))
    works = _works_by_theme(readings)
    for at, reading in enumerate(readings):
        nearby = [*reversed(readings[max(0, at - _NEARBY) : at]), *readings[at + 1 : at + 1 + _NEARBY]]
        kin = [other for other in nearby if _goes_on(reading.episode, other.episode)]
        yield reading, list(_subjects(session, reading, kin, everyone, works))


def project_name(directory: str) -> str:
    # A Windows path takes either kind of slash.
    return PureWindowsPath(directory).name or directory


def _read(episodes: Sequence[Episode], embedder: Embedder | None) -> list[Reading]:
    texts = ["" if episode.lead.label == FOREIGN else episode.opening for episode in episodes]
    works = [
        list(find_undertakings(text)) or [work for each in _asked_about(episode) for work in find_undertakings(each)]
        for episode, text in zip(episodes, texts, strict=True)
    ]
    owned = {work.split()[-1] for found in works for work, is_own in found if is_own}
    return [
        Reading(
            episode,
            _names(episode, embedder) if text else find_foreign_names(episode.text),
            [work for work, _ in found if text and (" " in work or work in owned)],
            likely_themes(episode.themes) if text else {},
        )
        for episode, text, found in zip(episodes, texts, works, strict=True)
    ]


def _asked_about(episode: Episode) -> list[str]:
    """A request to an assistant names the work that the statements beside it are about."""
    return [] if episode.lead.unit.turn.speaker else episode.context[:_NEARBY]


def _names(episode: Episode, embedder: Embedder | None) -> list[Name]:
    lead, text = episode.lead, episode.text
    names = find_names(text, embedder)
    # Two speakers' "Dad" is two people.
    names = names if lead.unit.turn.speaker else with_relatives(text, names)
    return [lead.about, *names] if lead.about and lead.about.kind else names


def _subjects(
    session: Session, reading: Reading, kin: list[Reading], everyone: list[Name], works: dict[str | None, list[str]]
) -> Iterator[Subject]:
    """The speaker first, then what the episode is about, then its area. `kin` are those near it on the same matter."""
    turn = reading.episode.lead.unit.turn
    yield Subject((turn.role == "user" and turn.speaker) or OWNER, "profile")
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
        owner = f"{turn.speaker}: " if turn.speaker else ""
        for work in reading.undertakings or _implied(reading, kin, "project") or works.get(reading.theme, []):
            yield Subject(owner + work if work.islower() else work, "project")
        yield from (Subject(name, "organisation") for name in _implied(reading, kin, "organisation"))
        # "I'm planning a festival. We're calling it Tidelines."
        if len(christened := [name.text for name in reading.names if name.is_christened]) == 1:
            yield from (Subject(f"{christened[0]}{AKA}{owner}{work}", "project") for work in reading.undertakings[:1])
    if session.source == "document" and session.title:
        yield Subject(session.title, "concept")
    if reading.area:
        yield Subject(reading.area, "concept")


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


def _goes_on(episode: Episode, other: Episode) -> bool:
    """Whether it is on the other's matter, and not plainly about its speaker."""
    lead, theirs = episode.lead, other.lead
    is_linked = lead.stretch is theirs.stretch and lead.links[theirs.at] >= _SAME_MATTER
    return is_linked and lead.unit.voice == theirs.unit.voice and not lead.text.startswith(("I ", "I'", "I’", "My "))


def _implied(reading: Reading, kin: list[Reading], kind: str) -> list[str]:
    """The one subject of a kind that is named on the same matter, for an episode that names none."""
    named = {name.text for other in kin for name in other.names if name.kind == kind}
    return list(named) if len(named) == 1 and all(name.kind != kind for name in reading.names) else []


def _works_by_theme(readings: list[Reading]) -> dict[str | None, list[str]]:
    """Where a talk with an assistant names just one piece of work on a theme, all on that theme is about it."""
    named: dict[str | None, list[str]] = {}
    for reading in readings:
        if reading.theme and reading.undertakings and not reading.episode.lead.unit.turn.speaker:
            named.setdefault(reading.theme, []).extend(reading.undertakings)
    return {
        theme: works[:1]
        for theme, works in named.items()
        if len(works) > 1 and len({work.split()[-1] for work in works}) == 1
    }
