"""The editor that needs no model key."""

from collections.abc import Sequence
from functools import cached_property

from brain_pipeline.dream.editor import Fact, Summary, Update
from brain_pipeline.dream.embedded.extraction import facts_of
from brain_pipeline.dream.embedded.filing import Filing
from brain_pipeline.dream.embedded.models import Models
from brain_pipeline.dream.embedded.stories import episodes
from brain_pipeline.dream.embedded.summaries import summarise
from brain_pipeline.files import digest
from brain_pipeline.home import User
from brain_pipeline.models.embeddings import DEFAULT_MODEL, load_embedder
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.scope import load_scope

# Raise it with any change to the code or data that would read a session differently.
VERSION = 7


class EmbeddedEditor:
    def __init__(self, user: User) -> None:
        self._home = user.home
        self._favour = load_scope(user).favour
        # A summary is made from the session's facts, which the next phase then asks for.
        self._found: dict[tuple[str, int], list[Fact]] = {}

    @cached_property
    def _models(self) -> Models:
        # The weights in data/ were fitted to this model, whichever one search is set to use.
        return Models(load_embedder(DEFAULT_MODEL, download=True), self._home.cache)

    @property
    def recipe(self) -> str:
        name = "embedded" if self._models.embedder else "embedded-lexical"
        return f"{name} {VERSION}" + (f" {digest(*self._favour)}" if self._favour else "")

    def summarise(self, sessions: Sequence[Session]) -> list[Summary]:
        summaries = []
        for session in sessions:
            facts = self._found[session.id, hash(session)] = self._read(session)
            summaries.append(summarise(session, [fact for fact in facts if not fact.is_tentative]))
        return summaries

    def extract(self, sessions: Sequence[Session]) -> list[Fact]:
        facts = []
        for session in sessions:
            found = self._found.pop((session.id, hash(session)), None)
            facts += self._read(session) if found is None else found
        return facts

    def update(self, update: Update) -> None:
        if update.facts or update.weakened:
            Filing(update, self._models).run()

    def _read(self, session: Session) -> list[Fact]:
        found = list(episodes(session, self._models, Phrases(self._favour)))
        return list(facts_of(session, found, self._models.embedder))
