"""The editor that needs no model key."""

import re
from collections.abc import Sequence

from brain_pipeline.dream.editor import Fact, Subject, Summary, Update
from brain_pipeline.home import User
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.sentences import sentences
from brain_pipeline.wiki.markup import escape, one_line
from brain_pipeline.wiki.source import Source

_PERSONAL = re.compile(r"(?i)\b(?:I|my|we|our)\b")


class EmbeddedEditor:
    recipe = "embedded-0"

    def __init__(self, user: User) -> None:
        self._user = user

    def summarise(self, sessions: Sequence[Session]) -> list[Summary]:
        return [Summary(s.id, s.title or s.id, " ".join(f.text for f in self.extract([s])[:2])) for s in sessions]

    def extract(self, sessions: Sequence[Session]) -> list[Fact]:
        return [
            Fact(s.id, t.id, t.role, t.speaker, day, text, one_line(text), "about", (Subject(who, "profile"),))
            for s in sessions
            for t in s.turns
            if t.role == "user"
            for day, who in [((s.said_at(t) or "")[:10] or None, t.speaker or "Me")]
            for text in sentences(t.text, code=False)
            if s.source == "remember" or (_PERSONAL.search(text) and len(text) > 20 and not text.endswith("?"))
        ]

    def update(self, update: Update) -> None:
        pages = {page.title: page for page in update.draft.pages.values()}
        filed = {source for page in pages.values() for claim in page.claims for source in claim.sources}
        for fact in update.facts:
            source = Source.of_turn(fact.session, fact.turn, fact.said_on, fact.role, fact.quote)
            if source not in filed:
                title = fact.subjects[0].name
                if title not in pages:
                    pages[title] = update.draft.create(title, "profile")
                pages[title].add(escape(fact.text), [source], "About")
