"""Fit the weights of search's signals. Run `python -m benchmarks.fit_search --help`.

It prints Recall@10 with each user left out of the fit in turn, and `--write` stores the weights fitted to all.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from benchmarks.recall import Person, Question, add_set_arguments, dreamed
from brain_pipeline.recall.search.follower import Follower
from brain_pipeline.recall.search.ranking import WEIGHTS_FILE
from brain_pipeline.recall.search.searcher import look
from brain_pipeline.recall.search.signals import Signals
from brain_pipeline.recall.search.terms import keywords
from brain_pipeline.sessions.sentences import sentences
from brain_pipeline.sessions.store import Store

# Public questions are nearly all about what a person said. Look-ups made from the sessions themselves keep the rest
# findable, and count for this much beside each set's 1.
LOOK_UPS = "look-ups"
_LOOK_UP_SHARE = 0.25
_LOOK_UPS_PER_USER = 40
_SHRINKAGE = 0.01
# The embedded editor's summaries and titles only repeat the turns' words, so a fit finds no use for them. Those of a
# language model or a person add words, and these least weights let them count.
_FLOORS = {"keywords_in_summary": 0.3, "keywords_in_subject": 0.5}

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    group: str
    user: str
    signals: Signals
    # Which of the candidates are evidence, and how many turns are.
    relevant: Array
    wanted: int


def look_ups(person: Person) -> list[Question]:
    """A few words of one sentence, from anywhere in any turn. Half come with a word that is not in it."""
    chance = random.Random(person.brain.user.name)
    with Store(person.brain.user) as store:
        turns = [(session.id, turn) for session in store.sessions() for turn in session.turns]
    held = [set(keywords(turn.text)) for _, turn in turns]
    found = []
    for session, turn in chance.sample(turns, len(turns)):
        words = _telling_words(chance.choice(sentences(turn.text) or [""]))
        if len(words) < 4:
            continue
        asked = [words[place] for place in sorted(chance.sample(range(len(words)), 4))]
        wanted = set(keywords(" ".join(asked)))
        if sum(wanted <= terms for terms in held) > 1:
            continue
        stray = _telling_words(chance.choice(turns)[1].text)
        if stray and chance.random() < 0.5:
            asked.append(chance.choice(stray))
        opening = "What did you say about " if turn.role == "assistant" and chance.random() < 0.5 else ""
        found.append(Question(opening + " ".join(asked), turn.role, frozenset({(session, turn.id)})))
        if len(found) == _LOOK_UPS_PER_USER:
            break
    return found


def _telling_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"\w{3,}", text)) if keywords(word)]


def examples(person: Person, *, with_model: bool) -> list[Example]:
    view = Follower(person.brain.user).view()
    if not with_model:
        view.embedder = None
    elif view.embedder is None:
        raise SystemExit("the embedding model is needed")
    found = []
    for group, questions in ((person.set_name, person.questions), (LOOK_UPS, look_ups(person))):
        for question in questions:
            _, candidates = look(view, question.text, view.searchable, 10)
            relevant = np.array([view.address(row) in question.evidence for row in candidates.rows], np.float64)
            found.append(Example(group, person.brain.user.name, candidates.signals, relevant, len(question.evidence)))
    return found


def table(example: Example, names: list[str]) -> Array:
    absent = np.zeros(len(example.relevant))
    return np.array([example.signals.get(name, absent) for name in names], np.float64).T


def fit(given: list[Example], names: list[str]) -> Array:
    """Newton's method on the cross-entropy of a softmax over each query's candidates. Each set counts the same."""
    given = [example for example in given if example.relevant.any()]
    groups = np.array([example.group for example in given])
    shares = np.array([(_LOOK_UP_SHARE if group == LOOK_UPS else 1) / (groups == group).sum() for group in groups])
    sizes = [len(example.relevant) for example in given]
    starts, query = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(given)), sizes)
    signals = np.concatenate([table(example, names) for example in given])
    target = np.concatenate([example.relevant / example.relevant.sum() for example in given])
    share = (shares / shares.sum())[query]
    signals -= (np.add.reduceat(signals, starts) / np.array(sizes)[:, None])[query]
    penalty = _SHRINKAGE * (signals.var(axis=0) + 1e-3)
    weights = np.zeros(len(names))
    for _ in range(50):
        scores = signals @ weights
        chances = np.exp(scores - np.maximum.reduceat(scores, starts)[query])
        chances /= np.add.reduceat(chances, starts)[query]
        centred = signals - np.add.reduceat(signals * chances[:, None], starts)[query]
        curvature = (centred.T * share * chances) @ centred + np.diag(penalty)
        slope = signals.T @ (share * (chances - target)) + penalty * weights
        step = np.linalg.solve(curvature, slope)
        # Far from the optimum a whole step overshoots.
        weights -= step / (1 + slope @ step)
        if slope @ step < 1e-6:
            break
    return np.maximum(weights, [_FLOORS.get(name, -np.inf) for name in names])


def recall(example: Example, names: list[str], weights: Array) -> float:
    return float(example.relevant[np.argsort(-table(example, names) @ weights)[:10]].sum()) / example.wanted


def left_out(given: list[Example], names: list[str]) -> dict[str, float]:
    recalls = defaultdict(list)
    for user in dict.fromkeys(example.user for example in given):
        weights = fit([example for example in given if example.user != user], names)
        for example in given:
            if example.user == user:
                recalls[example.group].append(recall(example, names, weights))
    return {group: mean(values) for group, values in recalls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_arguments(parser)
    parser.add_argument("--write", action="store_true", help=f"replace the package's {WEIGHTS_FILE.name}")
    arguments = parser.parse_args()
    fitted = {}
    with dreamed(arguments.sets, arguments.home) as people:
        if len(people) < 2:
            raise SystemExit("leaving a user out takes at least two users")
        for ranker in ("hybrid", "keywords"):
            given = [example for person in people for example in examples(person, with_model=ranker == "hybrid")]
            names = list(dict.fromkeys(name for example in given for name in example.signals))
            fitted[ranker] = dict(zip(names, fit(given, names).round(2).tolist(), strict=True))
            recalls = ", ".join(f"{group} {value:.3f}" for group, value in left_out(given, names).items())
            print(f"{ranker}: Recall@10 on left-out users: {recalls}")
    if arguments.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
