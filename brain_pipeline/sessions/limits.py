"""What an import refuses. Each limit is far above real use, and listed in docs/importing.md."""

from brain_pipeline.errors import BrainError

FILE_BYTES = 20_000_000_000
UNPACKED_BYTES = 20_000_000_000
# Text that packs better than this is a bomb. Small files are let through, since they can do no harm.
PACKING_RATIO = 1_000
HARMLESS_BYTES = 50_000_000
ARCHIVE_DEPTH = 3
# One line of JSON Lines, or one element of an array: what has to be in memory at once.
RECORD_BYTES = 128_000_000
# Blank or damaged lines in a row. Millions of them pack into a few kilobytes.
EMPTY_LINES = 10_000
NOTE_BYTES = 10_000_000
TURN_CHARACTERS = 2_000_000
SESSION_TURNS = 500_000
ID_CHARACTERS = 500


def check(amount: int, limit: int, what: str, unit: str) -> None:
    if amount > limit:
        raise BrainError(f"{what} is over the limit of {limit:,} {unit}")


class Unpacked:
    """How much has come out of one file, through however many layers."""

    def __init__(self, packed_bytes: int) -> None:
        self._packed, self._total = packed_bytes, 0

    def add(self, size: int) -> None:
        self._total += size
        check(self._total, UNPACKED_BYTES, "the unpacked size", "bytes")
        # A pipe has no size.
        if self._packed and self._total > HARMLESS_BYTES:
            check(self._total, self._packed * PACKING_RATIO, "the unpacked size", "bytes for a file of this size")
