import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_pipeline import Brain
from brain_pipeline.server.viewer.highlight import find_quote
from brain_pipeline.server.viewer.markdown import body_html
from brain_pipeline.server.viewer.routes import ROUTES
from brain_pipeline.wiki.markup import contains_quote
from brain_pipeline.wiki.page import Page
from tests.support import dream, session, store

SOURCES = "\n\n## Sources\n1. brain://sessions/s1#t1 · undated · user\n"


def links(response, start="/"):
    return [html.unescape(link) for link in re.findall(rf'href="({start}[^"]*)"', response.text)]


def follow_citation(http, page, place=0):
    return http.get(links(http.get(f"/wiki/{page}"), "/cite")[place], follow_redirects=True)


def rendered(markdown):
    return str(body_html(Page("concepts/a.md", markdown + SOURCES), {"b": "concepts/b.md"}))


def test_every_link_of_every_screen_leads_somewhere(http, user, bees):
    dream(user, session("../a b#?&/é", "Öl für 100% & mehr."))
    seen, waiting = set(), ["/", "/search?q=bees"]
    while waiting:
        if (link := waiting.pop()) not in seen:
            seen.add(link)
            response = http.get(link, follow_redirects=True)
            assert response.status_code == 200, link
            waiting += links(response)
    assert all(any(route.path_regex.match(link.partition("?")[0]) for link in seen) for route in ROUTES)


def test_a_memory_without_pages_has_every_screen(http):
    assert "no pages yet" in http.get("/").text
    for screen in ("/graph", "/log", "/sessions?offset=-1", "/search", "/search?q=%22%00("):
        assert http.get(screen).status_code == 200
    for screen in ("/wiki/none.md", "/session?id=none", "/log/--help", "/cite", "/graph?page=none", "/none"):
        assert http.get(screen).status_code == 404
    assert http.post("/").status_code == 405


def test_a_citation_finds_its_turn_far_into_a_long_session(http, user):
    dream(user, session("s1", *[("assistant", f"Step {n}.") for n in range(400)], "Bees  swarm\nin May."))
    response = follow_citation(http, "concepts/bees.md")
    assert '<mark id="cited">Bees  swarm\nin May.</mark>' in response.text
    assert "Step 3." not in response.text
    assert 'rel="prev"' in response.text


def test_a_citation_of_a_rewound_turn_says_so(http, user, bees):
    store(user, session("s1", "Bees live on the roof.", updated_at="2026-03-02T00:00:00Z"))
    response = follow_citation(http, "concepts/wasps.md")
    assert "edited or rewound" in response.text
    assert '<mark id="cited">Wasps raid the hive.</mark>' in response.text


def test_a_running_viewer_shows_what_is_published_and_not_what_is_forgotten(http, user, bees):
    screens = ["/", "/graph", "/search?q=raid", "/session?id=s1"]
    assert all("Wasps" in http.get(screen).text for screen in screens)
    Brain().forget("Wasps", yes=True)
    dream(user, session("s2", "Ants march."))
    screens += links(http.get("/log"), "/log/")
    assert not any("wasps" in http.get(screen).text.lower() for screen in screens)
    assert "Ants" in http.get("/").text


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("- [[B|the <b>]] and [[gone]]", '<a class="wikilink" href="/wiki/concepts/b.md">the &lt;b&gt;</a> and gone'),
        ("- <img src=x onerror=alert(1)>", "&lt;img src=x onerror=alert(1)&gt;"),
        ("- [x](javascript:alert(1)) [y](//a.test)", "[x](javascript:alert(1)) [y](//a.test)"),
        ("- ![x](https://a.test/x.png)", '!<a href="https://a.test/x.png" rel="noreferrer nofollow"'),
        ("- __init__ is 2*3*4 and **bold**", "__init__ is 2*3*4 and <strong>bold</strong>"),
        (r"- \[cite:1] `[cite:1]` [cite:9]", "[cite:1] <code>[cite:1]</code> [cite:9]"),
        ("| a |\n|--:|\n| one [cite:1] |\n| two [cite:1] |", "<q>| two |</q>"),
        ("One. [cite:1]\nTwo\nlines. [cite:1]", "<q>Two\nlines.</q>"),
        ("- a <b> (<i>, undated) [cite:1]", "a &lt;b&gt; <small>(&lt;i&gt;, undated) </small>"),
    ],
)
def test_markdown_shows_text_as_text(markdown, expected):
    assert expected in rendered(markdown)


@given(
    st.lists(
        st.sampled_from([*"<>\"'&[]()|`*\\!\n #-:", "[[b", "]]", "[cite:1]", "img", "https://a.test"]), max_size=30
    )
)
def test_no_page_gives_a_tag_or_attribute_that_loads_or_runs(parts):
    for tag, attributes in re.findall(r"<(\w+)([^>]*)>", rendered("".join(parts))):
        assert re.fullmatch(r"section|p|a|span|q|small|[uo]l|li|h\d|hr|br|code|pre|blockquote|strong|t\w+", tag)
        assert set(re.findall(r'([\w-]+)="[^"]*"', attributes)) <= {"class", "href", "rel", "aria-label", "title"}


@given(st.text("ab \n\\\u00a0", max_size=12), st.text("ab \\", max_size=5))
def test_any_quote_that_the_gate_accepts_can_be_highlighted(text, quote):
    if contains_quote(text, quote):
        start, end = find_quote(text, quote)
        assert re.sub(r"[\s\\]", "", text[start:end]) == re.sub(r"[\s\\]", "", quote)
