"""The read-only tools that a model may use on one user's memory."""

from functools import cache, partial

from brain_pipeline.models.loop import Tool
from brain_pipeline.recall.search.results import SearchResult
from brain_pipeline.recall.search.searcher import Searcher
from brain_pipeline.sessions.evidence import find_evidence
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import one_line, slug
from brain_pipeline.wiki.page import Page

_MOST_LINES = 40


def reading_tools(store: Store, wiki: Draft) -> dict[str, Tool]:
    searcher = cache(partial(Searcher, store.user))

    def read(name: str) -> str:
        page = find_page(wiki, name)
        return page.render() if page else f"There is no page {name}."

    def grep(words: str) -> str:
        wanted = [Phrases([word]).found_in for word in words.split()]
        pages = (page for page in wiki.pages.values() if all(is_in(page.render()) for is_in in wanted))
        lines = ((page.name, claim.text) for page in pages for claim in page.claims)
        found = [f"{name}: {text}" for name, text in lines if all(is_in(text) for is_in in wanted)]
        more = [f"… and {len(found) - _MOST_LINES} more"] if len(found) > _MOST_LINES else []
        return "\n".join(found[:_MOST_LINES] + more)

    def evidence(uri: str) -> str:
        found = find_evidence(store, uri)
        if found.retracted or found.role in ("tool", "context"):
            return f"{uri} cannot support anything: it was retracted, or is tool output or injected context."
        return evidence_line(found.uri, found.date, found.role, found.speaker, found.text)

    return {
        "read": read,
        "grep": grep,
        "search": lambda query: found_lines(searcher().search(query)),
        "evidence": evidence,
    }


def found_lines(found: SearchResult) -> str:
    pages = [f"Page {page.path}: {page.summary}" for page in found.pages]
    hits = [
        evidence_line(hit.uri, hit.date, hit.role, hit.speaker, hit.excerpt) + " (superseded)" * hit.superseded
        for hit in found.hits
    ]
    return "\n".join([*pages, *hits, *found.notes])


def evidence_line(uri: str, date: str | None, role: str, speaker: str | None, text: str) -> str:
    """On one line, so that no text can pose as another piece of evidence."""
    return one_line(f"{uri} {date or 'undated'} {role}{f' {speaker}' if speaker else ''}: {text}")


def find_page(wiki: Draft, name: str) -> Page | None:
    """A page by its name, its path or its title."""
    page = wiki.named(name) or wiki.named(slug(name))
    return page or next((page for page in wiki.containing(name) if page.title == name), None)
