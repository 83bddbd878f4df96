"""Taking what has been forgotten out of a page, in whichever version."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from urllib.parse import unquote

from brain_pipeline.gate.own_words import STANDING_WORDS
from brain_pipeline.sessions.phrases import Phrases, words
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.withdraw import say_verbatim, summarise_plainly, withdraw

_DAY = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_CITED_SESSION = re.compile(r"brain://sessions/([^#\s]+)#")
UNFILED = "Unfiled"
_NEUTRAL_TITLES = {"profile": "Profile", "preferences": "Preferences"}


@dataclass(frozen=True)
class Traces:
    """How to know forgotten matter where it has been reworded. It holds a user's words, so it must not be kept."""

    phrase: str | None = None
    partial: bool = False
    # Words that only forgotten turns had; and those among them that were names or numbers.
    lost_words: frozenset[str] = frozenset()
    lost_names: frozenset[str] = frozenset()
    # For each session that lost turns, the words that only those turns had in it.
    lost_in_session: Mapping[str, frozenset[str]] = field(default_factory=dict)
    everything: bool = False

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases([self.phrase or ""], partial=self.partial)

    def named_in(self, text: str) -> bool:
        return self.phrases.found_in(text) or bool(words(_DAY.sub(" ", text)) & self.lost_names - STANDING_WORDS)

    def hinted_in(self, label: str) -> bool:
        """The stricter test, for titles and headings: those are short, and losing one loses no claim."""
        return self.named_in(label) or bool(words(label) & self.lost_words - STANDING_WORDS)


class Scrubber:
    """Works from a store in which the forgotten turns no longer are."""

    def __init__(self, store: Store, traces: Traces) -> None:
        self.traces = traces
        self._wordings: Callable[[str, str], list[str]] = cache(store.wordings)

    def page(self, path: str, text: str) -> str | None:
        """The page without what is forgotten, or None if that leaves nothing of it."""
        if self.traces.everything:
            return None
        cited = {unquote(session) for session in _CITED_SESSION.findall(text)}
        if cited.isdisjoint(self.traces.lost_in_session) and not self.traces.named_in(f"{path} {text}"):
            return text
        page = Page(path, text)
        had_claims = bool(page.claims)
        weakened = withdraw(page, self._is_gone)
        weakened |= self._reword_claims(page)
        if not page.claims and (had_claims or self.traces.named_in(f"{path} {text}")):
            return None
        self._scrub_frontmatter(page, weakened)
        self._scrub_headings(page)
        if weakened:
            page.refresh_updated()
        page.drop_unused_sources()
        return page.render()

    def _is_gone(self, claim: Claim, source: Source) -> bool:
        quote = claim.quote(source)
        if self.traces.phrases.found_in(quote):
            return True
        return source.turn is not None and not any(
            markup.contains_quote(t, quote) for t in self._wordings(*source.turn)
        )

    def _reword_claims(self, page: Page) -> bool:
        """A claim may cite a turn that stays, and yet draw on one that went: the question it answers, for instance."""
        changed = False
        for claim in page.claims:
            turns = [source.turn for source in claim.sources if source.turn]
            borrowed = (self.traces.lost_in_session.get(session, frozenset()) for session, _ in turns)
            if self.traces.named_in(claim.text) or words(_DAY.sub(" ", claim.text)) & set().union(*borrowed):
                changed = True
                if claim.sources:
                    say_verbatim(claim, claim.sources)
                else:
                    page.remove(claim)
        return changed

    def _scrub_headings(self, page: Page) -> None:
        for section in list(page.body.sections):
            if self.traces.named_in(section.title):
                for claim in section.claims:
                    page.move(claim, page, "Notes")
                if section in page.body.sections:
                    page.body.sections.remove(section)
        for section in page.body.sections:
            section.blocks[:] = [
                block for block in section.blocks if isinstance(block, Claim) or not self.traces.named_in(block)
            ]
        page.body.strays = {n: line for n, line in page.body.strays.items() if not self.traces.named_in(line)}

    def _scrub_frontmatter(self, page: Page, weakened: bool) -> None:
        suspect = self.traces.hinted_in if weakened else self.traces.named_in
        if not page.meta:
            page.head = "".join(line for line in page.head.splitlines(keepends=True) if not suspect(line))
            return
        aliases = [alias for alias in page.aliases if not suspect(alias)]
        if suspect(page.title):
            page.retitle(_NEUTRAL_TITLES.get(page.kind) or (aliases.pop(0) if aliases else UNFILED))
        if page.aliases:
            page.set("aliases", aliases)
        if weakened or suspect(page.summary):
            summarise_plainly(page)
        for key in page.meta.keys() - {"title", "kind", "aliases", "summary", "updated", "status"}:
            if suspect(str(page.meta[key])):
                page.set(key, None)
