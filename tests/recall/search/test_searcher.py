import json
import subprocess
import sys
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_pipeline.errors import BrainError
from brain_pipeline.recall.search.index import index_pages, update_index
from brain_pipeline.recall.search.searcher import NO_GOOD_MATCH, Searcher
from brain_pipeline.sessions.model import Session, Turn
from tests.support import FirstWordEditor, dream, run, session, store

PADDING = "Here are some general points about planning the work and keeping it on track. " * 60
HISTORY = [
    session("pets", "I adopted a beagle called Biscuit.", ("assistant", "Congratulations!"), day="2026-01-10"),
    session(
        "deploy",
        "Why does the deploy fail?",
        ("tool", "pool.py:88 ERR_POOL_4032: could not obtain a connection in time"),
        ("assistant", f"{PADDING}Raise maxPoolSize, then restart the bouncer with a drain. {PADDING}"),
        "The deploy had a connection problem last time too.",
        day="2026-02-10",
        project="/srv/code/harbour",
        source="claude-code",
    ),
    session("trip", "来週は京都でワークショップを開きます。", "I booked the night train to Vienna.", day="2026-03-10"),
    session("undated", "My sister teaches the violin.", day=None),
]


def searcher_of(user, *sessions):
    store(user, *sessions)
    update_index(user, {})
    return Searcher(user)


def found(searcher, query, **options):
    return [f"{hit.session}#{hit.turn}" for hit in searcher.search(query, **options).hits]


def test_a_turn_is_found_by_its_meaning(user, embedder):
    result = searcher_of(user, *HISTORY).search("what kind of dog do I own?")
    hit = result.hits[0]
    assert (hit.uri, hit.date, hit.role, hit.text) == ("brain://sessions/pets#t1", "2026-01-10", "user", hit.excerpt)
    assert (hit.before, hit.after.text) == (None, "Congratulations!")
    assert result.notes == []


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("ERR_POOL_4032", "deploy#t2"),
        ("why did my deploy fail with ERR_POOL_4032 last time?", "deploy#t2"),
        ("could not obtain a connection", "deploy#t2"),
        ("maxPoolSize", "deploy#t3"),
        ("what did you say about restarting the bouncer?", "deploy#t3"),
        ("京都", "trip#t1"),
        ("ワークショップはどこ？", "trip#t1"),
    ],
)
def test_identifiers_errors_long_replies_and_cjk_are_found(user, either_way, query, first):
    assert found(searcher_of(user, *HISTORY), query)[0] == first


def test_the_excerpt_of_a_long_turn_is_the_part_that_matches(user, no_model):
    hit = searcher_of(user, *HISTORY).search("bouncer drain").hits[0]
    assert "restart the bouncer with a drain" in hit.excerpt
    assert len(hit.excerpt) < 500 < len(hit.text)


def test_an_answer_is_found_by_the_question_before_it(user, either_way):
    lines = [("Ana", "How long have you had the turtles?"), ("Bo", "Three years now."), ("Ana", "Lovely.")]
    turns = tuple(Turn(f"t{n}", "user", text, speaker=name) for n, (name, text) in enumerate(lines, 1))
    searcher = searcher_of(user, Session("chat", turns), *HISTORY)
    assert found(searcher, "How long has Bo had turtles?")[0] == "chat#t2"


def test_a_date_in_the_query_picks_among_like_turns(user, either_way):
    yesterday = (datetime.now(UTC) - timedelta(1)).date().isoformat()
    days = ["2021-02-03", "2021-06-03", yesterday]
    searcher = searcher_of(user, *(session(f"s{n}", "I cooked a stew.", day=day) for n, day in enumerate(days)))
    assert found(searcher, "what did I cook in February 2021?")[0] == "s0#t1"
    assert found(searcher, "what did I cook on 3 June 2021?")[0] == "s1#t1"
    assert found(searcher, "what did I cook yesterday?")[0] == "s2#t1"


def test_of_two_like_statements_the_later_comes_first(user, either_way):
    said = [session(f"s{month}", "My desk is on the third floor.", day=f"2026-0{month}-01") for month in (1, 3, 2)]
    assert found(searcher_of(user, *said), "which floor is my desk on?") == ["s3#t1", "s2#t1", "s1#t1"]


@pytest.mark.parametrize(
    ("filters", "sessions"),
    [
        ({"since": "2026-02-10"}, {"deploy", "trip"}),
        ({"until": "2026-02-10"}, {"pets", "deploy"}),
        ({"project": "Harbour"}, {"deploy"}),
        ({"project": "/srv/code"}, {"deploy"}),
        ({"project": "/srv/co"}, set()),
        ({"source": "native", "since": "2026-02-01"}, {"trip"}),
    ],
)
def test_filters_keep_only_their_sessions(user, either_way, filters, sessions):
    hits = searcher_of(user, *HISTORY).search("beagle deploy train violin", **filters).hits
    assert {hit.session for hit in hits} == sessions


@pytest.mark.parametrize(("options", "cause"), [({"since": "May"}, "since should be a day"), ({"k": 0}, "k should")])
def test_a_bad_option_is_named(user, options, cause):
    with pytest.raises(BrainError, match=cause):
        Searcher(user).search("anything", **options)


@pytest.mark.parametrize("query", ["lattice quantum chromodynamics", "", "?!"])
def test_a_query_with_no_good_match_says_so(user, either_way, query):
    assert searcher_of(user, *HISTORY).search(query).notes[-1].startswith(NO_GOOD_MATCH)


def test_any_query_is_plain_text(user, either_way):
    searcher = searcher_of(user, *HISTORY)
    for query in ['"beagle', "beagle AND NOT (", "-beagle*", "beagle\x00\udcff", "[SEP] beagle", "beagle " * 9000]:
        assert found(searcher, query)[0] == "pets#t1"

    @given(st.text())
    def check(query):
        assert len(searcher.search(query, k=3).hits) <= 3

    check()


def test_a_searcher_follows_the_store_without_an_index_or_a_restart(home, embedder):
    user = home.user("newcomer")
    searcher = Searcher(user)
    assert searcher.search("beagle").hits == []
    assert not user.path.exists()
    store(user, *HISTORY)
    assert found(searcher, "beagle")[0] == "pets#t1"
    assert searcher.search("beagle").notes[0].startswith("keywords only")
    update_index(user, {})
    store(user, session("new", "I am allergic to peanuts."))
    result = searcher.search("which food makes me ill?")
    assert result.hits[0].session == "new"
    assert not any(note.startswith("keywords only") for note in result.notes)


def test_a_large_import_is_found_by_keywords_among_embedded_turns(user, embedder):
    searcher = searcher_of(user, *HISTORY)
    store(user, session("import", *(f"Note {n}. {PADDING[:400]}" for n in range(30)), "The boiler needs a new valve."))
    assert found(searcher, "what does the boiler need?")[0] == "import#t31"
    assert found(searcher, "what kind of dog do I own?")[0] == "pets#t1"
    assert searcher.search("boiler").notes[0].startswith("keywords only for 31 of the turns")


def test_a_retracted_turn_is_not_returned_even_before_the_next_dream(user, either_way):
    searcher = searcher_of(user, session("s", "Hello there.", "My locker code is in the drawer."))
    assert found(searcher, "locker")[0] == "s#t2"
    store(user, replace(session("s", "Hello there."), updated_at="2026-04-01T00:00:00Z"), saved_at=1.0)
    assert "locker" not in json.dumps(asdict(searcher.search("locker hello")))


class RetiringEditor(FirstWordEditor):
    """A page's newest claim retires the others."""

    def update(self, update):
        super().update(update)
        page = update.draft.named("Standup")
        *older, newest = [claim for claim in page.claims if not claim.superseded]
        for claim in older:
            page.retire(claim, newest.sources[0].date)


def test_a_superseded_turn_is_marked_and_follows_its_successor_unless_the_past_is_asked_for(user, either_way):
    searcher = searcher_of(user, *HISTORY)
    dream(user, session("old", "Standup is at nine in the harbour room.", day="2026-04-01"), editor=RetiringEditor())
    dream(user, session("new", "Standup moved to the canteen.", day="2026-05-01"), editor=RetiringEditor())
    for _ in ("only published", "indexed too"):
        new, old, *_ = searcher.search("is standup in the harbour room at nine?").hits
        assert (new.session, new.superseded, old.superseded, old.superseded_by) == ("new", False, True, new.uri)
        assert [(claim.page, claim.text) for claim in new.claims] == [("concepts/standup.md", new.text)]
        assert found(searcher, "which room was standup in originally?")[0] == "old#t1"
        assert found(searcher, "standup", until="2026-04-15")[0] == "old#t1"
        update_index(user, {})
        index_pages(user)


def test_the_rest_of_a_partly_superseded_turn_still_stands(user, no_model):
    old = session("old", "Standup is at nine. Please use British spelling.", day="2026-04-01")

    class FirstSentenceEditor(RetiringEditor):
        def extract(self, sessions):
            return [replace(fact, text=fact.text.partition(". ")[0]) for fact in super().extract(sessions)]

    dream(user, old, editor=FirstSentenceEditor())
    dream(user, session("new", "Standup moved to ten.", day="2026-05-01"), editor=FirstSentenceEditor())
    searcher = Searcher(user)
    assert [(hit.session, hit.superseded) for hit in searcher.search("spelling").hits] == [("old", False)]
    assert [(hit.session, hit.superseded) for hit in searcher.search("nine").hits] == [("new", False), ("old", True)]


def test_pages_are_listed_and_obey_the_filters(user, either_way):
    dream(user, session("a", "Gauges arrive in June.", project="tides"), session("b", "Violin lessons start soon."))
    searcher = searcher_of(user)
    index_pages(user)
    assert [page.title for page in searcher.search("when do the gauges arrive?").pages] == ["Gauges"]
    assert searcher.search("violin lessons", project="tides").pages == []
    assert searcher.search("lattice quantum chromodynamics").pages == []


def test_the_command_prints_cited_hits_or_json(user, embedder):
    searcher_of(user, *HISTORY)
    assert run("search", "night", "train", "-k", 1).stdout == (
        "brain://sessions/trip#t2 · 2026-03-10 · user\n  I booked the night train to Vienna.\n"
    )
    printed = json.loads(run("search", "beagle", "--until", "2026-01-31", "--json").stdout)
    assert printed == asdict(Searcher(user).search("beagle", until="2026-01-31"))


def test_searching_imports_nothing_heavy(user, embedder):
    dream(user, *HISTORY)
    searcher_of(user)
    (user.home.path / "brain.toml").write_text("# Settings are checked by Pydantic.\n")
    heavy = {"dagster", "polars", "git", "pydantic", "huggingface_hub", "duckdb"}
    code = (
        f"import sys, brain_pipeline as b; print(b.Brain().search('dog').hits[0].session, {heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "pets set()\n"


def test_a_session_is_found_by_its_title_or_summary(user, no_model):
    store(user, *HISTORY, session("titled", "We leave at dawn.", title="Ferry crossing"))
    update_index(user, {"undated": "About a relative's profession."})
    assert found(Searcher(user), "ferry") == ["titled#t1"]
    assert found(Searcher(user), "relative") == ["undated#t1"]


class LinkingEditor(FirstWordEditor):
    def update(self, update):
        super().update(update)
        update.draft.named("Margit").set("aliases", ["landlady"])
        claim = update.draft.named("Rent").claims[0]
        claim.markdown = claim.markdown.replace("Margit", "[[margit|Margit]]")


def test_an_alias_finds_the_turns_of_its_page_and_of_claims_that_link_to_it(user, no_model):
    said = session("flat", "Margit lives upstairs.", "Rent goes to Margit on Fridays.", "Bins go out on Mondays.")
    dream(user, said, editor=LinkingEditor())
    assert set(found(Searcher(user), "landlady")) == {"flat#t1", "flat#t2"}
