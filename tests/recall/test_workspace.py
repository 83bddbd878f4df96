import json

import pytest
from click.testing import CliRunner

from brain_pipeline import Brain, BrainError
from brain_pipeline.cli import cli
from brain_pipeline.dream.memory_tree import write_transcripts
from brain_pipeline.recall.workspace.write import held_paths, write_files
from tests.recall.wikis import Wiki


@pytest.fixture
def sandbox(tmp_path):
    return tmp_path / "sandbox"


@pytest.fixture
def wiki(user):
    wiki = Wiki(user)
    wiki.claim(wiki.page("Imara", "profile"), "I live in Leith.")
    wiki.claim(wiki.page("潮位計", "project"), "The gauges report every minute.")
    wiki.publish()
    write_transcripts(user)
    return wiki


def on_disk(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_files_are_real_and_at_the_paths_they_have_in_the_memory(wiki, sandbox):
    written = Brain().workspace(sandbox)
    files = on_disk(sandbox / "memory")
    assert "Leith" in files["knowledge/entities/imara.md"]
    assert "Leith" in files["sessions/transcripts/s1.md"]
    assert "imara" in files["knowledge/index.md"]
    assert not any(path.is_symlink() for path in sandbox.rglob("*"))
    assert written == Brain().workspace(sandbox / "memory")


def test_recent_changes_to_a_page_come_along(wiki, sandbox):
    page = wiki.page("潮位計", "project")
    page.remove(page.claims[0])
    wiki.claim(page, "The gauges report hourly.")
    wiki.publish()
    Brain().workspace(sandbox)
    histories = on_disk(sandbox / "memory" / "history")
    assert list(histories) == ["projects/潮位計.diff"]
    assert "\n-- The gauges report every minute." in histories["projects/潮位計.diff"]
    assert "\n+- The gauges report hourly." in histories["projects/潮位計.diff"]


@pytest.mark.parametrize("budget", [1_000, 4_000, 12_000])
def test_the_budget_holds_and_keeps_the_index_the_profile_and_the_newest_session(wiki, user, sandbox, budget):
    for number in range(1, 29):
        wiki.claim(wiki.page(f"人 {number}", "person"), f"Day {number} was calm.", day=f"2026-04-{number:02}")
    wiki.publish()
    write_transcripts(user)
    Brain().workspace(sandbox)
    Brain().workspace(sandbox, budget=budget)
    files = on_disk(sandbox / "memory")
    assert budget * 0.7 < sum(len(text.encode()) for text in files.values()) <= budget
    assert {"knowledge/index.md", "knowledge/entities/imara.md"} <= files.keys()
    assert "sessions/transcripts/s1.md" not in files
    assert budget == 1_000 or "Day 28" in files["sessions/transcripts/s31.md"]


def test_a_refresh_removes_brains_stale_files_and_nobody_elses(sandbox):
    write_files(sandbox, {"notes/health/a.md": "old", "notes/b.md": "old", "notes/c.md": "old"})
    memory = sandbox / "memory"
    (memory / "notes/b.md").write_text("changed by the agent")
    (memory / "notes/c.md").write_text("changed by the agent")
    (memory / "notes/d.md").write_text("the agent's own")
    for _ in range(2):
        written = write_files(sandbox, {"notes/c.md": "new", "notes/d.md": "new", "notes/e.md": "new"})
        assert written.kept == ["notes/b.md", "notes/c.md", "notes/d.md"]
    changed = dict.fromkeys(["b.md", "c.md"], "changed by the agent")
    assert on_disk(memory / "notes") == changed | {"d.md": "the agent's own", "e.md": "new"}
    assert not (memory / "notes/health").exists()


def test_links_in_the_sandbox_are_not_followed(sandbox, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "a.md").write_text("same")
    write_files(sandbox, {"notes/a.md": "same"})
    memory = sandbox / "memory"
    (memory / "notes").rename(tmp_path / "moved")
    (memory / "notes").symlink_to(outside)
    (memory / "b.md").symlink_to(outside / "b.md")
    assert write_files(sandbox, {"notes/c.md": "new", "b.md": "new"}).kept == ["b.md", "notes/a.md", "notes/c.md"]
    assert on_disk(outside) == {"a.md": "same"}

    (tmp_path / "memory").symlink_to(outside)
    with pytest.raises(BrainError, match="symbolic link"):
        write_files(tmp_path, {"b.md": "new"})


def test_no_path_leads_out_whether_it_is_given_or_listed(sandbox):
    with pytest.raises(BrainError, match="not a path inside"):
        write_files(sandbox, {"../a.md": "text"})
    write_files(sandbox, {"a.md": "text"})
    (sandbox / "a.md").write_text("text")
    listing = sandbox / "memory" / ".brain-files.json"
    listing.write_text(listing.read_text().replace("a.md", "../a.md"))
    assert held_paths(sandbox) == []
    write_files(sandbox, {})
    assert (sandbox / "a.md").exists()


def test_the_memory_itself_is_not_a_sandbox(wiki, user):
    with pytest.raises(BrainError, match="inside Brain's own data"):
        Brain().workspace(user.path)


def test_the_command_takes_a_size_and_refuses_a_useless_one(wiki, sandbox):
    def run(size):
        return CliRunner().invoke(cli, ["workspace", str(sandbox), "--budget", size, "--json"])

    assert 0 < json.loads(run("1.5kB").stdout)["bytes"] <= 1500
    assert "at least 1,000" in run("12").stderr
    assert "not a size" in run("lots").stderr
