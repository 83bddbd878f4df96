"""Fit what is in `brain_pipeline/dream/embedded/data/` again: `python -m training [PART…]`."""

import argparse
import random
from collections.abc import Sequence
from functools import cache

import torch

from brain_pipeline.models.embeddings import DEFAULT_MODEL, Embedder, load_embedder
from training import changes, corpus, reader, statements
from training.corpus import Conversation, Group, Label
from training.splices import spliced
from training.tables import fit_names
from training.vocabulary import write_vocabulary

PARTS = ("skimmer", "reader", "statements", "changes", "names")

_ROUNDS = {"skimmer": 8, "reader": 3, "statements": 3, "changes": 2}
# One value in so many, of those in `changes/`, is also an example of what is worth keeping.
_VALUES = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    if (embedder := load_embedder(DEFAULT_MODEL, download=True)) is None:
        parser.error(f"{DEFAULT_MODEL} could not be downloaded")
    # Every round reads the same sentences again.
    embedder.encode = cache(embedder.encode)
    torch.set_num_threads(arguments.threads)
    for part in arguments.parts or PARTS:
        random.seed(0)
        torch.manual_seed(0)
        _fit(part, embedder)


def _fit(part: str, embedder: Embedder) -> None:
    talks = [each for path in corpus.files("conversations") for each in corpus.conversations(path)]
    groups = [each for path in corpus.files("changes") for each in corpus.groups(path)]
    single = [*(each for path in corpus.files("sentences") for each in corpus.sentences(path)), *_values(groups)]
    if part == "skimmer":
        write_vocabulary(text for each in (*talks, *single) for turn in each.turns for text, _ in turn)
        reader.fit_skimmer([_round(talks, single, 1.0) for _ in range(_ROUNDS[part])], embedder)
    elif part == "reader":
        reader.fit_reader([_round(talks, single, 0.4) for _ in range(_ROUNDS[part])], embedder)
    elif part == "statements":
        statements.fit([*talks, *single], embedder, _ROUNDS[part])
    elif part == "changes":
        pairs = changes.pairs(groups, talks, embedder)
        changes.fit_rough(pairs)
        changes.fit(pairs, embedder, _ROUNDS[part])
    else:
        fit_names(embedder)


def _round(talks: Sequence[Conversation], single: Sequence[Conversation], share: float) -> list[Conversation]:
    """All the conversations, with `share` of the single sentences and some conversations that were cut together."""
    cut = spliced(random.sample(talks, round(share * len(talks) / 2)))
    return [*talks, *cut, *random.sample(single, round(share * len(single)))]


def _values(groups: Sequence[Group]) -> list[Conversation]:
    """A new value that was left out would leave the old one standing."""
    texts = [text for group in groups for mark, text in [("+", group.earlier), *group.later] if mark in ("+", "~")]
    return [corpus.alone(text, Label(grade=2, footing=0)) for text in texts[::_VALUES]]


if __name__ == "__main__":
    main()
