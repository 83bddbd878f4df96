import pytest

from brain_pipeline.connectors import folder as module
from brain_pipeline.connectors.access import Connectors
from brain_pipeline.connectors.allowed import Entry
from brain_pipeline.errors import BrainError
from tests.connectors.sources import folder, texts


def test_a_query_finds_the_passages_that_hold_all_its_words(user):
    plan = "---\nroof\n---\nThe roof needs\nnew slate.\n\n- Slate costs 900.\n- Roof by June.\n```\nroof slate\n```\n"
    folder(user, {"house/plan.md": plan, "photo.jpg": "roof slate"})
    (record,) = Connectors(user).query("folder", "ROOF slate")
    assert (record.label, record.text, record.date) == (
        "Document house/plan.md",
        "The roof needs\nnew slate.",
        "2026-02-10",
    )


def test_no_link_hidden_file_or_query_leads_out_of_the_folder(user, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "diary.md").write_text("Outside.")
    root = folder(user, {"a.md": "Inside.", ".hidden/b.md": "Hidden."})
    (root / "link.md").symlink_to(tmp_path / "private" / "diary.md")
    (root / "linked").symlink_to(tmp_path / "private")
    assert texts(user, "folder") == ["Inside."]
    assert texts(user, "folder", "../private/diary.md") == []


def test_brains_own_home_is_never_read_as_documents(user, tmp_path):
    (user.path / "page.md").write_text("Remembered.")
    (tmp_path / "a.md").write_text("Mine.")
    Connectors(user).add(Entry("all", "folder", str(tmp_path)))
    assert [record.text for record in Connectors(user).query("all")] == ["Mine."]
    with pytest.raises(BrainError, match="inside Brain's home"):
        Connectors(user).add(Entry("own", "folder", str(user.path)))


def test_a_folder_past_the_limit_is_refused(user, monkeypatch):
    monkeypatch.setattr(module, "LARGEST_FOLDER_BYTES", 10)
    with pytest.raises(BrainError, match="over the limit of 10 bytes"):
        folder(user, {"a.md": "More than ten bytes."})
    assert Connectors(user).names == []
