import csv
import io
import json
import re
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from brain_pipeline import Brain
from brain_pipeline.cli import cli
from brain_pipeline.gate.publish import RejectedError, publish_tree
from brain_pipeline.gate.stage import Origin
from brain_pipeline.models.calls import CallLog, Usage
from brain_pipeline.settings import ModelSettings
from brain_pipeline.warehouse.schema import LINEAGE, TABLES
from brain_pipeline.warehouse.tables import write_tables
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.tree import Tree
from tests.support import dream, run, session, store

DOCS = (Path(__file__).parents[2] / "docs" / "sql.md").read_text()


def sql(*arguments, **options):
    return CliRunner().invoke(cli, ["sql", *map(str, arguments)], **options)


@pytest.fixture
def nadia(home):
    """A user with a row in every view, all of whose own words and names hold `zorb`."""
    user = home.user("nadia")
    said = "Zorbton is near Leeds.", "Zorbia is my bike.", ("assistant", "I booked the zorb.")
    dream(user, session("zorb-1", *said, title="Zorb", project="/zorb", source="zorbchat"))
    draft = Draft(Published(user).read())
    town, bike = draft.named("Zorbton"), draft.named("Zorbia")
    town.relate(bike)
    bike.retire(bike.claims[0], "2026-03-02")
    bike.set("aliases", ["zorby"])
    bike.set("kind", "zorbkind")
    bike.add("I booked the zorb.", [Source.of_turn("zorb-1", "t3", "2026-03-01", "assistant", None)], "Zorbing")
    publish_tree(user, Tree(draft.files()), Origin.new(user, "Agent", Published(user).commit))
    with pytest.raises(RejectedError):
        publish_tree(user, Tree({"concepts/zorb.md": "Zorb."}), Origin.new(user, "Agent", Published(user).commit))
    CallLog(user).reserve(ModelSettings("openai/small"), "read", "openai/small", Usage(100, 0, 20))
    write_tables(user)
    return user


def test_the_ten_documented_queries_find_rows(nadia):
    queries = re.findall(r"```sql\n(.*?)```", DOCS, re.DOTALL)
    assert len(queries) == 10
    for query in queries:
        assert Brain().sql(query), query


def test_every_view_and_column_is_documented():
    for table in (*TABLES, LINEAGE):
        line = next(line for line in DOCS.splitlines() if line.startswith(f"| `{table.name}` |"))
        assert re.findall(r"`(\w+)`", line.split("|")[3]) == list(table.columns)


def test_the_copy_without_text_has_every_row_and_none_of_the_words(nadia, tmp_path):
    copy = tmp_path / "it's.duckdb"
    assert sql("--copy-without-text", copy).exit_code == 0
    assert b"zorb" not in copy.read_bytes().lower()
    with duckdb.connect(copy, read_only=True) as db:
        for table in (*TABLES, LINEAGE):
            found = db.execute(f"FROM {table.name}").fetchall()
            assert len(found) == len(Brain().sql(f"FROM {table.name}"))
            assert "zorb" not in repr(found).lower()
        assert db.execute("SELECT count(*) FROM citations JOIN turns USING (session_id, turn_id)").fetchall() == [(3,)]
        assert ("concept",) in db.execute("SELECT kind FROM pages").fetchall()


def test_all_users_are_covered_unless_one_is_named(home):
    for name in ("ana", "me"):
        store(home.user(name), session("s1", "Hello"))
    query = "SELECT user_id FROM turns ORDER BY 1"
    assert json.loads(sql("--json", query).stdout) == []
    assert json.loads(sql("--json", "--refresh", query).stdout) == [{"user_id": "ana"}, {"user_id": "me"}]
    assert json.loads(sql("--json", "--user", "me", "-", input=query).stdout) == [{"user_id": "me"}]
    assert "there is no user bo" in sql("--user", "bo", query).stderr


def test_another_clients_lock_on_the_file_does_not_matter(home):
    Brain().sql("SELECT 1")
    with duckdb.connect(home.warehouse):
        assert json.loads(run("sql", "--json", "SELECT count(*) AS n FROM lineage").stdout) == [{"n": 0}]


def test_json_keeps_every_column_and_every_digit():
    query = "SELECT 1.5 AS a, 2::HUGEINT << 100 AS a, DATE '2026-01-02' AS d, MAP {1: [0.25]} AS m, 'nan'::DOUBLE AS n"
    expected = [{"a": 1.5, "a_1": 2**101, "d": "2026-01-02", "m": {"1": [0.25]}, "n": None}]
    assert json.loads(sql("--json", query).stdout) == expected


def test_no_csv_cell_is_a_formula():
    query = """SELECT '=1+1' AS "@a", ' +1', '-x', e'\\t=1', 'a;=1', 'a-b, "c"', -5, NULL"""
    header, row = csv.reader(io.StringIO(sql("--format", "csv", query).stdout))
    assert header[0] == "'@a"
    assert row == ["'=1+1", "' +1", "'-x", "'\t'=1", "a;'=1", 'a-b, "c"', "-5", ""]


def test_a_table_is_short_and_says_so():
    lines = sql("SELECT range, chr(27) || repeat('x', 500) FROM range(5000)").stdout.splitlines()
    assert len(lines) == 1003
    assert "first 1,000 rows" in lines[-1]
    assert lines[2].split() == ["0", "x" * 99 + "…"]


def test_output_goes_to_a_new_file_in_the_format_of_its_ending(tmp_path):
    file = tmp_path / "out.parquet"
    assert sql("PIVOT (SELECT 'x' AS a) ON a;", "-o", file).exit_code == 0
    assert "already exists" in sql("SELECT 2", "-o", file).stderr
    assert pq.read_table(file).to_pylist() == [{"x": 1}]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT nope FROM turns", "nope"),
        ("SELECT error('late') FROM range(2)", "late"),
        ("", "read-only"),
        ("DROP VIEW turns", "read-only"),
        ("SELECT 1; COPY (SELECT 1) TO 'out.csv'", "read-only"),
        ("EXPLAIN ANALYZE COPY (SELECT 1) TO 'out.csv'", "read-only"),
        ("COPY (PIVOT (SELECT 1 AS a) ON a) TO 'out.csv'", "Error"),
    ],
)
def test_a_bad_query_fails_in_one_line_and_writes_nothing(tmp_path, monkeypatch, query, cause):
    monkeypatch.chdir(tmp_path)
    result = sql("--json", query)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr
    assert not (tmp_path / "out.csv").exists()
