"""One user's table as Parquet files that are never changed, so that a query may run at any moment.

A write adds one file with the rows of the keys that changed. For each key, a view takes the rows of the newest file
that has it, and so sees a change whole or not at all. The new file also takes over from small and mostly outdated
files, which keeps their number logarithmic. There is no state outside the files for a crash to put out of step.
"""

import io
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson
import polars as pl

from brain_pipeline.files import write_atomically
from brain_pipeline.warehouse.schema import Kind, Table

# In the order of the table's columns.
Row = tuple[object, ...]

# How long a file stays listed after newer ones have replaced it, and then how long it stays readable.
SETTLE_SECONDS = 5
GRACE_SECONDS = 3600

_SMALL_ROWS = 500
# Bounds the memory of a write, and what one can spend on merging.
_FILE_ROWS = 20_000
_TYPES: dict[Kind, pl.DataType] = {
    "texts": pl.List(pl.String),
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
}


@dataclass(frozen=True)
class Source:
    """What a table should hold. Only the keys whose version has changed are asked for their rows."""

    versions: Mapping[str, str]
    rows: Callable[[str], Sequence[Row]]


@dataclass(frozen=True)
class _Segment:
    path: Path
    # Each key's version, None once it is removed, and its number of rows.
    entries: dict[str, tuple[str | None, int]]

    @property
    def generation(self) -> int:
        return int(self.path.stem)

    def count(self, keys: Iterable[str]) -> int:
        return sum(self.entries[key][1] for key in keys)


class Segments:
    """The caller keeps other writers out of `root`."""

    def __init__(self, root: Path, table: Table) -> None:
        self._table = table
        self._folder = root / table.folder
        self._retired = root / "retired" / table.folder
        self._listed = [_open(path) for path in sorted(self._folder.glob("*.parquet")) if not path.is_symlink()]

    def versions(self) -> dict[str, str]:
        newest = {key: entry[0] for segment in self._listed for key, entry in segment.entries.items()}
        return {key: version for key, version in newest.items() if version is not None}

    def changed(self, versions: Mapping[str, str]) -> list[str]:
        stored = self.versions()
        return [key for key, version in versions.items() if stored.get(key) != version]

    def read(self) -> pl.DataFrame:
        parts = [self._read(segment, keys) for segment, keys in _owners(self._listed) if keys]
        return pl.concat([_frame(self._table, []), *parts]).filter(~pl.col("_removed"))

    def update(self, source: Source) -> int:
        """Bring the table up to date, and return the number of new rows."""
        self._retire()
        pending: dict[str, tuple[str | None, Sequence[Row]]] = {
            key: (None, []) for key in self.versions() if key not in source.versions
        }
        total = waiting = 0
        for key in self.changed(source.versions):
            rows = source.rows(key)
            pending[key] = (source.versions[key], rows)
            total, waiting = total + len(rows), waiting + len(rows)
            if waiting >= _FILE_ROWS:
                self._append(pending)
                pending, waiting = {}, 0
        if pending:
            self._append(pending)
        return total

    def _append(self, changes: Mapping[str, tuple[str | None, Sequence[Row]]]) -> None:
        # A key without rows still needs one, to outrank those in older files.
        blank = (None,) * (len(self._table.columns) - 1)
        marked: list[Row] = []
        for key, (_, rows) in changes.items():
            marked += [(*row, False) for row in rows] or [(key, *blank, True)]
        parts = [_frame(self._table, marked)]
        entries = {key: (version, len(rows) or 1) for key, (version, rows) in changes.items()}

        size = len(marked)
        remaining = [(segment, keys - changes.keys()) for segment, keys in _owners(self._listed)]
        for segment, keys in sorted(remaining, key=lambda pair: pair[0].count(pair[1])):
            live = segment.count(keys)
            small = live <= max(size, _SMALL_ROWS) and size + live <= _FILE_ROWS
            if keys and (small or 2 * live < segment.count(segment.entries)):
                parts.append(self._read(segment, keys))
                entries |= {key: segment.entries[key] for key in keys}
                size += live

        generation = max([time.time_ns(), *(segment.generation + 1 for segment in self._listed)])
        path = self._folder / f"{generation:020}.parquet"
        _write(path, pl.concat(parts), generation, entries)
        self._listed.append(_Segment(path, entries))

    def _read(self, segment: _Segment, keys: set[str]) -> pl.DataFrame:
        frame = pl.read_parquet(segment.path.read_bytes()).drop("_generation")
        return frame.filter(pl.col(self._table.key).is_in(list(keys)))

    def _retire(self) -> None:
        """Deleting a file would fail a query that has just listed it. So it first becomes a symbolic link, which
        DuckDB's `**` does not list and a running query can still open."""
        now = time.time()
        for path in self._folder.glob("*.parquet"):
            if path.is_symlink() and now - path.lstat().st_mtime >= GRACE_SECONDS:
                (self._retired / path.name).unlink(missing_ok=True)
                path.unlink()
        settled = [segment for segment in self._listed if now - segment.generation / 1e9 >= SETTLE_SECONDS]
        for segment in [segment for segment, keys in _owners(settled) if not keys]:
            kept, link = self._retired / segment.path.name, self._retired / "link"
            self._retired.mkdir(parents=True, exist_ok=True)
            kept.unlink(missing_ok=True)
            link.unlink(missing_ok=True)
            kept.hardlink_to(segment.path)
            link.symlink_to(".." / kept.relative_to(self._folder.parent))
            link.replace(segment.path)
            self._listed.remove(segment)


def write_empty(root: Path, table: Table) -> None:
    _write(root / table.folder / "0.parquet", _frame(table, []), 0, {})


def _owners(segments: Sequence[_Segment]) -> list[tuple[_Segment, set[str]]]:
    """Each file, with the keys that no newer one has."""
    seen: set[str] = set()
    owners = []
    for segment in reversed(segments):
        owners.append((segment, {key for key in segment.entries if key not in seen}))
        seen.update(segment.entries)
    return owners


def _open(path: Path) -> _Segment:
    with path.open("rb") as stream:
        return _Segment(path, orjson.loads(pl.read_parquet_metadata(stream)["entries"]))


def _frame(table: Table, rows: Sequence[Row]) -> pl.DataFrame:
    schema = {name: _TYPES.get(kind, pl.String()) for name, kind in table.columns.items()} | {"_removed": pl.Boolean()}
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    frame = pl.DataFrame({name: list(column) for name, column in zip(schema, columns, strict=True)}, schema)
    dates = [name for name, kind in table.columns.items() if kind == "date"]
    times = [name for name, kind in table.columns.items() if kind == "time"]
    return frame.with_columns(
        pl.col(dates).str.to_date("%Y-%m-%d", strict=False),
        pl.col(times).str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_unit="us", strict=False),
    )


def _write(path: Path, frame: pl.DataFrame, generation: int, entries: Mapping[str, tuple[str | None, int]]) -> None:
    content = io.BytesIO()
    numbered = frame.with_columns(_generation=pl.lit(generation, pl.Int64))
    numbered.write_parquet(content, metadata={"entries": orjson.dumps(entries).decode()})
    # Written outside the folder that the views list, where it would be seen half done.
    finished = path.parent.parent / "next.partial"
    write_atomically(finished, content.getvalue(), durable=True)
    path.parent.mkdir(exist_ok=True)
    finished.replace(path)
