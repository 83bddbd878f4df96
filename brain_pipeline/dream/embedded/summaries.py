"""What a session was about and how it ended, in its own words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import cast

from brain_pipeline.dream.editor import Fact, Summary
from brain_pipeline.dream.embedded.clauses import without_attachments
from brain_pipeline.dream.embedded.keywords import KEYWORD
from brain_pipeline.dream.embedded.subjects import AKA
from brain_pipeline.dream.embedded.themes import AREAS
from brain_pipeline.dream.embedded.words import is_foreign, shortened, specifics
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.sentences import sentences
from brain_pipeline.wiki.markup import one_line

_QUOTE_CHARACTERS = 200
_TITLE_CHARACTERS = 70
_READ_CHARACTERS = 2000
_POINTS = 3


def summarise(session: Session, facts: Sequence[Fact]) -> Summary:
    spoken = [turn for turn in session.turns if turn.role in ("user", "assistant")]
    between_people = len({turn.speaker for turn in spoken if turn.role == "user"}) > 1
    opening = None if between_people and facts else _first_telling([turn for turn in spoken if turn.role == "user"])
    ending = _first_telling(spoken[:0:-1])
    quoted = [said[1] for said in (opening, ending) if said]
    fresh = [
        fact
        for fact in facts
        if "follows" not in fact.details and not any(one_line(fact.quote)[:40] in text for text in quoted)
    ]
    weightiest = sorted(fresh, key=lambda fact: (not fact.happened_on, -min(len(specifics(fact.text)), 6)))[:_POINTS]
    parts = [f"It began with {_quoted(*opening)}"] if opening else []
    for who, said in groupby((fact for fact in fresh if fact in weightiest), key=_who):
        parts.append(f"{who} said: {' '.join(_in_marks(fact.text) for fact in said)}")
    if ending and ending != opening:
        parts.append(f"It ended with {_quoted(*ending)}")
    title = session.title or _title(facts) or (opening[1] if opening else session.id)
    return Summary(session.id, shortened(one_line(title), _TITLE_CHARACTERS), " ".join(parts) or "Nothing was said.")


def _who(fact: Fact) -> str:
    return fact.speaker or ("The assistant" if fact.role == "assistant" else "The user")


def _title(facts: Sequence[Fact]) -> str:
    counts = Counter(name for fact in facts if "follows" not in fact.details for name in _about(fact))
    title = "; ".join(name for name, _ in counts.most_common(3))
    return title[:1].upper() + title[1:] if len(facts) > 1 else ""


def _about(fact: Fact) -> Iterator[str]:
    """Its subjects, with its theme in place of its area, which would be the same for most of a person's sessions."""
    themes = cast(dict[str, float], fact.details.get("themes", {}))
    for subject in fact.subjects:
        if subject.name in AREAS:
            yield max(themes, key=themes.__getitem__, default=subject.name)
        elif subject.kind not in ("profile", KEYWORD):
            yield subject.name.partition(" (")[0].partition(AKA)[0]


def _first_telling(turns: Sequence[Turn]) -> tuple[Turn, str] | None:
    """The first sentence that says what it is about, and failing that the first of all."""
    fallback = None
    for turn in turns:
        for sentence in sentences(without_attachments(turn.text[:_READ_CHARACTERS]), code=False):
            if len(specifics(sentence)) >= 3 or is_foreign(sentence):
                return turn, one_line(sentence)
            fallback = fallback or (turn, one_line(sentence))
    return fallback


def _quoted(turn: Turn, text: str) -> str:
    who = "the assistant" if turn.role == "assistant" else turn.speaker or "the user"
    return f"{who}: {_in_marks(text)}"


def _in_marks(text: str) -> str:
    return f"“{shortened(text, _QUOTE_CHARACTERS)}”"
