"""Summaries and facts, from one cached call that several small sessions may share."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel, Field

from brain_pipeline.dream.editor import Fact, Subject, Summary
from brain_pipeline.dream.model.windows import Window, windows
from brain_pipeline.models.language import Model, packed
from brain_pipeline.models.quotes import find_quote
from brain_pipeline.models.request import ModelError, Request, load_prompt
from brain_pipeline.sessions.dates import find_dates
from brain_pipeline.sessions.evidence import Evidence
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.uri import turn_uri
from brain_pipeline.validators.agreement import disagreement
from brain_pipeline.validators.grounds import Cited, Grounds
from brain_pipeline.wiki.frontmatter import FOLDERS
from brain_pipeline.wiki.markup import one_line

PROMPT = "prompts/read.v1.md"
_TOPICS = ("profile", "preferences", "people", "work", "plans", "events", "decisions", "learnings")
_LONGEST_SUMMARY = 1200
_HARMLESS = "# Session 1: undated\n1 user: I like tea."


class NotedFact(BaseModel):
    turn: int
    quote: str
    text: str
    topic: str
    subjects: list[str]


class SessionNotes(BaseModel):
    session: int
    title: str
    summary: str
    facts: list[NotedFact]


class Notes(BaseModel):
    sessions: list[SessionNotes] = Field(min_length=1)


class UnreadError(ModelError):
    """A session on which the model fails even when it is sent alone."""

    def __init__(self, error: ModelError, session: str) -> None:
        super().__init__(error.model, error.fault, f"{error.detail}; session {session} is still pending")
        self.session = session


class Reader:
    def __init__(self, model: Model, standing: str) -> None:
        self._model = model
        self._standing = standing
        self._head = load_prompt("dream.model", PROMPT)

    def windows(self, session: Session) -> list[Window]:
        return windows(session, self._model.room)

    def unread(self, sessions: Sequence[Session]) -> list[list[Window]]:
        """What has not been paid for yet, a list per call."""
        missing = (part for session in sessions for window in self.windows(session) for part in self._parts(window))
        unread = (window for window in missing if self._kept(window) is None)
        # Notes may be longer than their session, and must fit in the reply with room to spare.
        return packed(unread, lambda window: max(window.tokens, window.notes_tokens * 3 // 2), self._model.room)

    def request(self, group: Sequence[Window]) -> Request[Notes]:
        sessions = (f"# Session {number}: {window.text}" for number, window in enumerate(group, 1))
        return Request("read", self._head, ("\n\n".join(filter(None, [self._standing, *sessions])),), Notes)

    def read(self, sessions: Sequence[Session]) -> None:
        self._model.each(self._read, self.unread(sessions))

    def summary(self, session: Session) -> Summary:
        notes = [notes for _, notes in self._notes(session)]
        title = one_line(notes[0].title)[:120] if notes else ""
        # How a long session began and how it ended.
        text = one_line(" ".join(each.summary for each in [*notes[:1], *notes[1:][-2:]]))
        return Summary(session.id, title or session.title or session.id, text[:_LONGEST_SUMMARY])

    def facts(self, session: Session) -> tuple[list[Fact], list[str]]:
        """The facts, and the quotes that are nowhere in the session."""
        facts, unfound = {}, []
        for window, notes in self._notes(session):
            for noted in notes.facts:
                if found := _find(noted, window):
                    fact = _fact(noted, session, *found)
                    facts[fact.id] = fact
                else:
                    unfound.append(noted.quote)
        return list(facts.values()), unfound

    def _key(self, window: Window) -> tuple[str, ...]:
        return self._model.name("read"), self._head, self._standing, window.text

    def _kept(self, window: Window) -> str | None:
        return self._model.cache.get(*self._key(window))

    def _parts(self, window: Window) -> list[Window]:
        """The window itself, unless it has had to be read in halves."""
        if self._model.cache.get(*self._key(window), "halved") is None:
            return [window]
        return [part for half in window.halves() for part in self._parts(half)]

    def _notes(self, session: Session) -> list[tuple[Window, SessionNotes]]:
        parts = [part for window in self.windows(session) for part in self._parts(window)]
        return [(part, SessionNotes.model_validate_json(self._kept(part) or "")) for part in parts]

    def _read(self, group: Sequence[Window]) -> None:
        try:
            reply = self._model.ask(self.request(group))
        except ModelError as error:
            if not error.smaller_may_work:
                raise
            self._read_in_halves(group, error)
            return
        by_number = {notes.session: notes for notes in reply.sessions} if len(group) > 1 else {1: _joined(reply)}
        for number, window in enumerate(group, 1):
            if number in by_number:
                self._model.cache.put(by_number[number].model_dump_json(), *self._key(window))
        for number, window in enumerate(group, 1):
            if number not in by_number:
                self._read([window])

    def _read_in_halves(self, group: Sequence[Window], error: ModelError) -> None:
        if len(group) > 1:
            halves = [group[: len(group) // 2], group[len(group) // 2 :]]
        elif error.fault in ("truncated", "bad_request") and len(group[0].lines) > 1:
            if error.fault == "bad_request":
                self._model.blame_input(error, Request("read", self._head, (_HARMLESS,), Notes))
            self._model.cache.put("true", *self._key(group[0]), "halved")
            halves = [[half] for half in group[0].halves()]
        else:
            raise UnreadError(error, group[0].session.id) from error
        for half in halves:
            self._read(half)


def _joined(reply: Notes) -> SessionNotes:
    """Given one session, whatever the reply holds is about it."""
    return reply.sessions[0].model_copy(update={"facts": [fact for each in reply.sessions for fact in each.facts]})


def _find(noted: NotedFact, window: Window) -> tuple[Turn, str] | None:
    """The turn that holds the quote: the one named, else a person's, else the nearest."""
    numbered = sorted(
        enumerate(window.lines, 1),
        key=lambda each: (each[0] != noted.turn, each[1].turn.role != "user", abs(each[0] - noted.turn)),
    )
    return next(
        ((line.turn, quote) for _, line in numbered if (quote := find_quote(noted.quote, line.turn.text))), None
    )


def _fact(noted: NotedFact, session: Session, turn: Turn, quote: str) -> Fact:
    said_on = (session.said_at(turn) or "")[:10] or None
    evidence = Evidence(
        turn_uri(session.id, turn.id), session.id, turn.id, said_on, turn.role, turn.speaker, turn.text, False
    )
    text = one_line(noted.text)
    # `notes/` does not pass through the gate, so a wording that departs from the turn gives way to the quote.
    if not text or disagreement(text, Grounds([Cited(evidence, quote, lambda _: session)])):
        text = one_line(quote)
    dates = find_dates(quote, date.fromisoformat(said_on) if said_on else None)
    return Fact(
        session=session.id,
        turn=turn.id,
        role=turn.role,
        speaker=turn.speaker,
        said_on=said_on,
        quote=quote,
        text=text,
        topic=noted.topic.lower() if noted.topic.lower() in _TOPICS else "other",
        subjects=tuple(dict.fromkeys(_subject(name) for name in noted.subjects[:5] if name.strip())),
        happened_on=dates[0].value if dates else None,
        details={"said_at": session.said_at(turn), "project": session.project},
    )


def _subject(written: str) -> Subject:
    kind, _, name = (one_line(part) for part in written.partition(":"))
    return Subject(name or kind, kind.lower()) if kind.lower() in FOLDERS else Subject(one_line(written), "concept")
