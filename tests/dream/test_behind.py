import shutil

import pytest

from brain_pipeline import Brain
from brain_pipeline.connectors.allowed import Entry, save_allowed
from brain_pipeline.dream import stamps
from brain_pipeline.dream.behind import Marker, changes, reasons
from brain_pipeline.dream.orient import orient
from brain_pipeline.dream.queue import enqueue
from brain_pipeline.home import Home
from brain_pipeline.sessions.discovery import watch
from tests.support import FirstWordEditor, dream, edit, native_file, session, store

BEES = "concepts/bees.md"


def catch_up(user, meanwhile=lambda: None, embedded=True):
    marker = Marker(user)
    dream(user)
    orientation = orient(user, FirstWordEditor.recipe)
    meanwhile()
    marker.mark(orientation, embedded=embedded)


@pytest.fixture
def me(user, tmp_path):
    native_file(user.inbox / "old.jsonl", session("old", "Bees sting."))
    (tmp_path / "watched").mkdir()
    watch(user, [tmp_path / "watched"])
    store(user, session("s1", "Bees live on the roof."))
    catch_up(user)
    assert changes(user, connectors=True) == []
    return user


def a_file(path):
    return native_file(path, session("s2", "Bees swarm in May."))


INPUTS = {
    "a dropped file": ("inbox", lambda user, _: a_file(user.inbox / "deep/new.jsonl")),
    "a rewritten file": ("inbox", lambda user, _: a_file(user.inbox / "old.jsonl")),
    "a watched file": ("watched", lambda _, folder: a_file(folder / "watched/new.jsonl")),
    "a hook": ("queued", lambda user, folder: enqueue(user, a_file(folder / "hook.jsonl"))),
    "an import": ("sessions", lambda user, _: store(user, session("s2", "Bees swarm."))),
    "an edit": ("wiki", lambda user, _: edit(user, BEES, "# Bees", "# Bees!")),
    "a deleted page": ("wiki", lambda user, _: (user.knowledge / BEES).unlink()),
    "a scope": ("settings", lambda user, _: (user.path / "scope.toml").write_text('favour = ["bees"]')),
    "a model": ("settings", lambda user, _: (user.home.path / "brain.toml").write_text('model.name = "ollama/x"')),
}


@pytest.mark.parametrize(("reason", "change"), INPUTS.values(), ids=INPUTS)
def test_each_kind_of_change_puts_a_user_behind_even_while_a_dream_is_ending(me, tmp_path, reason, change):
    catch_up(me, meanwhile=lambda: change(me, tmp_path))
    assert reasons(changes(me)) == reason
    catch_up(me)
    assert changes(me) == []


@pytest.mark.parametrize("part", ["notes", "sessions"])
def test_deleted_derived_files_put_a_user_behind(me, part):
    shutil.rmtree(me.memory / part)
    assert reasons(changes(me)) == "derived"


def test_a_long_lived_process_notices_an_import_into_an_idle_store(me, monkeypatch):
    monkeypatch.setattr(stamps, "_SETTLED_SECONDS", -1)
    assert changes(me) == []
    store(me, session("s2", "Bees swarm."))
    assert reasons(changes(me)) == "sessions"


def test_a_home_that_has_moved_needs_its_views_again(me, tmp_path):
    moved = Home.at(me.home.path.rename(tmp_path / "moved"))
    assert "derived" in reasons(changes(moved.user("me")))


def test_new_guidance_for_the_model_puts_a_user_behind(me):
    (me.home.path / "brain.toml").write_text('model.name = "ollama/x"')
    catch_up(me)
    (me.home.path / "brain.toml").write_text('model.name = "ollama/x"\nguidance.dream = "Be brief."')
    assert reasons(changes(me)) == "settings"


def test_a_new_version_of_brain_puts_a_user_behind(me, monkeypatch):
    monkeypatch.setattr(stamps, "code_version", lambda *_: "another")
    assert reasons(changes(me)) == "settings"


def test_vectors_are_owed_only_once_the_embedding_model_is_there(me, monkeypatch):
    catch_up(me, embedded=False)
    monkeypatch.setattr(stamps, "find_weights", lambda _: None)
    assert changes(me) == []
    monkeypatch.setattr(stamps, "find_weights", lambda _: "found")
    assert reasons(changes(me)) == "settings"


def test_a_connectors_files_are_looked_at_on_request(me, tmp_path):
    (tmp_path / "documents").mkdir()
    save_allowed(me, [Entry("documents", "folder", str(tmp_path / "documents"))])
    catch_up(me)
    (tmp_path / "documents/hive.md").write_text("The hive needs paint.")
    assert (changes(me), reasons(changes(me, connectors=True))) == ([], "connectors")


def test_tidying_and_reading_leave_a_user_up_to_date(me):
    (me.inbox / "old.jsonl").unlink()
    (me.knowledge / ".obsidian").mkdir()
    (me.knowledge / ".obsidian/note.md").touch()
    (me.home.path / "brain.toml").write_text("pipeline.keep_runs_days = 7")
    Brain().status()
    assert changes(me) == []


def test_a_broken_edit_that_was_reported_is_not_news(me):
    edit(me, BEES, "kind: concept", "kind: [concept")
    catch_up(me)
    assert changes(me) == []


def test_a_user_with_nothing_is_not_behind_and_is_not_created(home):
    assert changes(home.user("nobody")) == []
    assert not home.path.exists()
