"""A folder of segments. One appears whole, by a rename, and never changes, so readers need no lock.

Where two segments hold the same document the later one counts. There is no list of segments to keep in step: a
document that a crash or a race hides from a reader is simply one that is not indexed yet.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from brain_pipeline.home import User
from brain_pipeline.recall.search.segment import Document, Segment

# Raise this when the arrays or the way they are made change: segments of another layout are rebuilt.
_LAYOUT = "v3"
# Segments are merged up to this many bytes, which bounds the time and memory of any one write.
_SEGMENT_BYTES = 64_000_000


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.segments: dict[str, Segment] = {}
        self._names: list[str] = []
        self.refresh()

    def refresh(self) -> bool:
        """Catch up with the folder. True if it has changed."""
        before = self._names
        # Listed again after loading, since a writer may have merged a segment away in between.
        while (names := [name for name in self._entries() if name.startswith(f"{_LAYOUT}-")]) != self._names:
            known, self.segments, self._names = self.segments, {}, names
            for name in names:
                with suppress(OSError, ValueError, EOFError):
                    self.segments[name] = known.get(name) or Segment.load(self.folder / name)
        return self._names != before

    def documents(self) -> dict[str, Document]:
        return {document.id: document for segment in self.segments.values() for document in segment.documents}

    def add(self, documents: Sequence[Document]) -> None:
        """Store documents, merged with the latest segments while those are not much larger: so few are ever open."""
        merged: list[str] = []
        total = sum(map(size, documents))
        for name, segment in reversed(self.segments.items()):
            held = sum(map(size, segment.documents))
            if held > 2 * total or held + total > _SEGMENT_BYTES:
                break
            merged.append(name)
            total += held
        older = {each.id: each for name in reversed(merged) for each in self.segments[name].documents}
        self._replace(merged, list((older | {each.id: each for each in documents}).values()))

    def tidy(self, wanted: Collection[str], *, thorough: bool) -> None:
        """Drop documents that are not `wanted`, and whatever a crash left.

        Outdated copies of wanted ones go once they are half of their segment, or at once if `thorough`.
        """
        latest = self.documents()
        for name, segment in list(self.segments.items()):
            kept = [each for each in segment.documents if each.id in wanted and latest[each.id] is each]
            has_unwanted = any(each.id not in wanted for each in segment.documents)
            if len(kept) < len(segment.documents) and (
                thorough or has_unwanted or 2 * sum(map(size, kept)) < sum(map(size, segment.documents))
            ):
                self._replace([name], kept)
        for name in set(self._entries()) - set(self.segments):
            path = self.folder / name
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _replace(self, names: Sequence[str], documents: Sequence[Document]) -> None:
        if documents:
            number = int(self._names[-1].split("-")[1]) + 1 if self._names else 0
            # The random part tells a reader that this is not the segment of an index that was deleted meanwhile.
            name = f"{_LAYOUT}-{number:09}-{os.urandom(4).hex()}"
            partial = self.folder / f"partial-{name}"
            partial.mkdir(parents=True)
            Segment.of(documents).save(partial)
            for file in partial.iterdir():
                with file.open("rb") as stream:
                    os.fsync(stream.fileno())
            partial.rename(self.folder / name)
        for name in names:
            shutil.rmtree(self.folder / name)
        self.refresh()

    def _entries(self) -> list[str]:
        try:
            return sorted(path.name for path in self.folder.iterdir())
        except FileNotFoundError:
            return []


def session_shelf(user: User) -> Shelf:
    return Shelf(user.derived / "search" / "sessions")


def page_shelf(user: User) -> Shelf:
    return Shelf(user.derived / "search" / "pages")


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """A segment's worth at a time, so that memory stays flat and a crash loses little work."""
    batch: list[Document] = []
    held = 0
    for document in documents:
        batch.append(document)
        held += size(document)
        if held >= _SEGMENT_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def size(document: Document) -> int:
    """About the bytes that it takes to write, given that its terms are sorted into postings."""
    content = document.content
    return content.rows.nbytes + 4 * content.terms.nbytes + content.vectors.nbytes + content.signs.nbytes
