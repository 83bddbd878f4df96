"""Keeping a reader's view current. What is stored or published but not indexed yet is indexed here, in memory."""

import weakref
from collections.abc import Callable, Mapping

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.models.embeddings import Embedder, load_embedder
from brain_pipeline.recall.search.corpus import Corpus
from brain_pipeline.recall.search.documents import earlier_document, page_document, session_document
from brain_pipeline.recall.search.rows import unembedded
from brain_pipeline.recall.search.segment import Document, Segment
from brain_pipeline.recall.search.shelf import Shelf, batches, page_shelf, session_shelf
from brain_pipeline.recall.search.view import View
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.page import is_page
from brain_pipeline.wiki.published import Published, published_commit

# Up to this many new words are embedded on the spot, so that what was just remembered is found by its meaning too.
_EMBEDDED_AT_ONCE = 1_000

# Makes the documents with some ids, given the latest one that there is for each id.
_Maker = Callable[[list[str], Mapping[str, Document]], list[Document]]


class _Overlay:
    """A shelf, and in memory the documents that it lacks."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self._pending: dict[str, Document] = {}

    def corpus(self, versions: Mapping[str, str], make: _Maker, embedder: Embedder | None) -> Corpus:
        shelved = self.shelf.documents()
        current = {name: each for name, each in shelved.items() if versions.get(name) == each.version}
        kept = [
            each for name, each in self._pending.items() if name not in current and versions.get(name) == each.version
        ]
        have = current.keys() | {each.id for each in kept}
        missing = [name for name in versions if name not in have]
        pending = kept + (make(missing, shelved | self._pending) if missing else [])
        in_memory = [Segment.of(batch) for batch in batches(pending)]
        self._pending = {each.id: each for segment in in_memory for each in segment.documents}
        segments = [*self.shelf.segments.values(), *in_memory]
        return Corpus(segments, current | self._pending, embedder.version if embedder else None)


class Follower:
    def __init__(self, user: User) -> None:
        self._user = user
        self._sessions, self._pages = _Overlay(session_shelf(user)), _Overlay(page_shelf(user))
        self._open_store(self._records_file())
        self._view: View | None = None
        self._state: tuple[int, str | None] | None = None
        # Why the view has no embedding model, if it has none.
        self.without_model = ""

    def view(self) -> View:
        if (file := self._records_file()) != self._file:
            self._close_store()
            self._open_store(file)
            self._state = None
        state = (self.store.revision(), published_commit(self._user))
        if any([self._sessions.shelf.refresh(), self._pages.shelf.refresh()]) or state != self._state:
            self._view = None
        if self._view is None:
            self._view, self._state = self._build(Published(self._user, state[1])), state
        return self._view

    def _records_file(self) -> int | None:
        """Changes when the store comes into being, or is replaced by a backup."""
        try:
            return self._user.records.stat().st_ino
        except FileNotFoundError:
            return None

    def _open_store(self, file: int | None) -> None:
        self._file, self.store = file, Store(self._user)
        self._close_store = weakref.finalize(self, self.store.db.close)

    def _build(self, published: Published) -> View:
        embedder = self._embedder()
        infos = {info.id: info for info in self.store.catalogue()}
        blobs = {path: blob for path, blob in published.blobs.items() if is_page(path)}

        def documents(ids: list[str], earlier: Mapping[str, Document], using: Embedder | None) -> list[Document]:
            return [
                session_document(each, infos[each.id].digest, "", earlier_document(self.store, each.id, earlier), using)
                for each in filter(None, map(self.store.session, ids))
            ]

        def sessions(ids: list[str], earlier: Mapping[str, Document]) -> list[Document]:
            made = documents(ids, earlier, None)
            if embedder is None or sum(map(_unembedded_terms, made)) > _EMBEDDED_AT_ONCE:
                return made
            return documents(ids, {each.id: each for each in made}, embedder)

        def pages(paths: list[str], earlier: Mapping[str, Document]) -> list[Document]:
            return [
                page_document(each, blobs[each.path], earlier.get(each.path), None) for each in published.pages(paths)
            ]

        turns = self._sessions.corpus({each: info.digest for each, info in infos.items()}, sessions, embedder)
        return View(turns, self._pages.corpus(blobs, pages, embedder), infos, embedder)

    def _embedder(self) -> Embedder | None:
        """The model that made the index. A changed setting takes effect when a Dream has indexed with it."""
        versions = [segment.content.model for segment in self._sessions.shelf.segments.values()]
        if not (version := next(filter(None, reversed(versions)), None)):
            self.without_model = (
                "the embedding model could not be downloaded: the next `brain dream` tries again"
                if versions
                else "nothing is embedded yet: run `brain dream`"
            )
            return None
        name = version.rpartition(":")[0]
        try:
            embedder = load_embedder(name, download=False)
        except BrainError as error:
            self.without_model = str(error)
            return None
        if embedder and embedder.version == version:
            return embedder
        self.without_model = f"the embedding model {name} is missing or has changed: run `brain dream`"
        return None


def _unembedded_terms(document: Document) -> int:
    rows = document.content.rows
    return int(rows["terms"][unembedded(rows)].sum())
