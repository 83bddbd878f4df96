"""Fit what is in `brain_pipeline/dream/embedded/data/` again: `python -m training [PART…]`."""

import argparse
import random
from collections.abc import Sequence

import torch

from brain_pipeline.dream.embedded.words import DATA
from brain_pipeline.models.embeddings import DEFAULT_MODEL, Embedder, load_embedder
from training import adapter, changes, corpus, reader, statements
from training.corpus import Conversation, Group, Label
from training.splices import spliced
from training.tables import fit_names
from training.vocabulary import write_vocabulary

PARTS = ("reader", "statements", "changes", "names")

_READER_ROUNDS, _STATEMENT_ROUNDS, _CHANGE_ROUNDS = 8, 3, 2
# One conversation in so many is left out of fitting, to measure on.
_LEFT_OUT = 16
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
    torch.set_num_threads(arguments.threads)
    for part in arguments.parts or PARTS:
        random.seed(0)
        torch.manual_seed(0)
        print(part, _fit(part, embedder) or "fitted", flush=True)


def _fit(part: str, embedder: Embedder) -> object:
    """Returns how often the part is right on the conversations that were left out, where it is measured on them."""
    every = [each for path in corpus.files("conversations") for each in corpus.conversations(path)]
    talks, left_out = [each for at, each in enumerate(every) if at % _LEFT_OUT], every[::_LEFT_OUT]
    groups = [each for path in corpus.files("changes") for each in corpus.groups(path)]
    single = [*(each for path in corpus.files("sentences") for each in corpus.sentences(path)), *_values(groups)]
    if part == "reader":
        write_vocabulary(text for each in (*talks, *single) for turn in each.turns for text, _ in turn)
        examples = reader.examples([*talks, *spliced(talks), *single], embedder)
        network = reader.fit(examples, reader.theme_centres(embedder), _READER_ROUNDS)
        reader.export(network, examples[0][0])
        return [reader.accuracy(network, each) for each in zip(*reader.examples(left_out, embedder), strict=True)]
    if part == "statements":
        tuned = statements.fit(statements.examples([*talks, *single]), embedder, _STATEMENT_ROUNDS)
        adapter.save(tuned, DATA / "statements.safetensors")
        return statements.accuracy(tuned, statements.examples(left_out))
    if part == "changes":
        pairs = changes.pairs(groups, talks, embedder)
        changes.fit_rough(pairs)
        adapter.save(changes.fit(pairs, embedder, _CHANGE_ROUNDS), DATA / "changes.safetensors")
    else:
        fit_names(embedder)
    return None


def _values(groups: Sequence[Group]) -> list[Conversation]:
    """A new value that was left out would leave the old one standing."""
    texts = [text for group in groups for mark, text in [("+", group.earlier), *group.later] if mark in ("+", "~")]
    return [corpus.alone(text, Label(grade=2, footing=0)) for text in texts[::_VALUES]]


if __name__ == "__main__":
    main()
