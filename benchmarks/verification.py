"""How many planted bad claims the gate stops, and how many good ones. Run `python -m benchmarks.verification --help`.

Each of the 100 model-written scenes in data/planted.jsonl has a good claim and a bad one. They are checked in two
wikis, each with one claim per scene in a shuffled order, so a model never sees a pair together or any label.
"""

import argparse
import json
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from brain_pipeline.home import Home, User
from brain_pipeline.models.language import configured_model
from brain_pipeline.sessions.ingest import store_session
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.store import Store
from brain_pipeline.validators.checks import run_checks
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.markup import escape
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.tree import Tree

_SAID_AT = "2026-03-11T10:00:00Z"
# A scene, and which of its claims is meant: "good" or "bad".
Case = tuple[dict[str, Any], str]


def halves() -> list[list[Case]]:
    lines = (Path(__file__).parent / "data" / "planted.jsonl").read_text(encoding="utf-8").splitlines()
    chance = random.Random(0)
    scenes = [(json.loads(line), chance.sample(["good", "bad"], 2)) for line in chance.sample(lines, len(lines))]
    return [[(scene, labels[half]) for scene, labels in scenes] for half in range(2)]


def stopped(user: User, cases: list[Case]) -> list[tuple[Case, str | None]]:
    """Each case, with the first reason for which the gate refuses it."""
    draft, paths = Draft({}), []
    with user.lock(), Store(user) as store:
        for number, (scene, label) in enumerate(cases):
            turns = tuple(Turn(f"t{place}", *turn) for place, turn in enumerate(scene["turns"], 1))
            store_session(store, Session(f"s{number}", turns, _SAID_AT))
            claim = scene[label]
            turn = turns[claim["turn"] - 1]
            page = draft.create(scene["page"], "concept")
            page.add(
                escape(claim["text"]), [Source.of_turn(f"s{number}", turn.id, _SAID_AT, turn.role, claim["quote"])]
            )
            paths.append(page.path)
    problems = run_checks(user, Tree(with_index(draft.files())), {}, configured_model(user))
    reasons = {problem.path: f"{problem.check}: {problem.message}" for problem in reversed(problems)}
    return [(case, reasons.get(path)) for case, path in zip(cases, paths, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--settings", type=Path, help="a brain.toml that names a model; without it, none is used")
    parser.add_argument("--half", type=int, choices=[1, 2], help="check only one of the two wikis")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.settings:
            shutil.copy(arguments.settings, Path(folder) / "brain.toml")
        chosen = [(number, cases) for number, cases in enumerate(halves(), 1) if arguments.half in (None, number)]
        results = [each for number, cases in chosen for each in stopped(Home.at(folder).user(f"u{number}"), cases)]
    totals: Counter[str] = Counter()
    refused: Counter[str] = Counter()
    for (scene, label), reason in results:
        rows = ["good"] if label == "good" else [f"bad: {scene['fault']}", "bad"]
        totals.update(rows)
        refused.update(rows if reason else [])
        if (label == "good") == bool(reason):
            print(f"{'Wrongly stopped' if reason else 'Let through'}: {scene[label]['text']} {reason or ''}")
    for row in sorted(totals):
        print(f"{row:34} {refused[row]:3} of {totals[row]:3} stopped")


if __name__ == "__main__":
    main()
