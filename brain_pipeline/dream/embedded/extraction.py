"""From the episodes of one session to its facts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from brain_pipeline.dream.editor import Fact, Subject
from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.context import points_away
from brain_pipeline.dream.embedded.episode import Episode
from brain_pipeline.dream.embedded.keywords import KEYWORD, keywords, packed
from brain_pipeline.dream.embedded.reader import KINDS
from brain_pipeline.dream.embedded.reference import is_own
from brain_pipeline.dream.embedded.selection import Passage
from brain_pipeline.dream.embedded.subjects import Reading, subjects_of
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.dates import find_dates
from brain_pipeline.sessions.model import Session
from brain_pipeline.wiki.markup import one_line

_SELF_DESCRIPTION = re.compile(
    r"I(?:['’]m| am) (?:an?|\w+ing (?:as|at|for))\b|I(?:['’]ve| have) (?:always been|been an?) |I (?:work|teach)\b"
)
_LONGEST_DESCRIPTION = 30


def facts_of(session: Session, episodes: Sequence[Episode], embedder: Embedder | None) -> Iterator[Fact]:
    places = {turn.id: place for place, turn in enumerate(session.turns)}

    def order(passage: Passage) -> str:
        turn = passage.unit.turn
        return f"{session.said_at(turn) or ''} {session.id} {places[turn.id]:06} {passage.unit.span[0]:08}"

    firm = subjects_of(session, [each for each in episodes if not each.is_tentative], embedder)
    read = [(part, about) for whole, about in firm for part in _parts(whole)]
    read += [(Reading(each, [], [], {}), []) for each in episodes if each.is_tentative]
    for reading, about in read:
        lead, core = reading.episode.lead, reading.episode.core
        words = keywords(reading.episode)
        subjects = tuple(dict.fromkeys([*about, *(Subject(word, KEYWORD) for word in words)]))
        details = {
            "label": core.label,
            "themes": reading.themes,
            "lesson": reading.is_lesson,
            "worth": reading.episode.is_tentative and round(core.worth, 2),
            "asides": reading.asides,
            "standing": _is_standing(reading),
            "directory": session.project,
            "remembered": session.source == "remember",
        }
        for before, passage in pairwise([lead, *reading.episode.passages]):
            has_gap = not _is_next(before, passage)
            own = {"order": order(passage), "follows": passage is not lead and order(lead), "after_gap": has_gap}
            if passage is lead and core.vector is not None and words:
                own["vector"] = packed(core.vector)
            topic = KINDS.get(core.label, "other-languages")
            fact = _fact(session, passage, topic, subjects, {k: v for k, v in (details | own).items() if v})
            yield replace(fact, is_tentative=True) if reading.episode.is_tentative else fact


def _parts(reading: Reading) -> list[Reading]:
    """What is added later on a named piece of work gets claims of its own on that page, so that each can change."""
    lead, *rest = reading.episode.passages
    opening = reading.episode.opening
    named = {name.kind for name in reading.names if name.text in opening and " " in name.text}
    if lead.unit.turn.speaker or "person" in named or not (reading.undertakings or named - {"place"}):
        return [reading]
    parts = [[lead]]
    for passage in rest:
        said = passage.answers.unit.text if passage.answers else passage.text
        if not _is_next(parts[-1][-1], passage) and (passage.answers or is_own(said)) and not points_away(said):
            parts.append([])
        parts[-1].append(passage)
    return [replace(reading, episode=Episode(part)) for part in parts]


def _is_next(before: Passage, passage: Passage) -> bool:
    return before.unit.place == passage.unit.place and 0 <= passage.unit.sentence - before.unit.sentence <= 1


def _is_standing(reading: Reading) -> bool:
    """Whether it says who the speaker is."""
    core = reading.episode.core
    is_brief = len(reading.episode.text.split()) <= _LONGEST_DESCRIPTION and not reading.undertakings
    describes = core.label == "identity" and is_brief and bool(_SELF_DESCRIPTION.match(core.text))
    return core.unit.turn.role == "user" and (describes or says_who(core.text))


def _fact(
    session: Session, passage: Passage, topic: str, subjects: tuple[Subject, ...], details: dict[str, object]
) -> Fact:
    turn = passage.unit.turn
    said_on = (session.said_at(turn) or "")[:10] or None
    text, happened_on = _dated(passage.text, date.fromisoformat(said_on) if said_on else None)
    if passage.about:
        text = f"About {passage.about.text}: {text}"
    if passage.answers:
        question = passage.answers.unit
        text = f"Asked “{one_line(question.text)}”: {text}"
        details["asked"] = [question.turn.id, session.said_at(question.turn), question.turn.role, question.text]
    return Fact(
        session=session.id,
        turn=turn.id,
        role=turn.role,
        speaker=turn.speaker,
        said_on=said_on,
        quote=passage.unit.text,
        text=text,
        topic=topic,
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
