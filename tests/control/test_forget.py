import subprocess
import zipfile
from dataclasses import replace

import pytest

from brain_pipeline import Brain, BrainError
from brain_pipeline.control import forget as forget_module
from brain_pipeline.dream.queue import enqueue
from brain_pipeline.gate.publish import publish, publish_tree
from brain_pipeline.gate.stage import Origin, open_stage
from brain_pipeline.sessions.discovery import watch
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.scope import Scope, save_scope
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.tree import Tree
from tests.support import claims, dream, edit, native_file, session, store, traces

SECRET = session(
    "s2",
    "Zorblax treats my migraines.",
    ("assistant", "I hope the doctor who treats those migraines is kind."),
    "Bees swarm in May.",
    day="2026-04-01",
    title="Headaches",
)
SESSIONS = [session("s1", "Bees live on the roof."), SECRET, session("s3", "Wasps came.", day="2026-05-01")]


@pytest.fixture
def brain(user):
    for each in SESSIONS:
        dream(user, each)
    return Brain()


def publish_change(user, change):
    published = Published(user)
    draft = Draft(published.read())
    change(draft)
    publish_tree(user, Tree(draft.files()), Origin.new(user, "Agent", published.commit))


@pytest.mark.parametrize(
    "conditions",
    [
        {"match": "ZORBLAX"},
        {"session": "s2"},
        {"page": "zorblax"},
        {"since": "2026-04-01", "until": "2026-04-01"},
        {"everything": True},
    ],
)
def test_forgotten_text_is_in_no_file_and_stays_out_when_imported_again(brain, home, user, conditions):
    done = brain.forget(yes=True, **conditions)
    for _ in range(2):
        assert [traces(home, word) for word in ("zorblax", "migraines", "headaches")] == [[], [], []]
        assert ("Wasps came." in claims(user)) != ("everything" in conditions)
        assert brain.check() == []
        dream(user, *SESSIONS, saved_at=9)
    assert (done.erased, done.remaining) == (True, [])


def test_a_preview_shows_turns_replies_and_pages_and_erases_nothing(brain, user):
    found = brain.forget("zorblax")
    assert [turn.uri for turn in found.turns] == ["brain://sessions/s2#t1", "brain://sessions/s2#t2"]
    assert found.pages == ["concepts/zorblax.md"]
    assert "Zorblax treats my migraines." in claims(user)


def test_the_rest_of_the_session_and_of_the_history_stays(brain, user):
    before = [(entry.id, entry.at) for entry in brain.log()]
    brain.forget("zorblax", yes=True)
    assert claims(user) == ["Bees live on the roof.", "Bees swarm in May.", "Wasps came."]
    assert [(entry.id, entry.at) for entry in brain.log()][-3:] == before
    assert "+- Bees swarm in May." in brain.log("bees", diff=True)[0].diff
    assert subprocess.run(["git", "fsck", "--strict"], cwd=user.knowledge, capture_output=True).returncode == 0


def test_a_name_is_not_found_inside_another_word_unless_asked(brain, user):
    assert (brain.forget("warm").turns, brain.forget("warm").partial_matches) == ([], 1)
    assert not brain.forget("warm", yes=True).erased
    assert brain.forget("warm", partial=True, yes=True).erased
    assert "Bees swarm in May." not in claims(user)


def test_a_claim_with_other_support_stays(brain, user):
    dream(user, session("s4", "Bees swarm in May.", day="2026-06-01"))
    brain.forget(session="s2", yes=True)
    assert "Bees swarm in May." in claims(user)
    assert "sessions/s2" not in (user.knowledge / "concepts/bees.md").read_text()


def test_a_paraphrase_a_link_an_alias_and_a_heading_go_too(brain, home, user):
    def synthesise(draft):
        bees, doctor = draft.named("bees"), draft.named("zorblax")
        both = [doctor.claims[0].sources[0], Source.of_turn("s3", "t1", "2026-05-01", "user", "Wasps came")]
        bees.add("Wasps came during the migraines.", both, "Zorblax says")
        bees.set("aliases", ["Zorblax's bees"])
        draft.named("wasps").relate(doctor)
        bees.claims[0].markdown += " Ask [[zorblax]]."
        doctor.add("Bees swarm in May.", [Source.of_turn("s2", "t3", "2026-04-01", "user", "Bees swarm")])

    publish_change(user, synthesise)
    brain.forget(match="treats my", yes=True)
    assert [traces(home, word) for word in ("zorblax", "migraine")] == [[], []]
    assert {"Wasps came (2026-05-01)", "Bees swarm in May."} <= set(claims(user))
    assert brain.check() == []


def test_a_fork_does_not_bring_a_forgotten_turn_back(home, user):
    shared = Turn("u1", "user", "Zorblax treats me.", origin="u1")
    dream(user, Session("parent", (shared,)), Session("early", (shared, Turn("u2", "user", "Ants came.")), forked=True))
    Brain().forget(session="parent", yes=True)
    dream(user, Session("late", (replace(shared, id="new"), Turn("u3", "user", "Wasps came.")), forked=True))
    assert claims(user) == ["Ants came.", "Wasps came."]
    assert traces(home, "zorblax") == []


def test_a_forgotten_session_stays_out_when_it_has_grown(brain, user):
    brain.forget(session="s2", yes=True)
    assert store(user, replace(SECRET, turns=(*SECRET.turns, Turn("t9", "user", "More.")))) == ["forgotten"]


def test_what_the_owner_says_again_afterwards_is_remembered(brain):
    brain.forget("zorblax", yes=True)
    assert brain.cite(brain.remember("Zorblax treats my migraines.").uri).text == "Zorblax treats my migraines."


def test_inbox_copies_hand_commits_and_broken_edits_are_reached(brain, home, user):
    native_file(user.inbox / "new.jsonl", session("s5", "Zorblax called.", "Ants came.", day="2026-07-01"))
    (user.inbox / "broken.jsonl").write_text('{"turns": [zorblax\n{}\n')
    edit(user, "concepts/bees.md", "## Facts\n", "## Facts\n- Zorblax keeps [[hives]].\n- Keep this [[line]].\n")
    git = ["git", "-c", "user.name=Owner", "-c", "user.email=owner@example.org"]
    subprocess.run([*git, "commit", "-qam", "About Zorblax"], cwd=user.knowledge, check=True)
    subprocess.run([*git, "tag", "before"], cwd=user.knowledge, check=True)
    brain.forget("zorblax", yes=True)
    assert traces(home, "zorblax") == []
    assert "Keep this" in (user.knowledge / "concepts/bees.md").read_text()
    assert brain.cite("brain://sessions/s5#t2").text == "Ants came."


def test_a_line_reworded_by_hand_goes_with_its_turn(brain, home, user):
    edit(user, "concepts/zorblax.md", "- Zorblax treats", "- Doctor Zorblax treats")
    dream(user)
    brain.forget(session="s2", yes=True)
    assert traces(home, "zorblax") == []


def test_a_file_that_brain_cannot_clean_is_named(brain, user):
    (user.knowledge / "scan.txt").write_text("From Zorblax")
    assert brain.forget("zorblax", yes=True).remaining == [str(user.knowledge / "scan.txt")]


def test_an_open_stage_is_void(brain, user):
    published = Published(user)
    stage = open_stage(user, Origin.new(user, "Agent", published.commit), published.read())
    brain.forget("zorblax", yes=True)
    assert not stage.folder.exists()
    with pytest.raises(BrainError, match="void"):
        publish(user, stage)


@pytest.mark.parametrize("step", ["rewrite_history", "purge_derived"])
def test_an_interrupted_forget_finishes_on_the_next_command(brain, home, monkeypatch, step):
    with monkeypatch.context() as patch:
        patch.setattr(forget_module, step, None)
        with pytest.raises(TypeError):
            brain.forget("zorblax", yes=True)
    assert traces(home, "zorblax")
    assert Brain().check() == []
    assert traces(home, "zorblax") == []


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ({}, "say what"),
        ({"match": " "}, "empty"),
        ({"since": "01/02/2026"}, "YYYY-MM-DD"),
        ({"page": "ants"}, "no page"),
    ],
)
def test_an_unclear_request_erases_nothing(brain, user, conditions, cause):
    with pytest.raises(BrainError, match=cause):
        brain.forget(yes=True, **conditions)
    assert len(claims(user)) == 4


def test_what_waits_in_a_watched_folder_or_the_queue_is_forgotten_too(brain, home, user, tmp_path):
    watch(user, [native_file(tmp_path / "chats/a.jsonl", session("s5", "Zorblax called.")).parent])
    enqueue(user, native_file(tmp_path / "zorblax/b.jsonl", session("s6", "Zorblax wrote.")))
    assert brain.forget("zorblax", yes=True).remaining == []
    brain.ingest(tmp_path / "chats", tmp_path / "zorblax")
    assert traces(home, "zorblax") == []


def test_the_inbox_loses_copies_and_what_holds_the_text_and_nothing_else(brain, home, user):
    native_file(user.inbox / "Zorblax" / "a.jsonl", session("s5", "Ants came."))
    (user.inbox / "README.md").write_text("Drop exports here.")
    for name, text in (("letters.zip", "Dear Zorblax, " * 9), ("recipes.zip", "Honey cake. " * 9)):
        with zipfile.ZipFile(user.inbox / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("one.md", text)
    brain.forget("zorblax", yes=True)
    assert sorted(path.name for path in user.inbox.iterdir()) == ["README.md", "recipes.zip"]
    assert traces(home, "drop exports") == ["inbox/me/README.md"]


@pytest.mark.parametrize("word", ["history", "user", "remember", "2026", "1", "Ada"])
def test_a_word_that_brain_writes_itself_takes_only_the_turns_that_say_it(brain, user, word):
    publish_change(user, lambda draft: (page := draft.named("bees")).retire(page.claims[0], "2026-04-01"))
    brain.remember("Ants came.")
    dream(user, session("9ada5f31", "Moths came."))
    pages = Published(user).read(["concepts/bees.md", "concepts/ants.md", "concepts/moths.md"])
    dream(user, session("s7", f"Flies spell {word} badly."))
    done = brain.forget(word, yes=True)
    assert (len(done.turns), done.pages, done.remaining) == (1, ["concepts/flies.md"], [])
    assert Published(user).read(pages) == pages


def test_a_preview_finds_text_that_is_only_in_an_old_commit(brain, home, user):
    for old, new in (("[]", "[Quillon]"), ("[Quillon]", "[]")):
        edit(user, "concepts/bees.md", old, new)
        dream(user)
    assert brain.forget("quillon").covers_anything
    assert brain.forget("quillon", yes=True).remaining == traces(home, "quillon") == []


def test_the_scope_entry_that_keeps_a_topic_out_stays_and_is_no_failure(brain, home, user):
    save_scope(user, Scope(never_topics=("Zorblax",)))
    done = brain.forget("zorblax", yes=True)
    assert (done.remaining, done.named_in_scope, traces(home, "zorblax")) == ([], True, ["users/me/scope.toml"])


def test_forgetting_everything_takes_a_broken_draft_too(brain, home, user):
    (user.knowledge / "draft.md").write_text("---\nkind: [\n---\nquillon\n")
    brain.forget(everything=True, yes=True)
    assert traces(home, "quillon") == []


def test_a_page_that_loses_its_title_takes_a_name_that_is_left(brain, user):
    def rename(draft):
        page = draft.create("Zorblax Apiary", "organisation")
        page.set("aliases", ["Roof bees"])
        draft.named("bees").move(draft.named("bees").claims[0], page, "Facts")

    publish_change(user, rename)
    brain.forget("zorblax", yes=True)
    assert "[[roof-bees|Roof bees]] · entities/roof-bees.md" in (user.knowledge / "index.md").read_text()


def test_a_name_in_a_project_path_does_not_take_the_project_page_with_it(home, user):
    dream(user, session("s1", "It runs on SQLite.", project="/home/zorblax/tidewatch"))
    publish_change(user, lambda draft: draft.named("it").retitle("tidewatch"))
    Brain().forget("zorblax", yes=True)
    assert "# tidewatch" in (user.knowledge / "concepts/it.md").read_text()
    assert traces(home, "zorblax") == []


def test_a_summary_keeps_the_sentences_that_claims_still_say(brain, user):
    publish_change(user, lambda draft: draft.named("bees").set("summary", "They sting. Bees swarm in May."))
    brain.forget(session="s1", yes=True)
    assert Published(user).pages(["concepts/bees.md"])[0].summary == "Bees swarm in May."


def test_forgetting_the_old_wording_of_an_edited_turn_keeps_the_new_one(home, user):
    old, new = session("s1", "Zorblax treats my knee."), session("s1", "Someone treats my knee.")
    dream(user, old)
    dream(user, new, saved_at=1)
    Brain().forget("zorblax", yes=True)
    for sessions in ([], [old, new]):
        dream(user, *sessions, saved_at=2)
        assert (claims(user), traces(home, "zorblax")) == (["Someone treats my knee."], [])


def test_a_page_can_be_named_by_its_title(brain, user):
    publish_change(user, lambda draft: draft.named("wasps").retitle("Stinging things"))
    assert [turn.text for turn in brain.forget(page="stinging things").turns] == ["Wasps came."]


def test_damage_to_what_is_derived_does_not_hold_up_a_forget(brain, home, user):
    (user.derived / "work.db").write_text("Zorblax " * 999)
    assert brain.forget("zorblax", yes=True).remaining == traces(home, "zorblax") == []
