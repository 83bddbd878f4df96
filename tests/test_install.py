import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package_and_dreams_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "brain_pipeline", source / "brain_pipeline", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = {str(path.relative_to(source)) for path in source.glob("brain_pipeline/**/*") if path.is_file()}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert files - set(wheel.namelist()) == set()
        wheel.extractall(tmp_path / "site")

    script = "import sys, brain_pipeline as b; print(b.__file__, b.Brain().dream(sys.argv[1]).sessions)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-c", script, ROOT / "examples/coding"]
    where, sessions = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()
    assert where.startswith(str(tmp_path / "site"))
    assert int(sessions) > 0
