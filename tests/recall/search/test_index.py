import shutil
import threading
from dataclasses import replace

import pytest

from brain_pipeline import Brain
from brain_pipeline.recall.search import index, shelf
from brain_pipeline.recall.search.index import IndexReport, index_pages, update_index
from brain_pipeline.recall.search.searcher import Searcher
from brain_pipeline.recall.search.segment import Segment
from brain_pipeline.recall.search.terms import terms
from brain_pipeline.sessions.model import Session, Turn
from tests.support import dream, session, store


def index_bytes(user):
    return b"".join(path.read_bytes() for path in sorted((user.derived / "search").rglob("*")) if path.is_file())


def test_only_what_is_new_is_embedded(user, embedded):
    store(user, session("a", "I keep bees."), session("b", "I sail."))
    assert update_index(user, {"a": "Bees."}) == IndexReport(2, 2, embedded=True)
    before = index_bytes(user)
    embedded.clear()
    assert update_index(user, {"a": "Bees."}) == IndexReport(0, 0, embedded=True)
    assert index_bytes(user) == before
    store(user, session("b", "I sail.", "The boat is blue."))
    assert update_index(user, {"a": "Bees."}) == IndexReport(1, 1, embedded=True)
    assert embedded == ["The boat is blue."]


def test_a_session_without_an_id_keeps_its_vectors_as_it_grows(user, embedded):
    turns = tuple(Turn("", "user", text) for text in ("I keep bees.", "They swarmed.", "I caught them."))
    store(user, Session("", turns[:2], "2026-03-01T09:00:00Z"))
    update_index(user, {})
    embedded.clear()
    store(user, Session("", turns, "2026-03-01T09:00:00Z"))
    update_index(user, {})
    assert embedded == ["I caught them."]
    assert len(Searcher(user).search("bees").hits) == 3


def test_a_large_import_can_be_indexed_batch_by_batch(user, no_model):
    store(user, session("a", "I keep bees."), session("b", "I sail."))
    assert [update_index(user, {}, only=only).sessions for only in (["a"], ["a"], None)] == [1, 0, 1]


def test_without_the_model_keywords_work_and_vectors_follow_later(user, embedder, no_model):
    store(user, session("a", "I adopted a beagle."), session("b", "The invoice is overdue."))
    assert update_index(user, {}) == IndexReport(2, 2, embedded=False)
    searcher = Searcher(user)
    result = searcher.search("beagles")
    assert [hit.session for hit in result.hits] == ["a"]
    assert result.notes[0].startswith("keywords only, because the embedding model could not be downloaded")
    no_model.unlink()
    assert update_index(user, {}) == IndexReport(2, 0, embedded=True)
    assert searcher.search("my dog").hits[0].session == "a"


def test_forgetting_leaves_no_word_or_vector_and_embeds_nothing(user, embedder, embedded):
    secret = "Quillfeather is my therapist."
    dream(user, session("a", "Bees need water.", secret), session("b", secret), session("c", "Sailing is on Sunday."))
    update_index(user, {"a": f"Bees. {secret}"})
    index_pages(user)
    traces = [b"Quillfeather", terms("Quillfeather").tobytes(), embedder.encode(secret).signs[1].tobytes()]
    assert all(trace in index_bytes(user) for trace in traces)
    embedded.clear()
    Brain(user.home.path).forget(match="Quillfeather", yes=True)
    assert not any(trace in index_bytes(user) for trace in traces)
    assert embedded == []
    result = Searcher(user).search("what do the insects drink?")
    assert result.hits[0].text == "Bees need water."
    assert not any(note.startswith("keywords only") for note in result.notes)


def test_purging_also_clears_outdated_copies(user, no_model):
    store(user, session("a", "Hello.", "Quillfeather."), *(session(f"s{n}", "Filler words here.") for n in range(30)))
    update_index(user, {})
    store(user, replace(session("a", "Hello."), updated_at="2026-04-01T00:00:00Z"), saved_at=1.0)
    update_index(user, {})
    assert terms("Quillfeather").tobytes() in index_bytes(user)
    index.purge(user)
    assert terms("Quillfeather").tobytes() not in index_bytes(user)


def test_many_small_updates_leave_few_segments(user, no_model):
    for number in range(40):
        store(user, session(f"s{number}", f"Parcel{number} arrived."))
        update_index(user, {})
    assert len(shelf.session_shelf(user).segments) <= 5
    assert len(Searcher(user).search("arrived", k=100).hits) == 40


def test_a_crash_while_writing_loses_nothing(user, no_model, monkeypatch):
    store(user, session("a", "I keep bees."))
    update_index(user, {})
    store(user, session("b", "I sail."))

    def crash(_segment, folder):
        (folder / "rows.npy").write_bytes(b"half")
        raise OSError("disk full")

    with monkeypatch.context() as patch:
        patch.setattr(Segment, "save", crash)
        with pytest.raises(OSError, match="disk full"):
            update_index(user, {})
    assert len(Searcher(user).search("bees sail").hits) == 2
    assert update_index(user, {}).sessions == 1
    assert b"half" not in index_bytes(user)


@pytest.mark.parametrize("damage", [shutil.rmtree, lambda folder: (folder / "terms.npy").write_bytes(b"")])
def test_a_damaged_index_still_answers_and_is_rebuilt(user, no_model, damage):
    store(user, session("a", "I keep bees."))
    update_index(user, {})
    damage(next((user.derived / "search" / "sessions").iterdir()))
    assert Searcher(user).search("bees").hits
    assert update_index(user, {}).sessions == 1


def test_readers_get_answers_while_the_index_is_locked_and_rewritten(user, no_model):
    store(user, session("a", "I keep bees."))

    def write():
        for number in range(25):
            store(user, session(f"s{number}", "Something else."))
            update_index(user, {})

    writer, searcher = threading.Thread(target=write), Searcher(user)
    with user.lock("index"):
        writer.start()
        assert searcher.search("bees").hits[0].session == "a"
    while writer.is_alive():
        assert all(each.search("bees").hits[0].session == "a" for each in (searcher, Searcher(user)))
    writer.join()
