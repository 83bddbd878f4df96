"""A page's body as HTML in which a person's text stays text: no raw HTML, no images, no links but plain ones."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from brain_pipeline.server.viewer.addresses import cite_url, page_url
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.markup import link_key, unescape
from brain_pipeline.wiki.page import Page

_BRACKETS = re.compile(
    r"\[cite:(?P<number>\d{1,9})\]"
    r"|\[\[(?P<name>[^\[\]|#\n]{1,300})(?:#[^\[\]|\n]{0,300})?(?:\|(?P<label>[^\[\]\n]{0,300}))?\]\]"
)
# Who said it and when, as the embedded editor puts it before a claim's citations.
_SAID_BY = re.compile(r"\([^()]{1,80}, (?:\d{4}-\d\d-\d\d|undated)\) $")
_OUTSIDE = ("http://", "https://", "mailto:")
_PREVIEW_CHARACTERS = 280


def _brackets(state: StateInline, silent: bool) -> bool:
    if not (match := _BRACKETS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("brackets", "", 0)
        token.content, token.meta = match[0], match.groupdict()
    state.pos = match.end()
    return True


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(_OUTSIDE)


_markdown = _Markdown("commonmark", {"html": False}).enable("table").disable(["image", "reference", "lheading", "code"])
_markdown.inline.ruler.before("link", "brackets", _brackets)


def body_html(page: Page, paths: Mapping[str, str]) -> Markup:
    """Everything but the title and the Sources. `paths` gives a page's path for each name that may be linked to."""
    parts = []
    for section in page.body.sections:
        blocks = [b for b in section.blocks if section.title or not (isinstance(b, str) and b.startswith("# "))]
        kind = "history" if any(claim.superseded for claim in section.claims) else "current"
        parts.append(f'<section class="{kind}">{_section_html(page, blocks, paths)}</section>')
    return Markup("".join(parts))


def _section_html(page: Page, blocks: list[Claim | str], paths: Mapping[str, str]) -> str:
    texts = [block if isinstance(block, str) else block.written for block in blocks]
    starts = [0]
    for text in texts:
        starts.append(starts[-1] + text.count("\n") + 1)
    tokens = _markdown.parse("\n".join(texts))
    for token in tokens:
        # A table's alignment is an inline style, which the content security policy refuses.
        token.attrs.pop("style", None)
        if token.children and token.map:
            line = token.map[0]
            for child in token.children:
                line += child.type in ("softbreak", "hardbreak")
                block = blocks[min(bisect_right(starts, line), len(blocks)) - 1]
                _rewrite(child, page, block if isinstance(block, Claim) else None, paths)
    return str(_markdown.renderer.render(tokens, _markdown.options, {}))


def _rewrite(token: Token, page: Page, claim: Claim | None, paths: Mapping[str, str]) -> None:
    if token.type == "brackets":
        number, name, label = token.meta["number"], token.meta["name"], token.meta["label"]
        html = _citation(page, claim, int(number)) if number else _wikilink(name, label, paths)
        token.type, token.content = "html_inline", html or escape(token.content)
    elif token.type == "text" and (said := _SAID_BY.search(token.content)):
        html = f"{escape(token.content[: said.start()])}<small>{escape(said[0])}</small>"
        token.type, token.content = "html_inline", html
    elif token.type == "link_open":
        token.attrs |= {"rel": "noreferrer nofollow", "class": "outside"}
    elif token.tag in ("em", "strong") and token.markup != "**":
        # Pages leave these unescaped, for grep's sake, and they are more often part of `__init__` or `2*3*4`.
        token.type, token.content = "text", token.markup


def _wikilink(name: str, label: str | None, paths: Mapping[str, str]) -> str:
    text = escape(unescape(label or name))
    path = paths.get(link_key(name))
    return f'<a class="wikilink" href="{escape(page_url(path))}">{text}</a>' if path else text


def _citation(page: Page, claim: Claim | None, number: int) -> str | None:
    if claim is None or number not in page.body.sources:
        return None
    source = page.body.sources[number].source
    quote = claim.quote(source)
    preview = quote if len(quote) <= _PREVIEW_CHARACTERS else quote[:_PREVIEW_CHARACTERS] + "…"
    said = " · ".join(filter(None, [source.date or "undated", source.role]))
    return (
        f'<a class="cite" href="{escape(cite_url(page.path, claim.id, number))}" aria-label="Source {number}">{number}'
        f'<span class="preview"><q>{escape(preview)}</q><small>{escape(said)}</small></span></a>'
    )
