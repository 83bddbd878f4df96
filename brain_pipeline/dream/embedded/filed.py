"""How a fact stands on a page, and finding it there again."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from brain_pipeline.dream.editor import Fact
from brain_pipeline.sessions.uri import session_uri, turn_uri
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.frontmatter import UNDATED
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source

_CITED_SESSION = re.compile(r"^\d+\. +(brain://sessions/[^#\s]+)#", re.MULTILINE)
_ATTRIBUTION = re.compile(rf" \(([^()]{{1,80}}), (?:\d{{4}}-\d\d-\d\d|{UNDATED})\)$")


@dataclass(eq=False)
class Filed:
    """A claim and the page that it is on now."""

    page: Page
    claim: Claim

    @property
    def is_owners(self) -> bool:
        return any(source.role == "edit" for source in self.claim.sources)

    def move(self, to: Page, section: str, before: Claim | None = None) -> None:
        self.page, self.claim = to, self.page.move(self.claim, to, section, before)


class Register:
    """Which claim, if any, stands for a fact. A page is read only when a fact from one of its sessions is sought."""

    def __init__(self, draft: Draft, on_read: Callable[[Filed], None]) -> None:
        self._on_read = on_read
        self._unread: dict[str, list[Page]] = defaultdict(list)
        self._read: set[str] = set()
        self._by_turn: dict[str, list[Filed]] = defaultdict(list)
        for page in draft.pages.values():
            for session in set(_CITED_SESSION.findall(page.render())):
                self._unread[session].append(page)

    def find(self, fact: Fact) -> Filed | None:
        for page in self._unread.pop(session_uri(fact.session), []):
            self.read(page)
        uri, quote = turn_uri(fact.session, fact.turn), markup.one_line(fact.quote)
        for filed in self._by_turn[uri]:
            # Another editor, or another recipe, may have cut the same sentence at other places.
            quotes = (filed.claim.quote(source) for source in filed.claim.sources if source.uri == uri)
            if any(_overlap(quote, other) for other in quotes):
                return filed
        return None

    def has_read(self, page: Page) -> bool:
        return page.path in self._read

    def read(self, page: Page) -> None:
        if page.path not in self._read:
            self._read.add(page.path)
            for claim in [claim for claim in page.claims if not claim.from_records]:
                self.note(filed := Filed(page, claim))
                self._on_read(filed)

    def note(self, filed: Filed) -> None:
        """Call it for a new claim, and for one that has gained a source."""
        for uri in {source.uri for source in filed.claim.sources}:
            if filed not in self._by_turn[uri]:
                self._by_turn[uri].append(filed)


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one or one[:40] in other or other[:40] in one


def sources_of(fact: Fact) -> list[Source]:
    sources = [Source.of_turn(fact.session, fact.turn, fact.said_on, fact.role, fact.quote)]
    if isinstance(asked := fact.details.get("asked"), list):
        sources.append(Source.of_turn(fact.session, *asked))
    return sources


def claim_text(fact: Fact) -> str:
    return markup.one_line(f"{fact.text} ({who_said(fact)}, {fact.said_on or UNDATED})")


def who_said(fact: Fact) -> str:
    return "the assistant" if fact.role == "assistant" else markup.one_line(fact.speaker or "user")


def speaker_of(claim: Claim) -> str:
    return match[1] if (match := _ATTRIBUTION.search(claim.text)) else "user"


def said(claim: Claim) -> str:
    """A claim's words without their attribution."""
    return _ATTRIBUTION.sub("", markup.one_line(markup.plain(claim.statement)))


def day_of(claim: Claim) -> str:
    return max((source.date or "" for source in claim.sources), default="")


def linked(text: str, targets: Mapping[str, Page]) -> str:
    """Plain text as Markdown, in which the first use of each name in `targets` links to its page."""
    markdown = markup.escape(text)
    spans: list[tuple[int, int, Page]] = []
    for name in sorted(targets, key=lambda name: (-len(name), name)):
        match = re.search(rf"(?<![\w\[\\/.`-]){re.escape(name)}(?![\w\]/`-]|\.\w)", markdown)
        if not match or markup.link("page", name) != f"[[page|{name}]]" or markdown.count("`", 0, match.start()) % 2:
            continue
        if all(page is not targets[name] and (match.end() <= a or b <= match.start()) for a, b, page in spans):
            spans.append((*match.span(), targets[name]))
    for start, end, page in sorted(spans, key=lambda span: -span[0]):
        markdown = markdown[:start] + markup.link(page.name, markdown[start:end]) + markdown[end:]
    return markdown
