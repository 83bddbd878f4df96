import random
from statistics import fmean

import duckdb
import polars as pl
import pytest

from brain_pipeline.evals.intervals import difference
from brain_pipeline.warehouse.views import sql_file


def test_the_interval_is_students_over_users_however_many_questions_each_has():
    after = {(f"u{user}", f"q{number}"): float(user) for user in range(1, 7) for number in range(50)}
    found = difference(after, dict.fromkeys(after, 0.0))
    # The mean of 1 to 6 has a standard error of 0.7638, and t for 5 degrees of freedom is 2.571.
    assert (found.mean, found.margin) == (3.5, pytest.approx(0.7638 * 2.571, abs=0.005))


def test_it_covers_the_truth_as_often_as_it_says_when_a_users_questions_agree():
    chance, rows = random.Random(1), []
    for trial in range(5000):
        for _ in range(10):
            size = chance.randint(15, 25)
            rows.append({"trial": trial, "size": size, "total": size * chance.gauss() + size**0.5 * chance.gauss()})
    with duckdb.connect() as db:
        db.execute(sql_file("intervals.sql"))
        covers = "abs(sum(total) / sum(size)) < clustered_margin(total, size)"
        given = pl.DataFrame(rows).to_arrow()
        covered = db.from_arrow(given).aggregate(covers, "trial").fetchall()
    assert 0.94 < fmean(row[0] for row in covered) < 0.96
