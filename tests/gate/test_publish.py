import os
import subprocess

import pytest

from brain_pipeline.errors import BrainError
from brain_pipeline.gate import checkout
from brain_pipeline.gate.edits import take_edits
from brain_pipeline.gate.publish import RejectedError, publish
from brain_pipeline.gate.stage import Origin, open_stage
from brain_pipeline.validators.checks import check_checkout
from brain_pipeline.wiki.history import log
from brain_pipeline.wiki.published import Published
from tests.support import claims, dream, edit, session

PAGE = "concepts/bees.md"


@pytest.fixture
def stage(user):
    dream(
        user, session("s1", "Bees live on the roof.", ("tool", "Bees are gone."), ("assistant", "Bees were counted."))
    )
    published = Published(user)
    return open_stage(user, Origin.new(user, "Agent", published.commit), published.read())


def change(stage, old, new):
    text = (stage.path / PAGE).read_text()
    assert old in text
    (stage.path / PAGE).write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "check", "line", "cause"),
    [
        ("[cite:1]", "[cite:2]", "sources", 11, "[cite:2] has no line"),
        ("[cite:1]", "[cite:1] They sting.", "claims_cited", 11, "does not end with"),
        ("[cite:1]", "[cite:1]\nThey sting.", "claims_cited", 12, "does not end with"),
        ("#t1", "#t9", "sources", 14, "has no turn t9"),
        ("sessions/s1", "sessions/s9", "sources", 14, "no session s9"),
        ('"Bees live on the roof."', '"Bees live in the shed."', "sources", 14, "does not contain the quote"),
        ('"Bees live on the roof."', '""', "sources", 14, "does not contain the quote"),
        ("2026-03-01 · user", "2026-03-02 · user", "sources", 14, "is dated 2026-03-01"),
        ('t1 · 2026-03-01 · user · "Bees live on the roof."', 't2 · tool · "Bees"', "sources", 14, "tool output"),
        ('t1 · 2026-03-01 · user · "Bees live on the roof."', 't3 · user · "Bees"', "sources", 14, "is assistant"),
        ("kind: concept", "kind: concept: x", "frontmatter", 3, "not valid YAML"),
        ("kind: concept\n", "", "frontmatter", 1, "`kind`"),
        ("updated: 2026-03-01", "updated: soon", "frontmatter", 6, "`updated`"),
        ("---\ntitle", "title", "frontmatter", 1, "must open with frontmatter"),
        ("- Bees", "- [[wasps|Bees]]", "wikilinks", 11, "[[wasps]] opens no page"),
        ("- Bees", "- [Bees](../../records.db)", "paths", 11, "leaves the wiki"),
    ],
)
def test_a_faulty_page_is_refused_by_file_and_line_and_the_wiki_stays(user, stage, old, new, check, line, cause):
    before = Published(user).commit
    change(stage, old, new)
    with pytest.raises(RejectedError) as refusal:
        publish(user, stage)
    assert any((p.check, p.path, p.line) == (check, PAGE, line) and cause in p.message for p in refusal.value.problems)
    assert Published(user).commit == before
    assert check_checkout(user) == []
    assert (stage.path / PAGE).exists()


def test_a_symbolic_link_in_a_stage_is_refused(user, stage):
    (stage.path / "concepts/out.md").symlink_to(user.records)
    with pytest.raises(RejectedError, match=r"concepts/out\.md:1: it is a symbolic link"):
        publish(user, stage)


def test_a_page_that_the_index_lacks_fails_the_check_on_disk(user, stage):
    edit(user, "index.md", "[[bees|Bees]]", "")
    assert list(map(str, check_checkout(user))) == [f"{PAGE}:1: the page is not in index.md"]


def test_a_source_may_leave_out_a_quote_that_is_the_claim_itself(user, stage):
    change(stage, ' · "Bees live on the roof."', "")
    assert publish(user, stage).pages == [PAGE]
    assert check_checkout(user) == []


def test_a_stage_without_changes_makes_no_commit(user, stage):
    assert publish(user, stage).commit is None
    assert not stage.folder.exists()


def test_a_stage_that_has_fallen_behind_is_merged(user, stage):
    dream(user, session("s2", "Bees swarm in May."))
    change(stage, "- Bees live on the roof.", "- Bees live on the roof, they say.")
    publish(user, stage)
    assert claims(user) == ["Bees live on the roof, they say.", "Bees swarm in May."]


def test_a_conflict_is_reported_and_neither_side_is_lost(user, stage):
    edit(user, PAGE, "- Bees live on the roof.", "- Bees live in the shed.")
    take_edits(user)
    change(stage, "- Bees live on the roof.", "- Bees live on the roof, they say.")
    with pytest.raises(BrainError, match="conflict"):
        publish(user, stage)
    assert claims(user) == ["Bees live in the shed."]
    assert "they say" in (stage.path / PAGE).read_text()


def test_a_crash_while_files_are_written_is_not_taken_for_a_hand_edit(user, stage, monkeypatch):
    write = checkout.write_atomically

    def crash_at_the_second_page(path, *arguments, **options):
        if path.name == "wasps.md":
            raise OSError("power cut")
        write(path, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="power cut"):  # noqa: PT012
        patch.setattr(checkout, "write_atomically", crash_at_the_second_page)
        dream(user, session("s2", "Bees swarm in May.", "Wasps came."))
    assert take_edits(user).publication is None
    assert (user.knowledge / "concepts/wasps.md").exists()
    assert len(log(user, None, None, diff=False)) == 2


def test_the_owners_git_settings_and_environment_change_nothing(user, tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[commit]\ngpgsign = true\n[core]\nautocrlf = true\n[log]\nshowSignature = true\n")
    clean = dict(os.environ)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    dream(user, session("s1", "Bees live on the roof."))
    assert not (tmp_path / "elsewhere").exists()
    assert (
        subprocess.check_output(["git", "status", "--short", "--branch"], cwd=user.knowledge, env=clean) == b"## main\n"
    )
