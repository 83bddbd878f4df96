import os
import time
import zipfile

import pytest

from brain_pipeline import Brain
from brain_pipeline.dream.set_aside import aside_folder, set_aside, waiting_aside
from brain_pipeline.sessions.ingest import ingest
from tests.support import dream, native_file, session, traces

DAMAGED = '{"turns": [{"role": "user", "text": "Zorblax swarms in May."'


def drop(path, text=DAMAGED):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    os.utime(path, (0, 1))
    return path


def read(user, *paths, meanwhile=lambda: None):
    read_at = time.time()
    failed = ingest(user, [user.inbox, *paths]).failed
    meanwhile()
    return set_aside(user, failed, read_at)


def test_a_bad_inbox_file_is_moved_with_its_reason_and_not_read_again(user, tmp_path):
    good = native_file(user.inbox / "good.jsonl", session("s1", "Bees swarm."))
    drop(user.inbox / "bad.jsonl")
    drop(user.inbox / "more/bad.jsonl", DAMAGED + " again")
    elsewhere = drop(tmp_path / "mine.jsonl")
    assert [failure.path for failure in read(user, elsewhere)] == [str(elsewhere)]
    assert good.exists()
    assert elsewhere.exists()
    assert (aside_folder(user) / "bad.jsonl").read_text() == DAMAGED
    assert (aside_folder(user) / "2-bad.jsonl").read_text() == DAMAGED + " again"
    assert ["line 1: not valid JSON" in line for line in waiting_aside(user)] == [True, True]
    assert ingest(user, [user.inbox]).failed == []


def test_a_zip_is_moved_for_a_bad_member(user):
    with zipfile.ZipFile(user.inbox / "export.zip", "w") as archive:
        archive.writestr("inner/chats.jsonl", DAMAGED)
    os.utime(user.inbox / "export.zip", (0, 1))
    assert read(user) == []
    assert "export.zip/inner/chats.jsonl" in waiting_aside(user)[0]


def test_a_file_that_is_still_being_copied_stays(user):
    path = drop(user.inbox / "half.jsonl")

    def go_on():
        time.sleep(0.05)
        drop(path, DAMAGED + "}]}")

    assert len(read(user, meanwhile=go_on)) == 1
    assert path.exists()


@pytest.mark.parametrize("request_", [{"match": "zorblax"}, {"everything": True}], ids=["match", "everything"])
def test_forget_reaches_a_file_that_was_set_aside(home, user, request_):
    dream(user, session("s1", "Bees swarm."))
    drop(user.inbox / "zorblax.jsonl")
    read(user)
    assert traces(home, "zorblax")
    Brain().forget(yes=True, **request_)
    assert traces(home, "zorblax") == []
