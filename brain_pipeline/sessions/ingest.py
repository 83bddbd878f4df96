"""Storing the sessions in files and folders, batch by batch. One bad file or session never stops the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.sessions import intake
from brain_pipeline.sessions.admission import admit
from brain_pipeline.sessions.database import transaction
from brain_pipeline.sessions.file_cache import FileCache, FileTally
from brain_pipeline.sessions.ingest_report import Failure, IngestReport
from brain_pipeline.sessions.intake import Outcome
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.readers.interface import Skipped
from brain_pipeline.sessions.reading import Located, read_file
from brain_pipeline.sessions.redaction import MARK, redact
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.walk import FoundFile, walk

__all__ = ["Failure", "IngestReport", "ingest", "store_session"]

# A batch bounds memory, and how long the user's lock is held. A file or turn weighs something even when it is short.
_BATCH_WEIGHT = 8_000_000
_FILE_WEIGHT = 4_000
_TURN_WEIGHT = 300
_FAILURES_PER_FILE = 20


def store_session(store: Store, session: Session, saved_at: float = 0.0) -> Outcome:
    """Check, clean, redact and store one session. The caller holds the user's `write` lock."""
    return intake.put(store, admit(session), saved_at)


def ingest(user: User, paths: Sequence[Path], progress: Callable[[int], None] | None = None) -> IngestReport:
    """Store what `paths` hold. `progress` is told how many sessions have been seen."""
    user.create()
    with Store(user) as store, closing(FileCache(store)) as cache:
        run = _Import(store, cache, progress)
        for found in walk(user.home, paths):
            if isinstance(found, Failure):
                run.fail(found)
            else:
                run.read(found)
        run.commit()
        return run.report()


@dataclass(frozen=True)
class _Waiting:
    session: Session
    place: Located
    tally: FileTally


class _Import:
    def __init__(self, store: Store, cache: FileCache, progress: Callable[[int], None] | None) -> None:
        self._store, self._cache, self._progress = store, cache, progress
        self._counts: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._failed: list[Failure] = []
        self._waiting: list[_Waiting] = []
        self._finished: list[FileTally] = []
        self._weight = 0

    def read(self, file: FoundFile) -> None:
        if known := self._cache.get(file):
            self._counts.update(unchanged=known.sessions, seen=known.sessions)
            self._skipped.update(known.skipped)
            return
        tally = FileTally(file)
        for place in read_file(file):
            match place.item:
                case Failure() as failure:
                    self.fail(failure, tally)
                case Session() as session:
                    self._counts["seen"] += 1
                    self._queue(session, place, tally)
                case Skipped(reason, retracts):
                    self._skip(reason, tally)
                    if retracts:
                        self._queue(retracts, place, tally)
                case int(bad_records):
                    self._counts["bad records"] += bad_records
        self._finished.append(tally)
        self._grow(_FILE_WEIGHT)

    def fail(self, failure: Failure, tally: FileTally | None = None) -> None:
        if tally:
            tally.failures += 1
            if tally.failures > _FAILURES_PER_FILE + 1:
                return
            if tally.failures > _FAILURES_PER_FILE:
                failure = Failure(str(tally.file.path), None, "further failures in this file are not listed")
        self._failed.append(Failure(redact(failure.path), failure.line, redact(failure.cause)))

    def commit(self) -> None:
        if self._waiting or self._finished:
            with self._store.user.lock():
                with transaction(self._store.db):
                    for waiting in self._waiting:
                        self._put(waiting)
                # After the sessions, so that a crash between the two only has the files read once more.
                self._cache.put(self._finished)
        self._waiting, self._finished, self._weight = [], [], 0
        if self._progress:
            self._progress(self._counts["seen"])

    def report(self) -> IngestReport:
        counts = self._counts
        return IngestReport(
            new=counts["new"],
            grown=counts["grown"],
            unchanged=counts["unchanged"],
            skipped=self._skipped.total(),
            failed=self._failed,
            skipped_by_reason=dict(self._skipped.most_common()),
            bad_records=counts["bad records"],
            redacted=counts["redacted"],
        )

    def _queue(self, session: Session, place: Located, tally: FileTally) -> None:
        self._waiting.append(_Waiting(session, place, tally))
        self._grow(_TURN_WEIGHT + sum(len(turn.text) + _TURN_WEIGHT for turn in session.turns))

    def _grow(self, weight: int) -> None:
        self._weight += weight
        if self._weight >= _BATCH_WEIGHT:
            self.commit()

    def _put(self, waiting: _Waiting) -> None:
        try:
            # The two steps of `store_session`, apart, since the report tells what the first one did.
            session = admit(waiting.session)
            if waiting.session.turns and not session.turns:
                self._skip("no speech", waiting.tally)
                return
            outcome = intake.put(self._store, session, waiting.tally.file.status.st_mtime)
        except BrainError as error:
            self.fail(Failure.of(waiting.place.path, error, waiting.place.line), waiting.tally)
            return
        if isinstance(waiting.place.item, Skipped):
            return
        if outcome in ("forgotten", "out of scope"):
            self._skip(outcome, waiting.tally)
            return
        waiting.tally.sessions += 1
        self._counts[outcome] += 1
        if outcome != "unchanged":
            self._counts["redacted"] += sum(turn.text.count(MARK) for turn in session.turns)

    def _skip(self, reason: str, tally: FileTally) -> None:
        tally.skipped[reason] += 1
        self._skipped[reason] += 1
