"""Keeping the search index in step with the stored sessions and the published wiki."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from brain_pipeline.home import User
from brain_pipeline.models.embeddings import Embedder, load_embedder
from brain_pipeline.recall.search.documents import (
    earlier_document,
    has_summary,
    lacks_vectors,
    page_document,
    session_document,
)
from brain_pipeline.recall.search.segment import Document
from brain_pipeline.recall.search.shelf import Shelf, batches, page_shelf, session_shelf
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.page import is_page
from brain_pipeline.wiki.published import Published


@dataclass(frozen=True)
class IndexReport:
    # Sessions indexed by this call, and their turns that the index did not have.
    sessions: int
    turns: int
    # False if the embedding model was not to be had, so that only keywords were indexed.
    embedded: bool


def update_index(user: User, summaries: Mapping[str, str], only: Collection[str] | None = None) -> IndexReport:
    """Index the sessions that are new or changed or lack vectors, or those of them in `only`, and drop what is gone."""
    embedder = load_embedder(user.home.settings().embedding_model, download=True)
    with user.lock("index"), Store(user) as store:
        shelf = session_shelf(user)
        indexed = shelf.documents()
        digests = {info.id: info.digest for info in store.catalogue()}
        stale = {
            session: digest
            for session, digest in digests.items()
            if (only is None or session in only)
            and (
                _is_stale(indexed.get(session), digest, embedder)
                or not has_summary(indexed[session], summaries.get(session, ""))
            )
        }
        _shelve(shelf, _session_documents(store, stale, summaries, indexed, embedder))
        shelf.tidy(digests, thorough=False)
        written = [document for document in shelf.documents().values() if document.id in stale]
    turns = sum(len(_turn_ids(document) - _turn_ids(indexed.get(document.id))) for document in written)
    return IndexReport(len(written), turns, embedded=embedder is not None)


def index_pages(user: User) -> None:
    """Index the published pages that have changed, and drop those that are gone."""
    with user.lock("index"):
        _index_pages(user, load_embedder(user.home.settings().embedding_model, download=False), thorough=False)


def purge(user: User) -> None:
    """Leave nothing of any turn, session or page that is no longer stored or published. Nothing is embedded.

    A changed session's summary may tell of what was erased, so it goes too, until the next Dream brings another.
    """
    with user.lock("index"), Store(user) as store:
        shelf = session_shelf(user)
        indexed = shelf.documents()
        digests = {info.id: info.digest for info in store.catalogue() if info.id in indexed}
        stale = {session: digest for session, digest in digests.items() if indexed[session].version != digest}
        _shelve(shelf, _session_documents(store, stale, {}, indexed, None))
        shelf.tidy(digests, thorough=True)
        _index_pages(user, None, thorough=True)


def _index_pages(user: User, embedder: Embedder | None, *, thorough: bool) -> None:
    shelf, published = page_shelf(user), Published(user)
    indexed = shelf.documents()
    blobs = {path: blob for path, blob in published.blobs.items() if is_page(path)}
    pages = published.pages([path for path, blob in blobs.items() if _is_stale(indexed.get(path), blob, embedder)])
    _shelve(shelf, (page_document(page, blobs[page.path], indexed.get(page.path), embedder) for page in pages))
    shelf.tidy(blobs, thorough=thorough)


def _is_stale(document: Document | None, version: str, embedder: Embedder | None) -> bool:
    return document is None or document.version != version or lacks_vectors(document, embedder)


def _session_documents(
    store: Store,
    digests: Mapping[str, str],
    summaries: Mapping[str, str],
    indexed: Mapping[str, Document],
    embedder: Embedder | None,
) -> Iterator[Document]:
    for session in filter(None, map(store.session, digests)):
        summary = summaries.get(session.id, "")
        yield session_document(
            session, digests[session.id], summary, earlier_document(store, session.id, indexed), embedder
        )


def _shelve(shelf: Shelf, documents: Iterable[Document]) -> None:
    for batch in batches(documents):
        shelf.add(batch)


def _turn_ids(document: Document | None) -> set[str]:
    return set(document.details["turns"]) if document else set()
