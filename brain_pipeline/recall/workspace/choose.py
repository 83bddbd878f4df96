"""Choosing a working set: the most useful files of a memory that fit a size."""

from collections.abc import Iterable

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.recall.listing import entries
from brain_pipeline.recall.workspace.memory_files import (
    KNOWLEDGE,
    MemoryFiles,
    history_path,
    summary_path,
    transcript_path,
)
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.page import CHANGELOG, INDEX

DEFAULT_BUDGET = 10_000_000
SMALLEST_BUDGET = 1_000

# What a file adds to the list of files that is kept beside them, apart from its path.
_LISTING_BYTES = 25
_CUT = "\n(Cut short to fit. `brain recall` searches everything.)\n"


class _Selection:
    def __init__(self, memory: MemoryFiles, budget: int) -> None:
        self.files: dict[str, str] = {}
        self._memory = memory
        self._budget = budget
        self._used = 0

    def room(self, share: float) -> int:
        """The bytes left before the selection fills this share of the budget."""
        return int(self._budget * share) - self._used

    def add(self, path: str, text: str | None, share: float) -> bool:
        if path in self.files or not text:
            return True
        size = len(text.encode()) + len(path.encode()) + _LISTING_BYTES
        if size > self.room(share):
            return False
        self.files[path] = text
        self._used += size
        return True

    def add_start(self, path: str, text: str | None, share: float) -> None:
        """Add a list whose first lines matter most, or as many of them as fit."""
        if text and not self.add(path, text, share):
            room = max(self.room(share) - len(path) - len(_CUT) - _LISTING_BYTES, 0)
            lines = text.encode()[:room].rpartition(b"\n")[0].decode()
            self.add(path, lines and f"{lines}\n{_CUT}", share)

    def add_recent(self, paths: Iterable[str], share: float) -> None:
        """Add files, newest first, until one no longer fits."""
        for path in paths:
            if path not in self.files and not self.add(path, self._memory.read_plain(path), share):
                return

    def add_transcripts(self, sessions: Iterable[str], share: float) -> None:
        """One long transcript is passed over, so that it does not keep out the ones before it."""
        for path in map(transcript_path, sessions):
            if (room := self.room(share)) < SMALLEST_BUDGET // 4:
                return
            if path not in self.files:
                self.add(path, self._memory.read_plain(path, room), share)


def working_set(user: User, budget: int | None = None) -> dict[str, str]:
    """The text of each chosen file by its path in `memory/`, within `budget` bytes in all."""
    budget = DEFAULT_BUDGET if budget is None else budget
    if budget < SMALLEST_BUDGET:
        raise BrainError(f"a budget of {budget:,} bytes holds nothing useful: allow at least {SMALLEST_BUDGET:,}")
    memory = MemoryFiles(user)
    wiki = memory.published.read()
    pages = [entry.path for entry in entries(wiki.get(INDEX, ""))]
    with Store(user) as store:
        catalogue = sorted(store.catalogue(), key=lambda info: info.updated_at or "")
    sessions = [info.id for info in reversed(catalogue)]

    chosen = _Selection(memory, budget)
    chosen.add_start(KNOWLEDGE + INDEX, wiki.get(INDEX), 0.4)
    histories = memory.histories(pages)
    # Each kind may fill the budget up to a mark, so that the later kinds get some. What they leave is offered again.
    for for_pages, for_history, for_notes in ((0.65, 0.72, 0.87), (1.0, 1.0, 1.0)):
        taken = [page for page in pages if chosen.add(KNOWLEDGE + page, wiki.get(page), for_pages)]
        chosen.add(KNOWLEDGE + CHANGELOG, wiki.get(CHANGELOG), for_history)
        for path in map(history_path, taken):
            chosen.add(path, histories.get(path), for_history)
        chosen.add_start("sessions/index.md", memory.read_plain("sessions/index.md"), min(for_history + 0.04, 1.0))
        chosen.add_recent((path for s in sessions for path in (summary_path(s), *memory.note_paths(s))), for_notes)
        chosen.add_transcripts(sessions, 1.0)
    return chosen.files
