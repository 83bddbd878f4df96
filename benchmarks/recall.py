"""Recall@10 of `brain search`, after a whole Dream. Run `python -m benchmarks.recall --help`.

A set is a folder with one folder per user, which holds `sessions.jsonl` and `questions.jsonl`.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from brain_pipeline import Brain
from brain_pipeline.recall.search.searcher import NO_GOOD_MATCH


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    # Sessions and turns.
    evidence: frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Person:
    set_name: str
    brain: Brain
    questions: list[Question]


def add_set_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET", help="a folder of users")
    parser.add_argument("--home", type=Path, help="keep the brains here, so that the next run need not dream again")


@contextmanager
def dreamed(sets: list[Path], home: Path | None) -> Iterator[list[Person]]:
    """Every user of some sets, with the questions that have evidence."""
    people = []
    with tempfile.TemporaryDirectory() as scratch:
        for folder in sets:
            if not (files := sorted(folder.glob("*/questions.jsonl"))):
                raise SystemExit(f"{folder} has no <user>/questions.jsonl")
            for file in files:
                brain = Brain(home or scratch, f"{folder.name}.{file.parent.name}")
                brain.dream(file.with_name("sessions.jsonl"))
                people.append(Person(folder.name, brain, _questions(file)))
        yield people


def _questions(file: Path) -> list[Question]:
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
    return [
        Question(
            row["question"], str(row.get("category")), frozenset((e["session"], e["turn"]) for e in row["evidence"])
        )
        for row in rows
        if row.get("evidence")
    ]


def report(name: str, people: list[Person], strangers: list[Question]) -> None:
    recalls: dict[str, list[float]] = defaultdict(list)
    seconds, doubted, refused = [], [], []
    for person in people:
        for question in person.questions:
            start = time.process_time()
            found = person.brain.search(question.text)
            seconds.append(time.process_time() - start)
            share = len(question.evidence & {(hit.session, hit.turn) for hit in found.hits}) / len(question.evidence)
            recalls[question.category].append(share)
            doubted.append(_says_no_match(found.notes))
        refused += [_says_no_match(person.brain.search(question.text).notes) for question in strangers]
    every = [share for shares in recalls.values() for share in shares]
    print(f"{name}: Recall@10 {mean(every):.3f} over {len(every)} questions of {len(people)} users")
    for category, shares in sorted(recalls.items()):
        print(f"  {category:28}{mean(shares):.3f}{len(shares):6}")
    print(f"  median CPU time of a search: {median(seconds) * 1000:.1f} ms")
    others = f", and for {mean(refused):.0%} of those of the other sets" if refused else ""
    print(f'  "{NO_GOOD_MATCH}" for {mean(doubted):.0%} of these questions{others}')


def _says_no_match(notes: list[str]) -> bool:
    return any(note.startswith(NO_GOOD_MATCH) for note in notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_arguments(parser)
    arguments = parser.parse_args()
    with dreamed(arguments.sets, arguments.home) as people:
        for name in dict.fromkeys(person.set_name for person in people):
            strangers = [question for person in people if person.set_name != name for question in person.questions]
            report(
                name, [person for person in people if person.set_name == name], strangers[:: len(strangers) // 50 + 1]
            )


if __name__ == "__main__":
    main()
