import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from brain_pipeline.gate.publish import publish_tree
from brain_pipeline.gate.stage import Origin
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import Tree
from tests.support import dream, session

CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser, url, token):
    """Signed in by a link. No screen may report an error, or load anything but the viewer's own files."""
    troubles, loaded = [], []
    with browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda request: request.is_navigation_request() or loaded.append(request.url))
        page.goto(f"/?token={token}")
        yield page
    assert troubles == []
    assert all(address.startswith(f"{url}/static/") for address in loaded)


@pytest.fixture
def linked(user):
    filler = [("assistant", f"Step {number}.") for number in range(40)]
    dream(user, session("s1", "Bees live on the roof.", *filler, "Wasps raid the hive.", *filler, title="Hives"))
    draft = Draft(Published(user).read())
    draft.named("Bees").relate(draft.named("Wasps"))
    publish_tree(user, Tree(draft.files()), Origin.new(user, "Agent", Published(user).commit))


def test_an_owner_goes_from_the_index_to_the_cited_words_and_the_diff(linked, page, url):
    assert page.url == f"{url}/"
    page.locator(".card", has_text="Bees").click()
    page.locator(".wikilink").click()
    expect(page.get_by_role("navigation", name="Linked from")).to_have_text("Bees")
    page.locator(".cite").hover()
    expect(page.locator(".preview")).to_be_visible()
    page.locator(".cite").click()
    expect(page.locator("mark")).to_have_text("Wasps raid the hive.")
    expect(page.locator("mark")).to_be_in_viewport()
    page.get_by_role("link", name="Dreams").click()
    page.get_by_role("link", name="Agent: 1 page changed").click()
    expect(page.locator("ins", has_text="[[wasps")).to_be_visible()


def test_search_opens_with_a_key_and_leads_to_the_turn(linked, page):
    page.keyboard.press("/")
    page.keyboard.type("raid\n")
    page.locator(".hit > a", has=page.locator("mark")).first.click()
    expect(page.locator(".focused")).to_contain_text("Wasps raid the hive.")


def test_the_graph_shows_both_kinds_of_edge_and_opens_pages(linked, page):
    page.goto("/graph")
    expect(page.locator("line.context")).to_have_count(1)
    expect(page.locator("line.evidence")).to_have_count(2)
    page.locator(".of-session circle").hover()
    expect(page.locator(".of-session text")).to_be_visible()
    before = page.locator("#graph").get_attribute("viewBox")
    page.mouse.wheel(0, 200)
    expect(page.locator("#graph")).not_to_have_attribute("viewBox", before)
    page.get_by_label("Evidence").uncheck()
    expect(page.locator(".of-session")).to_be_hidden()
    page.locator(".of-page", has_text="Wasps").locator("circle").click()
    expect(page.locator("h1")).to_have_text("Wasps")


def test_markup_in_a_session_is_shown_as_text_on_every_screen(user, page, url):
    markup = f'"><script>console.log(1)</script><img src="{url}/pixel"> ![a]({url}/pixel) {{{{ 7 * 7 }}}}'
    dream(user, session(markup, f"Bees {markup}", title=markup, project=markup))
    run = page.request.get("/log").text().partition('href="/log/')[2].partition('"')[0]
    for screen in ("/", "/sessions", "/search?q=bees", "/graph", f"/log/{run}", "/wiki/concepts/bees.md"):
        page.goto(screen)
        expect(page.locator("main")).to_contain_text("<script>")
        expect(page.locator("main :is(script, img)")).to_have_count(0)
    expect(page.locator(".prose li")).to_contain_text(markup)
    page.locator(".cite").click()
    expect(page.locator("mark")).to_have_text(f"Bees {markup}")
