from dataclasses import replace
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.intake import put
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.store import Store


@pytest.fixture
def store(user):
    with Store(user) as store:
        yield store


def chat(session_id, *texts, **fields):
    turns = tuple(Turn(f"t{n}" if session_id else "", "user", text) for n, text in enumerate(texts, 1))
    return Session(session_id, turns, **fields)


def texts(store):
    return sorted([turn.text for turn in session.turns] for session in store.sessions())


def test_a_session_that_has_grown_is_updated_not_duplicated(store):
    assert put(store, chat("s", "a")) == "new"
    assert put(store, chat("s", "a", "b")) == "grown"
    assert put(store, chat("s", "a", "b")) == "unchanged"
    assert texts(store) == [["a", "b"]]


def test_an_older_copy_never_replaces_a_newer_one_even_from_a_newer_file(store):
    put(store, chat("s", "a", "b"), saved_at=1)
    assert put(store, chat("s", "a"), saved_at=2) == "unchanged"
    assert texts(store) == [["a", "b"]]


def test_an_edited_turn_is_retracted_and_stays_so_when_the_old_file_comes_back(store):
    put(store, chat("s", "a", "old", "c"), saved_at=1)
    put(store, chat("s", "a", "new"), saved_at=2)
    put(store, chat("s", "a", "old", "c"), saved_at=3)
    assert texts(store) == [["a", "new"]]
    assert store.turn("s", "t3").retracted
    assert store.turn("s", "t2").turn.text == "new"


def test_a_rewind_at_the_end_retracts_the_last_turn(store):
    put(store, chat("s", "a", "b", updated_at="2026-01-01T10:00:00Z"))
    assert put(store, chat("s", "a", updated_at="2026-01-01T10:05:00Z")) == "grown"
    assert texts(store) == [["a"]]


def test_chats_without_ids_that_open_alike_are_both_kept(store):
    put(store, chat("", "hi", "one"))
    put(store, chat("", "hi", "two"))
    assert texts(store) == [["hi", "one"], ["hi", "two"]]


def test_a_chat_without_an_id_can_grow_and_its_old_address_still_resolves(store):
    put(store, chat("", "hi"))
    [before] = store.sessions()
    assert put(store, chat("", "hi", "more")) == "grown"
    assert texts(store) == [["hi", "more"]]
    assert store.turn(before.id, before.turns[0].id).turn.text == "hi"


def test_another_conversation_under_a_used_id_is_refused_and_the_first_is_kept(store):
    put(store, chat("s", "a", started_at="2026-01-01T00:00:00Z"))
    with pytest.raises(BrainError, match="another conversation"):
        put(store, chat("s", "b", started_at="2026-02-01T00:00:00Z"))
    assert texts(store) == [["a"]]


def test_two_different_turns_with_one_id_are_refused(store):
    with pytest.raises(BrainError, match="two different turns have the id 't'"):
        put(store, Session("s", (Turn("t", "user", "a"), Turn("t", "user", "b"))))
    assert texts(store) == []


def spoken(text, minute):
    return Turn(text, "user", text, f"2026-01-01T10:{minute:02}:00Z", origin=text)


PARENT = Session("parent", (spoken("a", 1), spoken("b", 2), spoken("c", 3)))
FORK = Session("fork", (spoken("a", 1), spoken("b", 2), spoken("x", 9)))


@pytest.mark.parametrize("order", [(PARENT, FORK), (FORK, PARENT)])
def test_turns_that_a_fork_copied_count_once_and_belong_to_the_parent(store, order):
    for session in order:
        put(store, session)
    assert texts(store) == [["a", "b", "c"], ["x"]]
    assert store.owned_turn("fork", "a").session == "parent"


COPIES = [
    PARENT,
    replace(PARENT, turns=PARENT.turns[:1]),
    replace(PARENT, turns=(spoken("a", 1), spoken("rewound", 20))),
    FORK,
    chat("s", "a", "b", "c"),
    chat("s", "a", "B"),
    chat("s", "a", "b"),
    chat("s", "a", "b", title="Renamed"),
    chat("", "hi"),
    chat("", "hi", "one"),
    chat("", "hi", "two"),
]
names = (f"user{number}" for number in count())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(range(len(COPIES))), min_size=2, max_size=14))
def test_import_order_and_repetition_never_change_what_is_stored(home, order):
    def stored(numbers):
        with Store(home.user(next(names))) as store:
            for number in numbers:
                put(store, COPIES[number], saved_at=number)
            return list(store.sessions()), [info.digest for info in store.catalogue()]

    assert stored(order) == stored(sorted(set(order)))
