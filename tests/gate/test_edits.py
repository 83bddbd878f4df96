import shutil
import subprocess

import pytest

from brain_pipeline.gate.edits import take_edits
from brain_pipeline.sessions.scope import Scope, save_scope
from brain_pipeline.validators.checks import check_checkout
from brain_pipeline.wiki.published import Published
from tests.support import FirstWordEditor, claims, dream, edit, session

PAGE = "concepts/bees.md"
FIRST = session("s1", "Bees live on the roof.", "Bees give honey.", "Wasps came.")


@pytest.fixture(autouse=True)
def wiki(user):
    dream(user, FIRST)


def read_everything_again(user):
    editor = FirstWordEditor()
    editor.recipe = "first-word 2"
    dream(user, editor=editor)


def git(user, *arguments):
    identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=user.knowledge, text=True)


def test_a_line_added_by_hand_is_published_and_cited_as_an_edit(user):
    edit(user, PAGE, "## Facts\n", "## Facts\n- Bees need water.\n")
    dream(user, session("s2", "Bees swarm."))
    [added] = [claim for claim in Published(user).pages([PAGE])[0].claims if claim.text == "Bees need water."]
    assert [source.role for source in added.sources] == ["edit"]
    assert "Bees swarm." in (user.knowledge / PAGE).read_text()
    assert check_checkout(user) == []
    assert dream(user) == []


def test_a_correction_is_not_undone_by_the_evidence_it_corrected(user):
    edit(user, PAGE, "- Bees live on the roof.", "- Bees live in the shed.")
    dream(user)
    read_everything_again(user)
    assert claims(user) == ["Bees give honey.", "Bees live in the shed.", "Wasps came."]
    assert "roof" not in (user.knowledge / "index.md").read_text()
    assert check_checkout(user) == []


def test_a_deleted_line_or_page_is_not_learned_again_but_new_evidence_is(user):
    edit(user, PAGE, "- Bees give honey. [cite:2]\n", "")
    (user.knowledge / "concepts/wasps.md").unlink()
    dream(user)
    read_everything_again(user)
    assert claims(user) == ["Bees live on the roof."]
    assert "honey" not in (user.knowledge / PAGE).read_text() + (user.notes / "facts/s1.md").read_text()
    dream(user, session("s2", "Bees buzz.", "Bees give honey."))
    assert "Bees give honey." in claims(user)


@pytest.mark.parametrize(
    ("old", "new"),
    [("kind: concept", "kind: [concept"), ("honey. [cite:2]", "wax. [cite:7]"), ("- Bees give", "- [[Ants]] give")],
)
def test_a_broken_edit_is_reported_and_kept_while_learning_goes_on(user, old, new):
    edit(user, PAGE, old, new)
    typed = (user.knowledge / PAGE).read_text()
    dream(user, session("s2", "Bees swarm."))
    assert {problem.path for problem in take_edits(user).problems} == {PAGE}
    assert (user.knowledge / PAGE).read_text() == typed
    assert "Bees swarm." in claims(user)

    edit(user, PAGE, new, old)
    edit(user, PAGE, "## Facts\n", "## Facts\n- Bees need water.\n")
    dream(user)
    assert {"Bees swarm.", "Bees need water.", "Bees give honey."} <= set(claims(user))
    assert check_checkout(user) == []


def test_a_note_without_frontmatter_becomes_a_page(user):
    (user.knowledge / "Hive plan.md").write_text("Build a second hive\nnear the [[bees]].\n\n```\nwood: 4\n```\n")
    (user.knowledge / ".obsidian").mkdir()
    (user.knowledge / ".obsidian/notes.md").write_text("Not a page.")
    dream(user)
    assert "Build a second hive near the bees." in claims(user)
    assert "[[Hive plan]]" in (user.knowledge / "index.md").read_text()
    assert check_checkout(user) == []


def test_an_attachment_may_be_embedded(user):
    edit(user, PAGE, "## Facts\n", "## Facts\n![[Hive.PNG]]\n")
    assert take_edits(user).problems == []
    assert "![[Hive.PNG]]" in Published(user).read()[PAGE]


def test_a_renamed_page_keeps_its_claims_and_their_sources(user):
    (user.knowledge / PAGE).rename(user.knowledge / "concepts/hives.md")
    dream(user)
    [page] = Published(user).pages(["concepts/hives.md"])
    assert [source.role for claim in page.claims for source in claim.sources] == ["user", "user"]
    assert check_checkout(user) == []


def test_an_edit_committed_by_hand_is_taken_and_its_commit_stays_in_the_history(user):
    edit(user, PAGE, "## Facts\n", "## Facts\n- Bees need water.\n")
    git(user, "commit", "-am", "Water")
    assert "Bees need water." not in claims(user)
    dream(user)
    assert "Bees need water." in claims(user)
    assert "Water" in git(user, "log", "--format=%s")
    assert git(user, "status", "--short") == ""


def test_saving_a_page_with_a_bom_and_crlf_is_no_edit(user):
    file = user.knowledge / PAGE
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert take_edits(user).publication is None
    dream(user, session("s2", "Bees swarm."))
    assert "Bees swarm." in file.read_text()


def test_a_secret_typed_into_a_page_is_not_committed(user):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    edit(user, PAGE, "## Facts\n", f"## Facts\n- The hive camera's token is {key}\n")
    dream(user)
    assert any("hive camera" in claim for claim in claims(user))
    assert key not in git(user, "log", "-p")


def test_a_checkout_that_was_lost_whole_is_restored_not_taken_as_a_deletion(user):
    shutil.rmtree(user.knowledge / "concepts")
    for file in user.knowledge.glob("*.md"):
        file.unlink()
    dream(user)
    assert len(claims(user)) == 3
    assert (user.knowledge / PAGE).exists()


def test_a_line_typed_at_the_end_of_the_file_is_taken(user):
    file = user.knowledge / PAGE
    file.write_text(file.read_text() + "\nBees need water.\n\n- Bees sleep.\n")
    dream(user)
    assert {"Bees need water.", "Bees sleep."} <= set(claims(user))
    assert check_checkout(user) == []


@pytest.mark.parametrize("line", ["- Bees live on the roof. [cite:1]\n", "- Bees give honey. [cite:2]\n"])
def test_a_line_pasted_into_another_page_keeps_its_own_source(user, line):
    edit(user, PAGE, line, "")
    edit(user, "concepts/wasps.md", "## Facts\n", f"## Facts\n{line}")
    assert take_edits(user).problems == []
    [page] = Published(user).pages(["concepts/wasps.md"])
    assert [[source.quote for source in claim.sources] for claim in page.claims] == [[c.text] for c in page.claims]
    assert len(page.claims) == 2


def test_a_deletion_can_be_undone_by_putting_the_text_back(user):
    file = user.knowledge / PAGE
    text = file.read_text()
    file.unlink()
    dream(user)
    file.write_text(text)
    dream(user)
    assert len(claims(user)) == 3
    assert check_checkout(user) == []


def test_links_follow_a_renamed_page(user):
    edit(user, "concepts/wasps.md", "## Facts\n", "## Facts\n- They rob the [[bees]].\n")
    dream(user)
    (user.knowledge / PAGE).rename(user.knowledge / "concepts/hives.md")
    dream(user)
    assert "- They rob the [[hives|bees]]." in (user.knowledge / "concepts/wasps.md").read_text()
    assert check_checkout(user) == []


def test_a_line_that_is_out_of_scope_is_reported_and_learning_goes_on(user):
    save_scope(user, Scope(never_topics=("salary",)))
    edit(user, PAGE, "## Facts\n", "## Facts\n- Bees draw no salary.\n")
    dream(user, session("s2", "Bees swarm."))
    assert "Bees swarm." in claims(user)
    assert ["brain scope" in problem.message for problem in take_edits(user).problems] == [True]


def test_looking_at_an_old_commit_deletes_nothing(user):
    dream(user, session("s2", "Bees swarm."))
    git(user, "checkout", "-q", "HEAD~1")
    dream(user, session("s3", "Bees buzz."))
    assert "git switch main" in take_edits(user).problems[0].message
    git(user, "switch", "-q", "main")
    dream(user)
    assert {"Bees swarm.", "Bees buzz."} <= set(claims(user))
    assert "Bees buzz." in (user.knowledge / PAGE).read_text()
    assert git(user, "status", "--short") == ""


def test_a_file_that_is_still_empty_is_left_alone(user):
    (user.knowledge / "Untitled.md").touch()
    dream(user)
    assert (user.knowledge / "Untitled.md").read_text() == ""
