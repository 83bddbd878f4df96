"""Taking evidence out from under a page."""

import re
from collections.abc import Callable

from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source


def withdraw(page: Page, is_gone: Callable[[Claim, Source], bool]) -> bool:
    """Drop the sources that are gone, and the claims left without any. Returns whether the page changed.

    A claim that keeps other support stays. Where its wording may have come from what is gone, it is replaced by the
    words of the evidence that remains.
    """
    changed = False
    for claim in page.claims:
        gone = [source for source in claim.sources if is_gone(claim, source)]
        if not gone:
            continue
        changed = True
        left = [source for source in claim.sources if source not in gone]
        if not left:
            page.remove(claim)
            continue
        if not any(source.role == "edit" for source in left):
            _reword(claim, gone, left)
        claim.sources = left
    return changed


def _reword(claim: Claim, gone: list[Source], left: list[Source]) -> None:
    def words(sources: list[Source]) -> set[str]:
        return _words(" ".join(f"{claim.quote(source)} {source.date or ''}" for source in sources))

    if (_words(claim.text) & words(gone)) - words(left) or not _words(claim.text) & words(left):
        first = left[0]
        marks = ", ".join(filter(None, ["the assistant" if first.role == "assistant" else None, first.date]))
        until = claim.markdown.removesuffix(claim.statement)
        left[:] = [Source(source.uri, source.date, source.role, claim.quote(source)) for source in left]
        claim.markdown = until + markup.escape(claim.quote(first)) + (f" ({marks})" if marks else "")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\d{4}-\d\d-\d\d|\w+", text.lower()))
