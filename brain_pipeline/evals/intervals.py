"""Paired differences, by the same SQL as the warehouse's views."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from brain_pipeline.warehouse.views import sql_file

# By user and question.
Scores = Mapping[tuple[str, str], float]

# With fewer, an interval by user is too wide to show anything, and each question is taken as independent.
_ENOUGH_USERS = 5


@dataclass(frozen=True)
class Difference:
    mean: float
    # Half the width of the 95% interval. None for a single question.
    margin: float | None
    questions: int


def difference(after: Scores, before: Scores) -> Difference | None:
    """The mean gain over the questions that both have."""
    if not (shared := after.keys() & before.keys()):
        return None
    by_user = len({user for user, _ in shared}) >= _ENOUGH_USERS
    clusters: dict[object, list[float]] = defaultdict(list)
    for key in shared:
        clusters[key[0] if by_user else key].append(after[key] - before[key])
    with duckdb.connect() as db:
        db.execute(sql_file("intervals.sql"))
        [(mean, margin)] = db.execute(
            "SELECT sum(total) / sum(size), clustered_margin(total, size)"
            " FROM (SELECT unnest(?::DOUBLE[]) AS total, unnest(?::DOUBLE[]) AS size)",
            [list(map(sum, clusters.values())), list(map(len, clusters.values()))],
        ).fetchall()
    return Difference(mean, margin, len(shared))
