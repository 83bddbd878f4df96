import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from brain_pipeline.wiki import markup
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.merge import merge_page
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source

PATH = "projects/gauges.md"
TEXT = """---
title:   Gauges   # odd spacing is the owner's
kind: project
tags:
  - harbour
summary: Four gauges.
updated: 2026-08-04
---
# Gauges

Imara is replacing four gauges [cite:1] and
[[tobiah|Tobiah]] owns the firmware. [cite:2]

## Schedule
* The cut-over is on 3 September.[cite:1]

| Gauge | Place |
|---|---|
| One | The quay [cite:1] |

See also: [[tobiah]]

## Sources
1. brain://sessions/s1#t3 · 2026-08-03 · user · "four gauges"
2. brain://sessions/s2#t1 · 2026-08-04 · user · "Tobiah owns"
"""
NASTY = st.lists(
    st.sampled_from(
        [*"[]()<>\\!#|`*-%&;: \n\"'·ax1", "[[", "]]", "[cite:1]", "---", "## Sources", "```", "<b>", "日本", "1. "]
    )
).map(lambda pieces: "".join(pieces) + "z")


def source(number, quote="words"):
    return Source.of_turn("s9", f"t{number}", "2026-09-01", "user", quote)


def test_wrapped_paragraphs_items_and_table_rows_are_claims_but_links_and_headers_are_not():
    page = Page(PATH, TEXT)
    assert [(claim.line, claim.section, len(claim.sources)) for claim in page.claims] == [
        (11, "", 2),
        (15, "Schedule", 1),
        (19, "Schedule", 1),
    ]
    assert page.claims[0].text == "Imara is replacing four gauges and Tobiah owns the firmware."
    assert page.render() == TEXT


def test_an_edit_leaves_every_other_line_byte_for_byte():
    page = Page(PATH, TEXT)
    page.add("It moved.", [source(1)], "Decisions")
    page.set("status", "archived")
    assert [line for line in page.render().splitlines() if line and line not in TEXT.splitlines()] == [
        "status: archived",
        "## Decisions",
        "- It moved. [cite:3]",
        '3. brain://sessions/s9#t1 · 2026-09-01 · user · "words"',
    ]
    assert set(TEXT.splitlines()) <= set(page.render().splitlines())


def test_a_claim_keeps_its_id_in_history_and_when_it_comes_back():
    page = Page(PATH, TEXT)
    claim = page.claims[1]
    page.retire(claim, "2026-09-01")
    page = Page(PATH, page.render())
    [retired] = [other for other in page.claims if other.superseded]
    assert retired.id == claim.id
    assert page.restore(retired, "Schedule").id == claim.id
    assert "History" not in page.render()


def test_a_deleted_page_leaves_no_dead_link():
    draft = Draft({PATH: TEXT, "entities/tobiah.md": "---\ntitle: Tobiah\n---\n"})
    draft.delete(draft.named("Tobiah"))
    text = draft.files()[PATH]
    assert "[[" not in text
    assert "Tobiah owns the firmware." in text


@given(NASTY)
def test_any_text_stays_text_in_a_title_a_claim_and_a_quote(text):
    draft = Draft({})
    created = draft.create(text, "concept", text)
    created.add(markup.escape(text), [source(1, text)], "Facts")
    page = Page(created.path, draft.files()[created.path])
    [claim] = page.claims
    assert page.title == page.summary == claim.text == claim.sources[0].quote == markup.one_line(text)
    assert page.links == []
    html = MarkdownIt().render(page.render().removeprefix(page.head))
    assert not any(tag in html for tag in ("<a ", "<img", "<b>"))


@pytest.mark.parametrize(
    ("title", "name"), [("../x", "x"), ("京都 旅行", "京都-旅行"), ("مرحبا", "مرحبا"), ("Index", "index-2")]
)
def test_a_page_is_named_in_its_own_script_and_inside_its_folder(title, name):
    assert Draft({}).create(title, "concept").path == f"concepts/{name}.md"


def test_two_edits_that_use_the_same_citation_number_both_survive_a_merge():
    mine, theirs = Page(PATH, TEXT), Page(PATH, TEXT)
    mine.add("Mine.", [source(1)], "Schedule")
    theirs.add("Theirs.", [source(2)], "Schedule")
    theirs.retire(theirs.claims[1], "2026-09-01")
    merged = merge_page(PATH, TEXT, mine.render(), theirs.render())
    by_text = {claim.text: claim for claim in Page(PATH, merged.text).claims}
    assert merged.conflict is None
    assert (by_text["Mine."].sources, by_text["Theirs."].sources) == ([source(1)], [source(2)])
    assert by_text["Until 2026-09-01: The cut-over is on 3 September."].superseded


def test_two_rewordings_of_one_claim_are_a_conflict():
    merged = merge_page(
        PATH, TEXT, TEXT.replace("3 September", "4 September"), TEXT.replace("3 September", "5 September")
    )
    assert "3 September" in merged.conflict
