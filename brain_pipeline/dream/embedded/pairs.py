"""Examples for fitting, made from the labelled pairs of statements in `training/changes/`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.clauses import statements
from brain_pipeline.dream.embedded.comparison import Side
from brain_pipeline.dream.embedded.labels import is_instruction, is_preference
from brain_pipeline.dream.embedded.matters import NAMED, NONE, VALUE
from brain_pipeline.dream.embedded.reading import episodes
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.phrases import Phrases

# One file for each author.
FILES = sorted((Path(__file__).parent / "training" / "changes").glob("*.jsonl"))
DAYS = {"earlier": "2026-01-12", "later": "2026-02-10"}
CHANGE, LOOKALIKE, UNRELATED = "change", "look-alike", "unrelated"

_MATTERS = {matter: matter for matter in NAMED} | {"standing instruction": "preference"}
# The selector's kinds of sentence that may well give a value, and so are no example of giving none.
_MAY_GIVE_VALUE = (
    "identity",
    "detail",
    "decision",
    "relation",
    "plan",
    "event",
    "preference",
    "instruction",
    "learning",
)


@dataclass(frozen=True)
class Labelled:
    author: int
    change: bool
    kind: str
    earlier: str
    later: str
    # The words of each statement's value.
    old: str
    new: str


@dataclass(frozen=True)
class Pair:
    author: int
    label: str
    old: Side
    new: Side


def labelled() -> list[Labelled]:
    rows = [(at, json.loads(line)) for at, file in enumerate(FILES) for line in file.read_text("utf-8").splitlines()]
    return [
        Labelled(at, *(row[key] for key in ("change", "kind", "earlier", "later", "old", "new"))) for at, row in rows
    ]


def matter_examples(rows: Sequence[Labelled], sentences: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    examples = [(NONE, text) for kind, text in sentences if kind not in _MAY_GIVE_VALUE and kind != "paste"]
    for row in rows:
        for text, value in ((row.earlier, row.old), (row.later, row.new)):
            for each in statements(text):
                if value.lower() not in each.text.lower():
                    examples += [(NONE, each.text)] if text is row.earlier else []
                elif row.change or (text is row.earlier and not _may_be_named(each.text)):
                    examples.append((_MATTERS.get(row.kind, VALUE), each.text))
    return examples


def _may_be_named(text: str) -> bool:
    """A look-alike's kind does not say what its matter is."""
    return says_who(text) or is_preference(text) or is_instruction(text, is_likely=True)


def pair_examples(
    rows: Sequence[Labelled], sentences: Sequence[str], embedder: Embedder | None, by: Embedder
) -> list[Pair]:
    """The pairs as the editor reads them, and as many of statements that merely sound alike, according to `by`."""
    pairs = []
    for row in rows:
        old, new = _side(row.earlier, row.old, "earlier", embedder), _side(row.later, row.new, "later", embedder)
        if old and new:
            pairs.append(Pair(row.author, CHANGE if row.change else LOOKALIKE, old, new))
    vectors = embedder.embed(sentences) if embedder else [None] * len(sentences)
    others = [Side(text, DAYS["earlier"], vector) for text, vector in zip(sentences, vectors, strict=True)]
    return [*pairs, *_unrelated(pairs, others, by)]


def _side(text: str, value: str, when: str, embedder: Embedder | None) -> Side | None:
    """The claim that holds the value, or else the statement that does."""
    found = episodes(Session(when, (Turn("t1", "user", text),), f"{DAYS[when]}T09:00:00Z"), embedder, Phrases(()))
    texts = [*(each.text for each in found), *(each.text for each in statements(text))]
    held = next((each for each in texts if value.lower() in each.lower()), None)
    return Side(held, DAYS[when], embedder.embed([held])[0] if embedder else None) if held else None


def _unrelated(pairs: Sequence[Pair], others: Sequence[Side], by: Embedder) -> Iterator[Pair]:
    """Each later statement, and each other sentence, after one of the sentences nearest to it."""
    generator = np.random.default_rng(0)
    vectors = by.embed([each.text for each in others])
    laters = [(pair.author, pair.new) for pair in pairs] + [(at % len(FILES), each) for at, each in enumerate(others)]
    for author, new in laters:
        nearest = np.argsort(-(vectors @ by.embed([new.text])[0]))
        old = others[nearest[1 + int(generator.exponential(4))]]
        # Two homes are a change, whoever wrote them.
        if not {"home", "job"}.intersection(old.matters, new.matters):
            yield Pair(author, UNRELATED, old, new)
