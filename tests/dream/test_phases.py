import shutil
from dataclasses import replace

from brain_pipeline.dream import orient as orient_module
from brain_pipeline.dream.orient import orient
from brain_pipeline.dream.phases import Dream
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.validators.checks import check_checkout
from brain_pipeline.wiki.published import Published
from tests.support import FirstWordEditor, claims, dream, session, store

FIRST = session("s1", "Bees live on the roof.", "Wasps came.")


def test_without_new_input_nothing_is_read_and_nothing_is_committed(user):
    dream(user, FIRST)
    commit, editor = Published(user).commit, FirstWordEditor()
    dream(user, FIRST, editor=editor)
    assert (Published(user).commit, editor.read) == (commit, [])


def test_one_new_session_is_all_that_is_read_and_only_its_subjects_change(user):
    dream(user, FIRST)
    editor = FirstWordEditor()
    assert dream(user, session("s2", "Wasps left."), editor=editor) == ["concepts/wasps.md"]
    assert editor.read == ["s2"]
    assert "- Updated concepts/wasps.md (claims: 1 added)" in (user.knowledge / "changelog.md").read_text()


def test_a_grown_session_adds_only_what_is_new(user):
    dream(user, FIRST)
    assert dream(user, session("s1", "Bees live on the roof.", "Wasps came.", "Ants too.")) == ["concepts/ants.md"]


def test_an_edited_turn_takes_with_it_what_rested_on_it_alone(user):
    dream(user, FIRST, session("s2", "Bees live on the roof.", day="2026-03-02"))
    dream(user, session("s1", "Ants came."), saved_at=1)
    assert claims(user) == ["Ants came.", "Bees live on the roof."]
    assert not (user.knowledge / "concepts/wasps.md").exists()
    assert "Wasps" not in (user.notes / "facts/s1.md").read_text()
    assert check_checkout(user) == []


def test_a_claim_follows_its_turn_when_the_parent_of_a_fork_arrives(user):
    shared = Turn("u1", "user", "Bees live on the roof.", "2026-03-01T09:00:00Z", origin="u1")
    dream(user, Session("fork", (shared, Turn("u2", "user", "Ants came.")), forked=True))
    dream(user, Session("parent", (shared,)))
    [claim] = Published(user).pages(["concepts/bees.md"])[0].claims
    assert [source.uri for source in claim.sources] == ["brain://sessions/parent#u1"]


def test_a_chat_without_an_id_that_grows_leaves_one_transcript_and_one_citation(user):
    dream(user, session("", "Bees live on the roof."))
    dream(user, session("", "Bees live on the roof.", "Wasps came."))
    assert len(list((user.sessions / "transcripts").iterdir())) == 1
    assert [len(claim.sources) for page in Published(user).pages() for claim in page.claims] == [1, 1]
    assert check_checkout(user) == []


def test_a_line_that_strays_from_its_quote_is_cut_down_to_it_and_holds_up_nothing(user):
    class Embellisher(FirstWordEditor):
        def extract(self, sessions):
            return [replace(fact, text=fact.text.replace("roof", "12 roofs")) for fact in super().extract(sessions)]

    dream(user, FIRST, editor=Embellisher())
    assert claims(user) == ["Bees live on the roof. (2026-03-01)", "Wasps came."]


def test_the_cursor_moves_only_when_a_stage_is_published(user):
    store(user, FIRST)
    Dream(user, FirstWordEditor()).update()
    assert orient(user, FirstWordEditor.recipe).batch == ["s1"]
    shutil.rmtree(user.stages)
    Dream(user, FirstWordEditor()).publish()
    assert orient(user, FirstWordEditor.recipe).batch == []


def test_a_large_import_is_published_in_batches_newest_first(user, monkeypatch):
    monkeypatch.setattr(orient_module, "FIRST_BATCH_CHARACTERS", 500)
    store(user, *(session(f"s{day}", f"Day{day} went.", day=f"2026-03-0{day}") for day in range(1, 8)))
    batches = []
    while (run := Dream(user, FirstWordEditor(), batched=True)).publish():
        batches.append(run.orientation.batch)
    assert batches == [["s7", "s6"], ["s5", "s4"], ["s3", "s2", "s1"]]


def test_deleted_derived_files_come_back_without_a_commit(user):
    dream(user, FIRST)
    commit = Published(user).commit
    files = {path: path.read_bytes() for path in user.memory.rglob("*.md")}
    for folder in (user.derived, user.notes, user.sessions):
        shutil.rmtree(folder)
    dream(user)
    assert {path: path.read_bytes() for path in user.memory.rglob("*.md")} == files
    assert Published(user).commit == commit


def test_no_session_id_leaves_its_folder_or_shares_a_file(user):
    ids = ["../x", "..", "/etc/x", "a b#c", "S1", "s1", "index", "長" * 150]
    dream(user, *(session(session_id, f"Bees number {number}.") for number, session_id in enumerate(ids)))
    assert len({path.name.lower() for path in (user.sessions / "transcripts").iterdir()}) == len(ids)
    assert {path.name for path in user.sessions.iterdir()} == {"index.md", "summaries", "transcripts"}
    assert check_checkout(user) == []


def test_an_undated_session_is_shown_as_undated(user):
    dream(user, session("s1", "Bees live on the roof.", day=None))
    assert "#t1 · undated · user" in (user.knowledge / "concepts/bees.md").read_text()
    assert check_checkout(user) == []
