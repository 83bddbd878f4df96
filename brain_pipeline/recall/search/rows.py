"""One text as a row of the index: its terms, its vectors, and what can be seen in it before any query."""

import re
import zlib
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum, IntFlag
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.files import digest
from brain_pipeline.models.embeddings import Embedder, unit
from brain_pipeline.recall.search.segment import ROW, Content, Rows
from brain_pipeline.recall.search.terms import keywords, terms
from brain_pipeline.sessions.dates import find_dates
from brain_pipeline.sessions.sentences import sentences

# Keywords cover all of every text. Embedding costs far more, so it covers the start: of a reply, only its opening.
_PERSON_CHARACTERS = 4_000
_PERSON_SENTENCES = 32
_OPENING_CHARACTERS = 400


class Kind(IntEnum):
    PERSON = 0
    ASSISTANT = 1
    # Tool output and injected context.
    MACHINE = 2
    SUMMARY = 3
    PAGE = 4
    CLAIM = 5


_WANTS_VECTORS = np.array([kind in (Kind.PERSON, Kind.ASSISTANT, Kind.PAGE) for kind in Kind])


class Trait(IntFlag):
    FIRST_PERSON = 1
    ASKS = 2
    NUMBER = 4
    # A preference or an instruction that is meant to last.
    STANDING = 8


_TRAITS = {
    Trait.FIRST_PERSON: re.compile(r"(?i)\b(?:i|my|we|our)\b"),
    Trait.ASKS: re.compile(r"[?？]"),
    Trait.NUMBER: re.compile(r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b"),
    Trait.STANDING: re.compile(
        r"(?im)(?:^|[.!?] |please )(?:always|never)\b|\b(?:prefer|I['’]d rather|from now on|in future|going forward)\b"
    ),
}


@dataclass(frozen=True, slots=True)
class Text:
    kind: Kind
    text: str
    day: date | None = None
    speaker: str | None = None

    @property
    def key(self) -> int:
        return int(digest(self.kind.name, self.text, str(self.day), self.speaker or ""), 16)


def wants_vectors(kind: int) -> bool:
    return bool(_WANTS_VECTORS[kind])


def unembedded(rows: Rows) -> NDArray[np.bool_]:
    """The rows that should have a vector and have none."""
    lacking: NDArray[np.bool_] = _WANTS_VECTORS[rows["kind"]] & ~rows["embedded"]
    return lacking


def speaker_id(name: str | None) -> int:
    return zlib.crc32(name.casefold().encode()) if name else 0


def keyword_row(text: Text) -> Content:
    found = terms(text.text)
    row = np.zeros(1, ROW)
    row["key"], row["kind"], row["terms"] = text.key, text.kind, len(found)
    row["speaker"], row["day"] = speaker_id(text.speaker), text.day.toordinal() if text.day else 0
    if text.kind == Kind.PERSON:
        start = text.text[:_PERSON_CHARACTERS]
        row["traits"] = sum(trait for trait, pattern in _TRAITS.items() if pattern.search(start))
        for place, when in enumerate(find_dates(start, text.day)[:2]):
            row["events"][0, place] = when.first.toordinal(), when.last.toordinal()
    return Content(row, found, np.zeros((1, 0), np.float32), np.zeros((0, 0), np.uint8), "")


def passages(text: Text) -> list[str]:
    """What is embedded. A person's sentences are the very ones that the embedded editor reads."""
    spoken = sentences(text.text[:_PERSON_CHARACTERS], code=False) if text.kind == Kind.PERSON else []
    return spoken[:_PERSON_SENTENCES] or [text.text[:_OPENING_CHARACTERS]]


def with_vectors(row: Content, text: Text, embedder: Embedder) -> Content:
    encoded = [embedder.encode(passage) for passage in passages(text)]
    token_ids = np.concatenate([each.token_ids for each in encoded]).tolist()
    signs = np.concatenate([each.signs for each in encoded])[[is_telling(embedder, token) for token in token_ids]]
    rows = row.rows.copy()
    rows["embedded"], rows["signs"] = True, len(signs)
    vector = unit(np.sum([each.total for each in encoded], axis=0, keepdims=True))
    return replace(row, rows=rows, vectors=vector, signs=signs, model=embedder.version)


@lru_cache(maxsize=100_000)
def is_telling(embedder: Embedder, token_id: int) -> bool:
    """Whether a token is worth matching, unlike punctuation and stop words."""
    return bool(keywords(embedder.spelling(token_id)))
