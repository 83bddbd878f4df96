import subprocess
import sys
from pathlib import Path

from brain_pipeline import Brain
from tests.support import claims, dream, session

ROOT = Path(__file__).parents[2]

WRITER = """
import sys
from pathlib import Path
from brain_pipeline import Brain
from tests.support import native_file, session

number, folder = int(sys.argv[1]), Path(sys.argv[2])
brain = Brain()
for step in range(2):
    file = native_file(folder / f"{number}-{step}.jsonl", session(f"s{number}-{step}", "Hello."))
    assert not brain.ingest(file).failed
    brain.remember(f"Locker {number}{step}7 belongs to the rowing club.")
    if (number + step) % 2:
        brain.dream()
    else:
        stage = Path(brain.stage().path)
        bees = (stage / "concepts/bees.md").read_text()
        (stage / f"concepts/hive-{number}.md").write_text(bees.replace("Bees\\n", f"Hive {number}\\n"))
        brain.publish(stage)
"""


def test_a_kill_or_a_full_disk_leaves_the_old_or_the_new_wiki_and_loses_nothing():
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.faults", "--points", "5"], cwd=ROOT, capture_output=True, text=True
    )
    assert "5 faults survived" in done.stdout, done.stderr


def test_eight_writers_at_once_lose_nothing_and_no_reader_fails(user, tmp_path):
    dream(user, session("s", "Bees live on the roof."))
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(number), tmp_path], cwd=ROOT) for number in range(8)]
    reader = Brain()
    while any(writer.poll() is None for writer in writers):
        assert reader.search("bees roof").hits[0].session == "s"
        assert reader.context()
    assert [writer.returncode for writer in writers] == [0] * 8

    reader.dream()
    assert reader.check() == []
    assert reader.status().sessions == 1 + 8 * 2 * 2
    assert all((user.knowledge / f"concepts/hive-{number}.md").exists() for number in range(8))
    wiki = " ".join(claims(user))
    assert all(f"Locker {number}{step}7" in wiki for number in range(8) for step in range(2))
