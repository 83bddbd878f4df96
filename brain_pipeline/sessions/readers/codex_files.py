"""What a Codex rollout leaves to other files: the history before a revert, and whether it is an import."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from brain_pipeline.sessions.readers.fields import embedded_json, record, records, string
from brain_pipeline.sessions.readers.interface import Record
from brain_pipeline.sessions.readers.source import neighbour
from brain_pipeline.sessions.readers.times import moment

_REVERTS = 100


def history_before(path: Path | None, header: Record, depth: int = 0) -> list[Record] | None:
    """The rows that a revert kept, from the thread's earlier files. None if one of those is missing.

    The history of a fork is in another thread, which is stored by itself, so a fork has no rows here.
    """
    base = record(header.get("history_base"))
    rollout, end = string(base.get("thread_id")), base.get("end_ordinal_exclusive")
    if not rollout or not isinstance(end, int) or rollout == header.get("forked_from_id"):
        return []
    if path is None or depth == _REVERTS or not (earlier := next(_files_of(path, rollout), None)):
        return None
    with neighbour(earlier) as source:
        rows = [row for row in source.log() if isinstance(row.get("ordinal"), int) and row["ordinal"] < end]
    earlier_header = record(rows[0].get("payload")) if rows else {}
    if earlier_header.get("id") != header.get("id"):
        return []
    before = history_before(earlier, earlier_header, depth + 1)
    return None if before is None else before + rows


def imported_at(path: Path | None, thread: str) -> str | None:
    """When Codex copied this thread from another agent's session, if it did."""
    ledger = path and _codex_home(path) / "external_agent_session_imports.json"
    return _imports(ledger, ledger.stat().st_mtime_ns).get(thread) if ledger and ledger.is_file() else None


@lru_cache(maxsize=1)
def _imports(ledger: Path, _modified: int) -> dict[str, str]:
    listed = records(record(embedded_json(ledger.read_bytes())).get("records"))
    # Without a time, all of the thread counts as the copy.
    return {string(entry.get("imported_thread_id")): moment(entry.get("imported_at")) or "9999" for entry in listed}


def _files_of(path: Path, rollout: str) -> Iterator[Path]:
    if not rollout.replace("-", "").isalnum():
        return
    name = f"*{rollout}.jsonl*"
    for pattern in (name, f"sessions/**/{name}", f"archived_sessions/**/{name}"):
        yield from (found for found in _codex_home(path).glob(pattern) if found.name != path.name)


def _codex_home(path: Path) -> Path:
    folders = path.absolute().parents
    return next((folder.parent for folder in folders if folder.name in ("sessions", "archived_sessions")), folders[0])
