"""What Dream asks of an editor, and what an editor hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from brain_pipeline.files import digest
from brain_pipeline.sessions.model import Role, Session
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.frontmatter import FOLDERS


@dataclass(frozen=True, slots=True)
class Summary:
    session: str
    title: str
    # What the session was about and how it ended, in a few sentences.
    text: str


@dataclass(frozen=True, slots=True)
class Subject:
    """Someone or something that a fact is about, as one session names it."""

    name: str
    # profile, preferences, person, organisation, place, project, concept or learning. An editor may add kinds that
    # get no page, under which it finds facts again.
    kind: str


@dataclass(frozen=True, slots=True)
class Fact:
    session: str
    turn: str
    role: Role
    speaker: str | None
    # The day it was said, as YYYY-MM-DD.
    said_on: str | None
    # Words found in the turn.
    quote: str
    # The statement as a reader should meet it: plain text, understandable alone.
    text: str
    # The folder of `notes/` that it goes in, such as "preferences" or "plans".
    topic: str
    subjects: tuple[Subject, ...] = ()
    # When it happened, as precise as the wording was: YYYY, YYYY-MM or YYYY-MM-DD.
    happened_on: str | None = None
    # The editor's own findings, as JSON values, kept for its `update`.
    details: dict[str, object] = field(default_factory=dict)
    # It is too slight or unclear to be shown anywhere, unless its editor finds that it changes a claim.
    is_tentative: bool = False

    @property
    def id(self) -> str:
        return digest(self.session, self.turn, self.quote, self.text)

    @property
    def about(self) -> list[str]:
        """The names of its subjects, but for those that an editor only looks facts up by."""
        return [subject.name for subject in self.subjects if subject.kind in FOLDERS]


class FactSource(Protocol):
    """The facts of the sessions that earlier Dreams have read, and of this Dream's."""

    def of_sessions(self, session_ids: Sequence[str], *, tentative: bool = False) -> list[Fact]: ...

    def about(self, names: Sequence[str]) -> list[Fact]:
        """Facts with a subject of one of these names, whatever its case."""
        ...

    def subjects(self) -> list[tuple[Subject, int, int]]:
        """Every subject, with the number of facts and of sessions that name it."""
        ...


@dataclass(frozen=True)
class Update:
    """The input of the last phase."""

    # The last wiki. Claims whose evidence is gone have been removed from it.
    draft: Draft
    # All facts of the new and grown sessions, the tentative too. Those of a grown session may be on a page already.
    facts: Sequence[Fact]
    # Pages that lost a claim: what that claim had superseded may be current again.
    weakened: Sequence[str]
    known: FactSource
    # The newest day in the evidence. Ageing is measured from it, so that a rerun changes nothing.
    today: str | None


class Editor(Protocol):
    @property
    def recipe(self) -> str:
        """A name and version. Each session's work is keyed by it, so a new recipe reads every session again."""
        ...

    def summarise(self, sessions: Sequence[Session]) -> list[Summary]:
        """One summary per session, from that session alone."""
        ...

    def extract(self, sessions: Sequence[Session]) -> list[Fact]:
        """The facts of each session, attached to their subjects, from that session alone."""
        ...

    def update(self, update: Update) -> None:
        """Edit the draft's pages. Leaving them as they are is a valid result."""
        ...


@runtime_checkable
class Metered(Protocol):
    """An editor whose work is paid for. It sizes its own batches, so that a budget ends in commits."""

    def choose_batch(self, pending: Mapping[str, str]) -> list[str]:
        """The sessions for this Dream, given the key of each pending one, newest first."""
        ...
