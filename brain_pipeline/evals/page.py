"""The report as one HTML file, which has no script and loads nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from brain_pipeline.evals.arms import ARMS, NO_WIKI, WIKI
from brain_pipeline.evals.contexts import BUDGETS, MAIN_BUDGET
from brain_pipeline.evals.report import ALL, Report, Row, shown
from brain_pipeline.home import Home
from brain_pipeline.warehouse.query import fetch
from brain_pipeline.warehouse.views import literal

# Of each category, so that the file of a large set still opens.
_MOST_QUESTIONS = 200


@dataclass(frozen=True)
class _Mark:
    """A value with its interval, each as a percentage of the chart's width."""

    label: str
    arm: str
    text: str
    value: float
    low: float
    high: float


def html(home: Home, reports: Sequence[Report]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    sets = [
        {"report": each, "bars": _bars(each), "lifts": _lifts(each), "categories": _questions(home, each.name)}
        for each in reports
    ]
    return template.render(sets=sets, budget=MAIN_BUDGET, most=_MOST_QUESTIONS)


def _bars(report: Report) -> list[_Mark]:
    return [
        _mark(f"{budget:,} · {arm}", arm, row, "mean", 0, 100)
        for budget in BUDGETS
        for arm in ARMS
        if (row := report.score(ALL, "evidence_recall", budget, arm))
    ]


def _lifts(report: Report) -> list[_Mark]:
    rows = list(filter(None, (report.lift(name, "evidence_recall", MAIN_BUDGET) for name in report.categories)))
    reach = max([0.05, *(abs(row["lift"]) + (row["margin"] or 0) for row in rows)])
    return [_mark(row["category"], WIKI, row, "lift", 50, 48 / reach) for row in rows]


def _mark(label: str, arm: str, row: Row, column: str, zero: float, scale: float) -> _Mark:
    margin = row["margin"] or 0
    places = (round(min(100, max(0, zero + scale * (row[column] + side * margin))), 1) for side in (0, -1, 1))
    return _Mark(label, arm, shown("evidence_recall", row, column), *places)


def _questions(home: Home, name: str) -> dict[str, list[dict[str, Any]]]:
    """By category, with those on which the wiki matters most, either way, first."""
    of_set = f"WHERE eval_set = {literal(name)}"
    questions: dict[tuple[str, str], dict[str, Any]] = {}
    for row in fetch(home, f"FROM eval_results {of_set} ORDER BY category, user_id, question_id"):
        question = questions.setdefault((row["user_id"], row["question_id"]), row | {"arms": {}, "evidence": {}})
        question["arms"][row["arm"]] = row | {"context": None}
    paired = f"{of_set} AND budget = {MAIN_BUDGET} AND arm IN ('{WIKI}', '{NO_WIKI}')"
    for row in fetch(home, f"FROM eval_contexts {paired}"):
        questions[row["user_id"], row["question_id"]]["arms"][row["arm"]]["context"] = row["context"]
    for row in fetch(home, f"FROM eval_evidence {paired} ORDER BY session_id, turn_id"):
        evidence = questions[row["user_id"], row["question_id"]]["evidence"]
        evidence.setdefault((row["session_id"], row["turn_id"]), row)[row["arm"]] = row["lost_at"] or "shown"
    categories = defaultdict(list)
    for question in questions.values():
        question["arms"] = {arm: question["arms"][arm] for arm in ARMS if arm in question["arms"]}
        on, off = (question["arms"][arm]["evidence_recall"] for arm in (WIKI, NO_WIKI))
        categories[question["category"]].append(question | {"on": on, "off": off})
    return {
        category: sorted(listed, key=lambda each: (-abs((each["on"] or 0) - (each["off"] or 0)), each["on"] or 0))
        for category, listed in categories.items()
    }
