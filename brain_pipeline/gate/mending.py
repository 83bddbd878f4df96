"""Reading hand edits as they were meant, where a person cannot be expected to keep to the page's grammar."""

import re
from collections.abc import Iterable, Mapping

from brain_pipeline.sessions.redaction import redact
from brain_pipeline.wiki import frontmatter, markup
from brain_pipeline.wiki.body import Claim, parse_body
from brain_pipeline.wiki.page import Page, page_name

# A page's text by its path; None for a page that was deleted.
Edits = Mapping[str, str | None]

_MEANT_AS_SOURCE = re.compile(r"\s*\d+\.|.*(?:brain|connector)://")


def claims_by_id(files: Mapping[str, str], paths: Iterable[str]) -> dict[str, Claim]:
    return {claim.id: claim for path in paths for claim in Page(path, files.get(path, "")).claims}


def mended(edits: Edits, written: Mapping[str, str]) -> Edits:
    """The edits of the pages in `written`, without their secrets and in the form of pages."""
    known = claims_by_id(written, edits)
    return {
        path: None if text is None else _mended(Page(path, redact(text)), written.get(path), known)
        for path, text in edits.items()
    }


def _mended(page: Page, before: str | None, known: Mapping[str, Claim]) -> str:
    if before is None and (page.meta or not page.render().startswith("---")):
        defaults = {"title": page.title, "kind": "concept", "summary": page.title, "updated": frontmatter.UNDATED}
        for key in [key for key in defaults if key not in page.meta]:
            page.set(key, defaults[key])
    page = _without_strays(page)
    own = {claim.id for claim in Page(page.path, before or "").claims}
    for claim in page.claims:
        # A line that was pasted from another page brings numbers that mean something else here, or nothing.
        if claim.id in known and claim.id not in own and claim.sources != known[claim.id].sources:
            claim.sources = list(known[claim.id].sources)
    return page.render()


def _without_strays(page: Page) -> Page:
    """What is typed at the end of a file lands under Sources, and belongs under Notes."""
    typed = {number: line for number, line in page.body.strays.items() if not _MEANT_AS_SOURCE.match(line)}
    if not typed:
        return page
    lines = page.render().split("\n")
    first, last = min(typed), max(typed)
    if any(_MEANT_AS_SOURCE.match(line) for line in lines[first - 1 : last]):
        return page
    rest = Page(page.path, "\n".join(lines[: first - 1] + lines[last:]))
    added = parse_body("\n".join(lines[first - 1 : last]), first)
    for block in filter(None, added.sections[0].blocks):
        rest.append(block, "Notes")
    return Page(page.path, rest.render())


def new_names(edits: Edits, written: Mapping[str, str]) -> dict[str, str]:
    """The name of each renamed page, by the `link_key` of its old one. Most of its claims tell where it went."""
    created = {path: text for path, text in edits.items() if text is not None and path not in written}
    homes = {key: path for path in created for key in claims_by_id(created, [path])}
    names = {}
    for path in [path for path, text in edits.items() if text is None]:
        went = [homes.get(key) for key in claims_by_id(written, [path])]
        for home in set(filter(None, went)):
            if 2 * went.count(home) > len(went) and page_name(home) != page_name(path):
                names[markup.link_key(page_name(path))] = page_name(home)
    return names
