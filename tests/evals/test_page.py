import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.evals.material import brain_eval, question, write_set
from tests.support import session

CHROMIUM = shutil.which("chromium")
MARKUP = '<img src="missing.png"></pre><script>document.title = 1</script> {{ 7 * 7 }}'


@pytest.mark.browser
@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_report_loads_nothing_and_shows_markup_as_text(evaluation, tmp_path):
    asked = question("q", f"Which greyhound {MARKUP}", MARKUP, "s#t1", category=MARKUP)
    evaluation.run(
        write_set(tmp_path / "tiny", sessions=[session("s", f"Biscuit the greyhound {MARKUP}")], questions=[asked])
    )
    assert "Evidence recall at 500" in brain_eval("report", "-o", tmp_path / "report.html").stdout

    with sync_playwright() as playwright:
        page, loaded = playwright.chromium.launch(executable_path=CHROMIUM).new_page(), []
        page.on("request", lambda request: loaded.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("img, script").count() == 0
        assert page.locator("svg rect").count() == 9
        for summary in page.locator("summary").all():
            summary.click()
        assert MARKUP in page.locator("pre").first.inner_text()
    assert len(loaded) == 1
