"""Small published wikis, written claim by claim, so that a test of reading does not depend on what an editor picks."""

from itertools import count

from brain_pipeline.sessions.intake import put
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.history import commit_message, input_id
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.repository import Repository
from brain_pipeline.wiki.source import Source


class Wiki:
    def __init__(self, user):
        self.user = user
        self.draft = Draft({})
        self._numbers = count(1)

    def said(self, text, source="chatgpt", project=None, day="2026-03-01"):
        session = f"s{next(self._numbers)}"
        turns = (Turn("t1", "user", text),)
        with Store(self.user) as store:
            put(store, Session(session, turns, f"{day}T09:00:00Z", source=source, project=project and str(project)))
        return Source.of_turn(session, "t1", day, "user", text)

    def page(self, title, kind, summary="", directory=None):
        page = self.draft.named(markup.slug(title)) or self.draft.create(title, kind, summary or f"About {title}.")
        if directory:
            page.set("directory", str(directory))
        return page

    def claim(self, page, text, section="Notes", **said):
        return page.add(markup.escape(text), [self.said(text, **said)], section)

    def publish(self, consumed=()):
        before = Published(self.user)
        files = with_index({path: page.render() for path, page in self.draft.pages.items()})
        message = commit_message("Dream", f"run{next(self._numbers)}", {input_id(s): "key" for s in consumed})
        Repository(self.user).commit(before.commit, dict.fromkeys(before.blobs) | files, message)
