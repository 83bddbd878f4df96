"""Which pages' subjects a connector's record names."""

from collections import defaultdict

from brain_pipeline.sessions.phrases import Phrases, folded, words
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.page import Page

# Every agent is shown these pages unasked, and anyone can send an invitation.
_THE_OWNERS = ("profile", "preferences")
_TOPICS = ("concept", "learning")


class Mentions:
    def __init__(self, draft: Draft) -> None:
        named: dict[str, dict[Page, str]] = defaultdict(dict)
        for page in draft.pages.values():
            for name in (page.title, *page.aliases):
                named[folded(name)].setdefault(page, name)
        # Looked up by one word of each name, so the time for a text does not grow with the number of pages.
        self._by_word: dict[str, list[tuple[Page, str]]] = defaultdict(list)
        self._phrases: dict[str, Phrases] = {}
        for pages in named.values():
            (page, name), *others = pages.items()
            if not others and words(name) and page.kind not in _THE_OWNERS and not page.archived:
                self._by_word[max(sorted(words(name)), key=len)].append((page, name))

    def pages(self, text: str, title: str = "") -> list[Page]:
        """`title` is the part of `text` that says what it is about."""
        candidates = (each for word in sorted(words(text) & self._by_word.keys()) for each in self._by_word[word])
        return list(dict.fromkeys(page for page, name in candidates if self._names(page, name, text, title)))

    def _names(self, page: Page, name: str, text: str, title: str) -> bool:
        """One word may be an ordinary one: a name then counts with its capital, and a topic only in a title."""
        if name not in self._phrases:
            self._phrases[name] = Phrases([name])
        if len(words(name)) > 1:
            return self._phrases[name].found_in(text)
        if page.kind in _TOPICS:
            return self._phrases[name].found_in(title)
        return name in text
