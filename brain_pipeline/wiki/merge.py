"""Merging two edits of one page, claim by claim. A merge by line would mix up the numbers of their citations."""

from dataclasses import dataclass

from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import RELATED, Claim
from brain_pipeline.wiki.page import Page


@dataclass(frozen=True)
class Merged:
    text: str | None
    # Why both edits cannot stand. `text` then favours `mine`.
    conflict: str | None = None


def merge_page(path: str, base: str | None, mine: str | None, theirs: str | None) -> Merged:
    """`mine` with what `theirs` did to `base`. None is a page that does not exist."""
    if theirs in (base, mine):
        return Merged(mine)
    if mine == base:
        return Merged(theirs)
    if mine is None or theirs is None:
        return Merged(mine, "one side deleted the page and the other changed it")
    old, page, other = Page(path, base or ""), Page(path, mine), Page(path, theirs)
    for key in old.meta.keys() | other.meta.keys():
        if page.meta.get(key) == old.meta.get(key) and not isinstance(other.meta.get(key), dict):
            page.set(key, other.meta.get(key))
    conflict = _merge_claims(old, page, other)
    _merge_related(old, page, other)
    page.refresh_updated()
    return Merged(page.render(), conflict)


def _merge_claims(old: Page, page: Page, other: Page) -> str | None:
    was, mine, theirs = ({claim.id: claim for claim in version.claims} for version in (old, page, other))
    conflict = None
    for key, claim in was.items():
        if key in mine and key not in theirs:
            page.remove(mine[key])
        elif key not in mine and not (key in theirs and _same_place(claim, theirs[key])):
            both_reworded = key in theirs or (mine.keys() - was.keys() and theirs.keys() - was.keys())
            conflict = f"both sides changed the claim “{claim.text}”" if both_reworded else conflict
    for key, claim in theirs.items():
        before = was.get(key)
        if key not in mine:
            if before is None:
                page.add(claim.markdown, claim.sources, claim.section)
            continue
        own = mine[key]
        withdrawn = [source for source in before.sources if source not in claim.sources] if before else []
        added = [source for source in claim.sources if not before or source not in before.sources]
        own.sources = [source for source in dict.fromkeys(own.sources + added) if source not in withdrawn]
        if before and _same_place(before, own) and not _same_place(before, claim):
            own.markdown = claim.markdown
            if own.section != claim.section:
                page.move(own, page, claim.section)
    return conflict


def _same_place(one: Claim, other: Claim) -> bool:
    return (one.section, one.markdown) == (other.section, other.markdown)


def _merge_related(old: Page, page: Page, other: Page) -> None:
    known = {*old.links, *page.links}
    for section in other.body.sections:
        for block in section.blocks if section.title == RELATED else []:
            if isinstance(block, str) and set(markup.links(block)) - known:
                page.add_related(block)
