"""Facts and pages as the agent sees them, with the short ids by which it names them."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import groupby

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.dream.editor import Fact
from brain_pipeline.errors import BrainError
from brain_pipeline.models.quotes import find_quote
from brain_pipeline.sessions.evidence import find_evidence
from brain_pipeline.sessions.phrases import telling_words
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.markup import one_line
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source


class Handles:
    def __init__(self, store: Store, connectors: Connectors) -> None:
        self._store = store
        self._connectors = connectors
        self.facts: dict[str, Fact] = {}
        # The page's path, and the claim as it was shown.
        self._claims: dict[str, tuple[str, Claim]] = {}
        self._given: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()

    def show_facts(self, facts: Iterable[Fact]) -> str:
        lines = []
        for (day, _, project), group in groupby(facts, lambda f: (f.said_on, f.session, f.details.get("project"))):
            lines.append(f"Said {day or 'undated'}{f' in {one_line(str(project))}' if project else ''}:")
            for fact in group:
                lines.append(f"{self._name(fact)} {fact_line(fact)}")
        return "\n".join(lines)

    def _name(self, fact: Fact) -> str:
        if ("", fact.id) not in self._given:
            series = "q" if fact.details.get("overlooked") else "f"
            self._counts[series] += 1
            handle = self._given["", fact.id] = f"{series}{self._counts[series]}"
            self.facts[handle] = fact
        return self._given["", fact.id]

    def show_page(self, page: Page) -> str:
        about = [page.kind, "archived" if page.archived else "", *(f"alias {alias}" for alias in page.aliases)]
        lines = [f"## {page.name}: {page.title} ({', '.join(filter(None, about))})", f"Summary: {page.summary}"]
        for section in page.body.sections:
            lines += [f"### {section.title}"] if section.title else []
            for block in section.blocks:
                if isinstance(block, Claim):
                    lines.append(self._show_claim(page, block))
                elif block.startswith("- "):
                    lines.append(block)
        return "\n".join(lines)

    def _show_claim(self, page: Page, claim: Claim) -> str:
        handle = self._given.setdefault((page.path, claim.id), f"c{len(self._claims) + 1}")
        self._claims[handle] = page.path, claim
        by = "written by the owner" if is_owners(claim) else "said"
        return f"{handle} {one_line(claim.markdown)} ({by} {last_said(claim.sources) or 'undated'})"

    def claim(self, handle: str) -> tuple[str, Claim]:
        if handle not in self._claims:
            raise BrainError(f"{handle} is not the id of a claim that you were shown")
        return self._claims[handle]

    def pages_of(self, handles: Container[str]) -> list[str]:
        return [path for handle, (path, _) in self._claims.items() if handle in handles]

    def sources(self, cites: Iterable[str]) -> list[Source]:
        return list(dict.fromkeys(source for cite in cites for source in self._sources(cite.strip())))

    def _sources(self, cite: str) -> list[Source]:
        if fact := self.facts.get(cite):
            return [Source.of_turn(fact.session, fact.turn, fact.said_on, fact.role, fact.quote)]
        if cite in self._claims:
            return quoted_sources(self._claims[cite][1])
        uri, _, quote = cite.partition(" ")
        if "://" not in uri:
            raise BrainError(f"{cite} is not the id of a fact or claim that you were shown")
        self._connectors.keep([uri])
        evidence = find_evidence(self._store, uri)
        if not (found := find_quote(quote.strip('"“” '), evidence.text)):
            raise BrainError(f"{uri} does not contain the quote")
        return [Source(evidence.uri, evidence.date, evidence.role, one_line(found))]


def fact_line(fact: Fact) -> str:
    """The note, and its quote where that says more. Most notes all but repeat theirs."""
    who = "assistant" if fact.role == "assistant" else one_line(fact.speaker or "")
    quote = one_line(fact.quote)
    said = telling_words(quote)
    if fact.text == quote:
        text = f'"{quote}"'
    elif 2 * len(said & telling_words(fact.text)) >= len(said):
        text = fact.text
    else:
        text = f'{fact.text} | "{quote}"'
    return f"({who}) {text}" if who else text


def quoted_sources(claim: Claim) -> list[Source]:
    """A claim's sources, with their quotes spelled out so that they can support other words."""
    return [replace(source, quote=claim.quote(source)) for source in claim.sources]


def last_said(sources: Iterable[Source]) -> str | None:
    return max((source.date for source in sources if source.date), default=None)


def is_owners(claim: Claim) -> bool:
    return any(source.role == "edit" for source in claim.sources)
