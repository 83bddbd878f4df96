"""What an import tells its caller."""

from dataclasses import dataclass, field

from brain_pipeline.errors import BrainError


@dataclass(frozen=True)
class Failure:
    path: str
    line: int | None
    cause: str

    @classmethod
    def of(cls, path: str, error: Exception, line: int | None = None) -> "Failure":
        if isinstance(error, OSError) and error.strerror:
            return cls(path, line, error.strerror.lower())
        return cls(path, line, str(error) if isinstance(error, BrainError) else f"cannot be read: {error}")

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}, line {self.line}"
        return " ".join(f"{place}: {self.cause}".splitlines())


@dataclass(frozen=True)
class IngestReport:
    """Counts of sessions. `skipped` also counts each file that holds none."""

    new: int = 0
    grown: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: list[Failure] = field(default_factory=list)
    skipped_by_reason: dict[str, int] = field(default_factory=dict)
    # Damaged lines in agents' logs, which were read without them.
    bad_records: int = 0
    # How many `[redacted]` marks the new and grown sessions hold.
    redacted: int = 0
