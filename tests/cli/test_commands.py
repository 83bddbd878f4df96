"""The commands as a newcomer runs them, with the real editor on the example."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from brain_pipeline import Brain
from tests.support import native_file, run, session

NADIA = Path(__file__).parents[2] / "examples/nadia/sessions.jsonl"


@pytest.fixture(scope="module")
def nadia(tmp_path_factory):
    home = tmp_path_factory.mktemp("nadia")

    def brain(*arguments):
        done = run(*arguments, env=os.environ | {"BRAIN_HOME": str(home)})
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    brain("dream", NADIA)
    brain.memory = home / "users/me/memory"
    return brain


def test_the_example_is_published_in_one_commit_that_passes_and_a_rerun_makes_none(nadia):
    assert nadia("check", "--json") == {"passed": True, "problems": []}
    assert nadia("dream", NADIA, "--json")["commit"] is None
    assert len(nadia("log", "--json")) == 1
    status = nadia("status", "--json")
    assert (status["sessions"], status["pending"]) == (len(NADIA.read_text().splitlines()), 0)


@pytest.mark.parametrize(
    ("word", "answer"),
    [
        ("figures", "PDF"),
        ("Sora City Lab", "Kyoto"),
        ("Sapphir", "Sendai"),
        ("sprint", "18 to 29 May"),
        ("budget", "£11,500"),
        ("allergic", "shellfish"),
        ("Mina", "midwife"),
        ("beacons", "steel roof"),
    ],
)
def test_one_grep_in_the_notes_answers_a_simple_question(nadia, word, answer):
    assert answer in subprocess.check_output(["grep", "-rih", word, nadia.memory / "notes"], text=True)


def test_a_hit_leads_to_its_evidence_and_to_the_lineage(nadia):
    hit = nadia("search", "Which format does she want figures in?", "--json")["hits"][0]
    assert "PDF" in nadia("cite", hit["uri"])
    assert nadia("sql", "SELECT count(*) > 20 AS many FROM lineage", "--json") == [{"many": True}]


@pytest.mark.parametrize("arguments", [["search", "Kyoto"], ["context"], ["cite", "brain://sessions/s001#t1"]])
def test_reading_never_imports_dagster(nadia, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "brain_pipeline.cli", *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"BRAIN_HOME": str(nadia.memory.parents[2])}
    )
    assert done.returncode == 0
    assert "dagster" not in done.stderr


def test_an_unreadable_file_gets_one_line_and_the_others_are_published(tmp_path):
    good = native_file(tmp_path / "good.jsonl", session("../x", "I live in Porto with my sister Ines."))
    (tmp_path / "bad.jsonl").write_text("not json\nat all\n")
    done = run("dream", tmp_path / "bad.jsonl", good)
    # A run that takes long also says that it is dreaming.
    [line] = [line for line in done.stderr.splitlines() if line != "Dreaming"]
    assert (done.returncode, "bad.jsonl" in line) == (1, True)
    assert Brain().status().claims == 1


@pytest.mark.parametrize("name", ["../x", "/x", "", ".", "a/b", "a\nb"])
def test_a_user_name_cannot_leave_its_folder(tmp_path, name):
    done = run("remember", "Hello", "--user", name)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "is not a user name" in line) == (1, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("arguments", [["dream"], ["remember", "x"], ["search", "x"], ["forget", "--all", "--yes"]])
def test_data_from_a_newer_brain_is_refused_untouched(home, user, arguments):
    (user.path / "format").write_text("2\n")
    before = {path: path.stat().st_mtime_ns for path in home.path.rglob("*")}
    done = run(*arguments)
    assert (done.returncode, "format version 2" in done.stderr) == (1, True)
    assert {path: path.stat().st_mtime_ns for path in home.path.rglob("*")} == before


@pytest.mark.parametrize("command", ["status", "check", "log", "context", "export"])
def test_reading_an_empty_memory_works_and_creates_nothing(home, command):
    assert run(command).returncode == 0
    assert not home.path.exists()


def test_forget_asks_first_and_erases_nothing_without_an_answer():
    run("remember", "My locker code is 90210.")
    done = run("forget", "--match", "locker")
    assert (done.returncode, "locker code" in done.stdout, "--yes" in done.stderr) == (1, True, True)
    assert "Out of Brain's reach" in run("forget", "--match", "locker", "--yes").stdout
    assert run("export").stdout == ""


def test_without_the_embedding_model_it_publishes_searches_says_so_and_catches_up(tmp_path):
    offline = os.environ | {
        "HF_HOME": str(tmp_path / "no models"),
        "HF_HUB_CACHE": str(tmp_path / "no models"),
        "HF_HUB_OFFLINE": "1",
    }
    file = native_file(tmp_path / "chat.jsonl", session("s1", "I live in Porto with my sister Ines."))
    done = run("dream", file, env=offline)
    assert (done.returncode, "keywords" in done.stderr, Brain().status().claims) == (0, True, 1)
    found = json.loads(run("search", "Porto", "--json", env=offline).stdout)
    assert (found["hits"][0]["turn"], "keywords" in found["notes"][0].lower()) == ("t1", True)

    assert Brain().dream().embedded
    found = Brain().search("sibling")
    assert (found.hits[0].turn, Brain().status().claims) == ("t1", 1)
