"""Makes viewer.png from the example sessions. Run: python docs/images/viewer.py (with Chromium on PATH)."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

BRAIN = [sys.executable, "-m", "brain_pipeline.cli"]
EXAMPLE = Path(__file__).parents[2] / "examples" / "nadia" / "sessions.jsonl"


def photograph(link: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        page = browser.new_page(viewport={"width": 1240, "height": 780})
        page.goto(link)
        page.locator(".card[data-group=Projects]").first.click()
        page.locator(".current .cite").last.hover()
        page.screenshot(path=Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BRAIN_HOME"] = home
        os.environ.pop("DAGSTER_HOME", None)
        subprocess.run([*BRAIN, "dream", EXAMPLE, "--user", "nadia"], check=True)
        serve = [*BRAIN, "serve", "--user", "nadia", "--port", "0", "--json"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
            try:
                photograph(json.loads(next(iter(server.stdout or ())))["link"])
            finally:
                server.terminate()
