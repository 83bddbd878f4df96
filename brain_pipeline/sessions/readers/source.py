"""A file as a reader sees it: a stream of JSON objects."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.limits import Unpacked
from brain_pipeline.sessions.readers.framing import Damage, Entry, entries
from brain_pipeline.sessions.readers.interface import Item, Record, Refused
from brain_pipeline.sessions.readers.streams import Stream, decompressed, head, opened

# How far into a file its format must show.
_OPENING_RECORDS = 200


class Source:
    """Read it once, with `each` when a record is a session, or with `log` when the whole file is one."""

    def __init__(self, name: str, stream: Stream, path: Path | None) -> None:
        self.name = name
        # None inside a zip, where a reader cannot look at neighbouring files.
        self.path = path
        self.head = head(stream)[:100]
        # The line of the record that `each` is at, or of the damage that stopped `log`.
        self.line: int | None = None
        # Which of the file's top-level arrays the latest record was in.
        self.array = 0
        self.bad_records = 0
        self._entries = entries(stream)
        self._opening: list[Entry] = []

    def opening(self) -> Iterator[Record]:
        """The first records, which `each` and `log` will give again."""
        yield from (value for _, _, value in self._opening if isinstance(value, dict))
        while len(self._opening) < _OPENING_RECORDS and (entry := next(self._entries, None)):
            self._opening.append(entry)
            if isinstance(entry[2], dict):
                yield entry[2]

    def first_damage(self) -> Refused | None:
        return next((Refused(line, it.cause) for line, _, it in self._opening if isinstance(it, Damage)), None)

    def only_unfinished(self) -> bool:
        return len(self._opening) == 1 and isinstance(damage := self._opening[0][2], Damage) and damage.unfinished

    def each(self, convert: Callable[[Record], Item]) -> Iterator[Item]:
        """Convert every record. One that is damaged, or for which `convert` raises `BrainError`, is refused."""
        for line, value in self._all():
            self.line = line
            if isinstance(value, dict):
                try:
                    yield convert(value)
                except BrainError as error:
                    yield Refused(self.line, str(error))
            else:
                yield Refused(self.line, value.cause if isinstance(value, Damage) else "not a JSON object")

    def log(self, *, growing: bool = True) -> Iterator[Record]:
        """The records of a log. Damaged lines are left out, and counted unless one is still being written."""
        for line, value in self._all():
            if isinstance(value, dict):
                yield value
            elif isinstance(value, Damage) and value.final:
                self.line = line
                raise BrainError(value.cause)
            elif not (growing and isinstance(value, Damage) and value.unfinished):
                self.bad_records += 1

    def _all(self) -> Iterator[tuple[int, object]]:
        opening, self._opening = self._opening, []
        for line, array, value in chain(opening, self._entries):
            self.array = array
            yield line, value


@contextmanager
def neighbour(path: Path) -> Iterator[Source]:
    """Another file that the one being read refers to."""
    with opened(path) as stream:
        yield Source(str(path), decompressed(stream, Unpacked(path.stat().st_size)), path)
