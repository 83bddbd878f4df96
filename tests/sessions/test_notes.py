import os

import pytest

from tests.sessions.histories import exported, said, take, write


@pytest.mark.parametrize(
    ("name", "text", "day"),
    [
        ("2026-01-01.md", "---\ntitle: Mill: plans\ndate: '2026-03-04'\n---\nRye.", "2026-03-04T00:00:00Z"),
        ("2026-03-04 mill.md", "---\ndate: {{date}}\n---\nRye.", "2026-03-04T00:00:00Z"),
        ("mill_20260304.txt", "\ufeffRye.\r\n", "2026-03-04T00:00:00Z"),
        ("mill.md", "Rye.", None),
    ],
)
def test_a_note_is_dated_by_its_frontmatter_or_name_and_never_by_the_disk(user, tmp_path, name, text, day):
    take(user, write(tmp_path / name, text))
    [note] = exported(user)
    assert (note["source"], note["started_at"], said(user)) == ("document", day, ["Rye."])


def test_paragraphs_are_speech_and_a_journals_headings_date_them(user, tmp_path):
    text = "# Mill\n## 2026-03-04\nWe mill rye.\n\n> Oats are best.\n\n```\na\n\nb\n```\n## Ideas\nA new wheel."
    take(user, write(tmp_path / "journal.md", text))
    [note] = exported(user)
    speech = [(turn["text"], turn.get("at")) for turn in note["turns"] if turn["role"] == "user"]
    assert (note["title"], speech) == ("Mill", [("We mill rye.", "2026-03-04T00:00:00Z"), ("A new wheel.", None)])


def test_the_replies_in_a_saved_chat_are_not_the_persons(user, tmp_path):
    take(user, write(tmp_path / "chat.txt", "User: We mill rye.\n**ChatGPT:** I love oats.\n\nTruly.\n## You\nBye."))
    assert (said(user), said(user, "assistant")) == (["We mill rye.", "Bye."], ["I love oats.", "Truly."])


def test_editing_a_note_retracts_only_what_changed_and_moving_it_adds_nothing(user, tmp_path):
    path = write(tmp_path / "mill.md", "One.\n\nTwo.\n\nThree.")
    os.utime(path, (1e9, 1e9))
    take(user, path)
    before = exported(user)[0]["turns"]
    assert take(user, write(path, "One.\n\nTwo.")).grown == 1
    assert exported(user)[0]["turns"] == before[:2]
    take(user, write(tmp_path / "moved" / "mill.md", path.read_text()))
    assert said(user) == ["One.", "Two."]


def test_markdown_of_programs_and_agents_is_not_the_persons_unless_it_is_named(user, tmp_path):
    others = ["README.md", "code/docs/guide.md", ".claude/plans/plan.md", "-srv-mill/memory/likes.md", ".trash/old.md"]
    for name in [*others, "code/package.json"]:
        write(tmp_path / "in" / name, "Not mine." if name in others else {})
    write(tmp_path / "in" / "vault" / "mill.md", "Mine.")
    take(user, tmp_path / "in")
    assert said(user) == ["Mine."]
    assert take(user, tmp_path / "in" / "README.md").new == 1
