"""A set's results as the warehouse's views give them, in tables for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from brain_pipeline.errors import BrainError
from brain_pipeline.evals.arms import ARMS, NO_WIKI, WIKI
from brain_pipeline.evals.contexts import MAIN_BUDGET
from brain_pipeline.home import Home
from brain_pipeline.warehouse.query import fetch
from brain_pipeline.warehouse.views import literal
from brain_pipeline.wiki.markup import one_line

Row = dict[str, Any]

ALL, ACROSS = "all", "across sessions"
STAGES = ("not stored", "not extracted", "not on a page", "not retrieved", "misread")

# In the order shown. The first are shares, which are shown as percentages.
_SHARES = {
    "recall_at_10": "Recall@10",
    "evidence_recall": "Evidence recall",
    "answer_in_context": "Answer in context",
    "correctness": "Correctness",
    "currency": "Currency",
    "abstention": "Abstention",
    "touched_evidence": "Touched evidence",
}
_AMOUNTS = {
    "context_tokens": ("Tokens of context", ",.0f"),
    "tokens": ("Tokens an answer", ",.0f"),
    "cost": ("Cost an answer", ".4f"),
    "seconds": ("Seconds an answer", ".1f"),
}


@dataclass(frozen=True)
class Grid:
    title: str
    headers: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Report:
    name: str
    users: int
    questions: int
    # The rows of `eval_scores` and `eval_lifts`, and the gold turns by arm, budget and the stage that lost them.
    scores: list[Row]
    lifts: list[Row]
    misses: list[Row]

    def __str__(self) -> str:
        tables = (
            f"{grid.title}\n{tabulate(grid.rows, grid.headers, disable_numparse=True, colalign=_aligned(grid))}"
            for grid in self.grids()
        )
        return "\n\n".join([f"{self.name}: {self.about}", *tables])

    @property
    def about(self) -> str:
        unit, users = ("user", f"{self.users:,} users") if self.users > 1 else ("question", "one user")
        return f"{self.questions:,} questions of {users}. Shares are in percent, ± a 95% interval clustered by {unit}."

    @property
    def categories(self) -> list[str]:
        return sorted({row["category"] for row in self.scores}, key=lambda name: (name != ALL, name != ACROSS, name))

    def score(self, category: str, metric: str, budget: int | None, arm: str) -> Row | None:
        return _find(self.scores, category=category, metric=metric, budget=budget, arm=arm)

    def lift(self, category: str, metric: str, budget: int | None) -> Row | None:
        return _find(self.lifts, category=category, metric=metric, budget=budget, against=NO_WIKI)

    def grids(self) -> Iterator[Grid]:
        measured = {(row["metric"], row["budget"]) for row in self.scores}
        overall = [
            (_label(metric, budget), ALL, metric, budget)
            for metric in [*_SHARES, *_AMOUNTS]
            for budget in sorted((each for name, each in measured if name == metric), key=lambda each: each or 1e9)
        ]
        across = [(label, ACROSS, metric, budget) for label, _, metric, budget in overall if metric in _SHARES]
        tables = {
            "All questions": overall,
            "Multi-hop, multi-session and update questions": across,
            f"Evidence recall at {MAIN_BUDGET} tokens": self._by_category("evidence_recall", MAIN_BUDGET),
            "Correctness": self._by_category("correctness", None),
        }
        arms = [arm for arm in ARMS if _find(self.scores, arm=arm)]
        for title, lines in tables.items():
            if rows := list(filter(None, (self._row(arms, *line) for line in lines))):
                yield Grid(title, ["", "n", *arms, f"{WIKI} − {NO_WIKI}"], rows)
        if rows := list(self._misses()):
            yield Grid("Gold turns, by the stage that lost them", ["", "not lost", *STAGES], rows)

    def _by_category(self, metric: str, budget: int | None) -> list[tuple[str, str, str, int | None]]:
        return [(one_line(name), name, metric, budget) for name in self.categories if name not in (ALL, ACROSS)]

    def _row(self, arms: Sequence[str], label: str, category: str, metric: str, budget: int | None) -> list[str]:
        if not any(scores := [self.score(category, metric, budget, arm) for arm in arms]):
            return []
        count = max(score["questions"] for score in scores if score)
        cells = [shown(metric, score, "mean") for score in scores]
        return [label, f"{count:,}", *cells, shown(metric, self.lift(category, metric, budget), "lift")]

    def _misses(self) -> Iterator[list[str]]:
        for budget, label in ((MAIN_BUDGET, f"at {MAIN_BUDGET} tokens"), (None, "as read")):
            for arm in ARMS:
                found = [_find(self.misses, arm=arm, budget=budget, lost_at=stage) for stage in (None, *STAGES)]
                if any(found):
                    yield [f"{arm}, {label}", *(f"{row['turns'] if row else 0:,}" for row in found)]


def report(home: Home, name: str) -> Report:
    of_set = f"WHERE eval_set = {literal(name)}"
    counts = "count(DISTINCT user_id) AS users, count(DISTINCT (user_id, question_id)) AS questions"
    [size] = fetch(home, f"SELECT {counts} FROM eval_results {of_set}")
    if not size["questions"]:
        raise BrainError(f"there are no results for {name}: `brain eval run FOLDER` makes them")
    return Report(
        name,
        **size,
        scores=fetch(home, f"FROM eval_scores {of_set} ORDER BY ALL"),
        lifts=fetch(home, f"FROM eval_lifts {of_set} ORDER BY ALL"),
        misses=fetch(
            home,
            f"SELECT arm, budget, lost_at, count(*) AS turns FROM eval_evidence {of_set} GROUP BY ALL ORDER BY ALL",
        ),
    )


def shown(metric: str, row: Row | None, column: str) -> str:
    if row is None:
        return ""
    scale, style = (100, ".1f") if metric in _SHARES else (1, _AMOUNTS[metric][1])
    margin = "" if row["margin"] is None else f" ± {scale * row['margin']:{style}}"
    return f"{scale * row[column]:{'+z' if column == 'lift' else ''}{style}}{margin}"


def _label(metric: str, budget: int | None) -> str:
    name = _SHARES.get(metric) or _AMOUNTS[metric][0]
    if budget:
        return f"{name} at {budget:,}"
    return f"{name}, no budget" if metric in ("evidence_recall", "answer_in_context", "context_tokens") else name


def _find(rows: Sequence[Row], **wanted: object) -> Row | None:
    return next((row for row in rows if wanted.items() <= row.items()), None)


def _aligned(grid: Grid) -> list[str]:
    return ["left", *["right"] * (len(grid.headers) - 1)]
