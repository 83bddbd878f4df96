"""Taking evidence out from under a page."""

import re
from collections.abc import Callable
from dataclasses import replace

from brain_pipeline.sessions.phrases import words
from brain_pipeline.sessions.sentences import sentences
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source

_SUMMARY_LENGTH = 160
# Any other speaker's mark has to stay, or their words would pass for the owner's.
_OWN_MARK = re.compile(r" \((?:user, )?(?:\d{4}-\d\d-\d\d|undated)\)$")
_NOT_THE_OWNER: dict[str | None, str] = {"assistant": "the assistant", "record": "a record"}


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
        if _worded_from(claim, gone, left):
            say_verbatim(claim, left)
        else:
            claim.sources = left
    return changed


def say_verbatim(claim: Claim, sources: list[Source]) -> None:
    """Rest a claim on `sources` alone, and word it as the first of them does."""
    first = sources[0]
    marks = ", ".join(filter(None, [_NOT_THE_OWNER.get(first.role), first.date]))
    until = claim.markdown.removesuffix(claim.statement)
    claim.sources = [replace(source, quote=claim.quote(source)) for source in sources]
    claim.markdown = until + markup.escape(claim.quote(first)) + (f" ({marks})" if marks else "")


def summarise_plainly(page: Page) -> None:
    """Cut a summary that may tell of a lost claim down to what a claim still says, or else use the first claim."""
    current = [_OWN_MARK.sub("", claim.text) for claim in page.claims if not (claim.superseded or claim.from_records)]
    said = {sentence for text in current for sentence in sentences(text)}
    summary = " ".join(sentence for sentence in sentences(page.summary) if sentence in said)
    page.set("summary", summary or _shortened(next(iter(current), page.title)))


def _shortened(text: str) -> str:
    if len(text) <= _SUMMARY_LENGTH:
        return text
    start = text[:_SUMMARY_LENGTH]
    return (start.rpartition(" ")[0] or start) + "…"


def _worded_from(claim: Claim, gone: list[Source], left: list[Source]) -> bool:
    if any(source.role == "edit" for source in left):
        return False

    def said_by(sources: list[Source]) -> set[str]:
        return _words(" ".join(f"{claim.quote(source)} {source.date or ''}" for source in sources))

    said = _words(claim.text)
    return bool(said & said_by(gone) - said_by(left)) or not said & said_by(left)


def _words(text: str) -> set[str]:
    return words(text) | set(re.findall(r"\d{4}-\d\d-\d\d", text))
