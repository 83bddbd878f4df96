import zipfile

import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.scope import Scope, save_scope
from brain_pipeline.wiki.published import Published
from tests.support import FirstWordEditor, claims, dream, edit, session, store, traces


@pytest.fixture
def brain(user):
    dream(user, session("s1", "Bees live on the roof."))
    dream(user, session("s2", "Bees swarm in May.", "Wasps came.", "Bees live on the roof."))
    return Brain()


def test_a_remembered_statement_is_citable_searchable_and_in_context_at_once(brain):
    said = brain.remember("I take my tea without milk.")
    assert brain.cite(said.uri).text == "I take my tea without milk."
    assert brain.search("tea").hits[0].session == said.session
    assert "tea without milk" in brain.context()


def test_revert_restores_the_pages_and_no_later_dream_learns_them_again(brain, user):
    first = Published(user, brain.log()[-1].commit).read(["concepts/bees.md", "index.md"])
    brain.revert()
    assert Published(user).read(first) == first
    editor = FirstWordEditor()
    editor.recipe = "first-word 2"
    dream(user, editor=editor)
    assert claims(user) == ["Bees live on the roof."]


def test_reverting_an_earlier_dream_keeps_what_came_after(brain, user):
    target = brain.log()[0].id
    dream(user, session("s3", "Wasps left."))
    brain.revert(target)
    assert claims(user) == ["Bees live on the roof.", "Wasps left."]
    assert "came" not in (user.knowledge / "index.md").read_text()
    assert brain.check() == []


def test_a_revert_can_itself_be_reverted(brain, user):
    before = claims(user)
    brain.revert(brain.revert().id)
    assert claims(user) == before
    assert brain.check() == []


def test_what_is_out_of_scope_is_never_stored(home, user):
    save_scope(user, Scope(never_sources=("ChatGPT",), never_projects=("acme",), never_topics=("salary",)))
    outcomes = store(
        user,
        session("a", "Zorblax one.", source="chatgpt"),
        session("b", "Zorblax two.", project="/work/Acme/api"),
        session("c", "My salary at Zorblax doubled.", ("assistant", "So Zorblax doubled it!"), "Bees swarm."),
        session("d", "Wasps came.", project="/work/acme-rival"),
    )
    dream(user)
    assert outcomes == ["out of scope", "out of scope", "new", "new"]
    assert claims(user) == ["Bees swarm.", "Wasps came."]
    assert traces(home, "zorblax") == []


def test_a_backup_restores_whole_to_another_path_with_its_deletions(brain, user, tmp_path):
    brain.forget("wasps", yes=True)
    brain.backup(tmp_path / "backup.zip")
    restored = Brain(tmp_path / "other home", user="again")
    restored.restore(tmp_path / "backup.zip")
    store(restored.user, session("s2", "Bees swarm in May.", "Wasps came.", "Bees live on the roof."), saved_at=9)
    assert list(restored.export()) == list(brain.export())
    assert set(claims(user)) <= set(claims(restored.user))
    assert {entry.commit for entry in brain.log()} <= {entry.commit for entry in restored.log()}
    assert restored.check() == []
    assert restored.search("swarm").hits[0].session == "s2"
    assert restored.sql("SELECT count(*) AS n FROM sessions") == [{"n": 2}]


def test_neither_a_backup_nor_a_restore_overwrites_anything(brain, tmp_path):
    brain.backup(tmp_path / "backup.zip")
    with pytest.raises(FileExistsError):
        brain.backup(tmp_path / "backup.zip")
    with pytest.raises(BrainError, match="already exists"):
        brain.restore(tmp_path / "backup.zip")


def test_a_backup_from_a_newer_brain_is_refused(home, tmp_path):
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        archive.writestr("format", "99")
        archive.writestr("records.db", "")
    with pytest.raises(BrainError, match="format version 99"):
        Brain().restore(tmp_path / "backup.zip")
    assert home.user_names() == []


def test_a_correction_by_hand_can_be_reverted(brain, user):
    before = claims(user)
    edit(user, "concepts/bees.md", "- Bees swarm in May.", "- Bees swarm in June.")
    dream(user)
    brain.revert(brain.log()[0].id)
    assert claims(user) == before
    assert brain.check() == []


def test_a_revert_that_is_refused_suppresses_nothing(brain, user):
    (user.knowledge / "concepts/wasps.md").unlink()
    dream(user)
    deletion = brain.log()[0].id
    (user.knowledge / "wasps.md").write_text("They nest in the shed.")
    dream(user)
    with Ledger(user) as ledger:
        before = ledger.suppressed()
        with pytest.raises(BrainError, match="same name"):
            brain.revert(deletion)
        assert ledger.suppressed() == before != []
