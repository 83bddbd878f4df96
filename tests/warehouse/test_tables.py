import shutil
import threading
from pathlib import Path

import duckdb
import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.gate.publish import RejectedError, publish_tree
from brain_pipeline.gate.stage import Origin
from brain_pipeline.home import Home
from brain_pipeline.sessions.intake import remove
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.store import Store
from brain_pipeline.warehouse import segments
from brain_pipeline.warehouse.schema import LINEAGE, TABLES
from brain_pipeline.warehouse.tables import purge, write_tables
from brain_pipeline.wiki.history import commits
from brain_pipeline.wiki.published import Published, published_commit
from brain_pipeline.wiki.tree import Tree
from tests.support import dream, edit, session, store, traces


def rows(home, query, **options):
    return [tuple(row.values()) for row in Brain(home.path).sql(query, **options)]


def numbered(name, count):
    return session(name, *(f"Line {n}" for n in range(count)))


def test_lineage_leads_from_each_citation_to_the_run_that_added_it(home, user):
    dream(user, session("s1", "Bees swarm in May."))
    write_tables(user)
    dream(user, session("s2", "Bees need water.", "Bees swarm in May.", day="2026-04-01", title="Again"))
    write_tables(user)
    second, first = commits(user, published_commit(user))
    query = (
        "SELECT claim, fact, turn_text, session_id, turn_id, session_title, run_id, commit FROM lineage ORDER BY ALL"
    )
    expected = [
        (*["Bees need water."] * 3, "s2", "t1", "Again", second.id, second.commit),
        (*["Bees swarm in May."] * 3, "s1", "t1", None, first.id, first.commit),
        (*["Bees swarm in May."] * 3, "s2", "t2", "Again", second.id, second.commit),
    ]
    assert rows(home, query) == expected
    assert rows(home, "SELECT run_id FROM claims ORDER BY line") == [(first.id,), (second.id,)]
    purge(user)
    assert rows(home, query) == expected


def test_a_hand_edit_is_in_the_lineage_without_a_fact(home, user):
    dream(user, session("s1", "Bees swarm in May."))
    edit(user, "concepts/bees.md", "## Facts\n", "## Facts\n- Hives face south.\n")
    dream(user)
    write_tables(user)
    assert rows(home, "SELECT role, writer, fact_id FROM lineage WHERE claim LIKE 'Hives%'") == [("edit", "Edit", None)]


def test_a_rejected_run_is_listed_with_the_check_that_stopped_it(home, user):
    dream(user, session("s1", "Bees swarm in May."))
    published = Published(user)
    files = published.read()
    files["concepts/bees.md"] = files["concepts/bees.md"].replace("## Facts\n", "## Facts\n- Uncited.\n")
    with pytest.raises(RejectedError):
        publish_tree(user, Tree(files), Origin.new(user, "Agent", published.commit))
    write_tables(user)
    query = "SELECT status, commit, name FROM runs JOIN checks USING (user_id, run_id) WHERE NOT passed"
    assert rows(home, query) == [("rejected", None, "claims_cited")]


def test_rewound_turns_and_suppressed_facts_leave_the_views(home, user):
    dream(user, session("s1", "Bees swarm.", "Wasps sting."), session("s2", "Ants march."))
    write_tables(user)
    with Ledger(user) as ledger:
        ledger.suppress([("brain://sessions/s2#t1", "Ants march.")])
    dream(user, session("s1", "Bees swarm.", updated_at="2026-03-02T00:00:00Z"))
    write_tables(user)
    assert rows(home, "SELECT text FROM turns ORDER BY 1") == [("Ants march.",), ("Bees swarm.",)]
    assert rows(home, "SELECT text FROM facts") == [("Bees swarm.",)]
    assert not rows(home, "FROM pages WHERE name = 'wasps'")


def test_one_new_session_costs_its_own_rows_and_no_change_costs_none(home, user):
    store(user, *(numbered(f"s{n}", 100) for n in range(30)))
    write_tables(user)
    (large,) = user.derived.glob("tables/turns-*/*")
    store(user, numbered("new", 5))
    assert write_tables(user) == 1 + 5
    (small,) = set(large.parent.iterdir()) - {large}
    assert small.stat().st_size < large.stat().st_size
    before = sorted(home.path.rglob("*.parquet"))
    assert write_tables(user) == 0
    assert sorted(home.path.rglob("*.parquet")) == before


def test_files_do_not_pile_up_and_removed_sessions_stay_removed(home, user, monkeypatch):
    for name, value in {"SETTLE_SECONDS": 0, "GRACE_SECONDS": 0, "_SMALL_ROWS": 1, "_FILE_ROWS": 64}.items():
        monkeypatch.setattr(segments, name, value)
    expected = {}
    for step in range(40):
        name = f"s{step * 7 % 17}"
        if step % 5 == 4 and expected.pop(name, None):
            with Store(user) as opened:
                remove(opened, name)
        else:
            expected[name] = expected.get(name, 3) + 1
            store(user, numbered(name, expected[name]))
        write_tables(user)
        if step % 4 == 3:
            assert dict(rows(home, "SELECT session_id, count(*) FROM turns GROUP BY 1")) == expected
    assert len(list(user.derived.glob("tables/turns-*/*"))) < 12


def test_an_open_connection_sees_every_write_whole_and_blocks_none(home, user, monkeypatch):
    monkeypatch.setattr(segments, "SETTLE_SECONDS", 0.3)
    store(user, numbered("s1", 10))
    write_tables(user)

    def grow():
        for step in range(2, 30):
            store(user, numbered("s1", 10 * step))
            write_tables(user)

    writer, seen = threading.Thread(target=grow), []
    with duckdb.connect(home.warehouse) as db:
        writer.start()
        while not seen or writer.is_alive():
            seen += db.execute("SELECT count(*), count(DISTINCT turn_id) FROM turns").fetchall()
        assert db.execute("SELECT count(*) FROM turns").fetchall() == [(290,)]
    assert all(count == distinct and count % 10 == 0 for count, distinct in seen)
    assert seen == sorted(seen)


def test_a_replaced_file_is_hidden_from_new_queries_and_still_opens_for_running_ones(home, user, monkeypatch):
    monkeypatch.setattr(segments, "SETTLE_SECONDS", 0)
    store(user, numbered("s1", 1))
    write_tables(user)
    (old,) = user.derived.glob("tables/turns-*/*")
    store(user, numbered("s1", 2))
    write_tables(user)
    write_tables(user)
    assert rows(home, f"SELECT count(*) FROM '{old}'") == [(1,)]
    assert rows(home, f"SELECT count(*) FROM glob('{old.parent}/**')") == [(1,)]


@pytest.mark.parametrize("survived", [1, 8, 19])
def test_the_next_write_completes_one_that_crashed(home, user, monkeypatch, survived):
    dream(user, session("s1", "Bees swarm."))
    write_tables(user)
    dream(user, session("s1", "Bees swarm.", "Bees dance."))
    replace, budget = Path.replace, iter(range(survived))

    def failing(self, target):
        if next(budget, None) is None:
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        with pytest.raises(KeyboardInterrupt):
            write_tables(user)
    assert rows(home, "SELECT turn_id FROM lineage ORDER BY 1") == [("t1",)]
    write_tables(user)
    assert rows(home, "SELECT turn_text FROM lineage ORDER BY turn_id") == [("Bees swarm.",), ("Bees dance.",)]


def test_purge_leaves_no_trace_of_what_is_gone(home, user):
    store(user, session("zorblax", "Zorblax is my doctor."), session("s2", "Bees swarm."))
    write_tables(user)
    with Store(user) as opened:
        remove(opened, "zorblax")
    write_tables(user)
    assert traces(home, "zorblax")
    purge(user)
    assert traces(home, "zorblax") == []
    assert rows(home, "SELECT text FROM turns") == [("Bees swarm.",)]


def test_every_view_works_without_data_and_after_the_last_user_is_deleted(home, user):
    dream(user, session("s1", "Bees swarm."))
    write_tables(user)
    shutil.rmtree(user.path)
    assert purge(user) == 0
    assert not user.path.exists()
    with duckdb.connect(home.warehouse, read_only=True) as db:
        for table in (*TABLES, LINEAGE):
            assert db.execute(f"FROM {table.name}").fetchall() == []
            assert [column[0] for column in db.description] == ["user_id", *table.columns]


@pytest.mark.parametrize(("folder", "name"), [('o\'brien "[1]" *? {a}', "NULL"), ("user_id=x/é %20", "007")])
def test_a_home_can_move_to_any_path(home, tmp_path, folder, name):
    dream(user := home.user(name), session("s1", "Bees swarm."))
    write_tables(user)
    moved = Home.at(shutil.move(home.path, tmp_path / folder / "home"))
    assert rows(moved, "SELECT user_id, claim FROM lineage", user=name) == [(name, "Bees swarm.")]
    with duckdb.connect(moved.warehouse, read_only=True) as db:
        assert db.execute("SELECT user_id FROM turns").fetchall() == [(name,)]


def test_a_path_that_duckdb_cannot_read_fails_queries_but_no_dream(tmp_path):
    home = Home.at(tmp_path / "back\\slash")
    dream(user := home.user("me"), session("s1", "Bees swarm."))
    assert write_tables(user) > 0
    with pytest.raises(BrainError, match="backslash"):
        rows(home, "FROM turns")


def test_a_query_about_one_user_opens_no_file_of_another(home):
    for name in ("ana", "bo"):
        dream(user := home.user(name), session("s1", f"Bees like {name}."))
        write_tables(user)
    for file in home.user("bo").derived.rglob("*.parquet"):
        file.write_bytes(b"damaged")
    assert rows(home, "SELECT claim FROM lineage WHERE user_id = 'ana'") == [("Bees like ana.",)]
    assert rows(home, "SELECT claim FROM lineage", user="ana") == [("Bees like ana.",)]
