"""How an entry stands on a page, and finding it there again."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from brain_pipeline.dream.embedded.entries import Entry
from brain_pipeline.dream.embedded.placement import ABOUT
from brain_pipeline.sessions.uri import session_uri
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import HISTORY, Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.frontmatter import UNDATED
from brain_pipeline.wiki.page import Page

_CITED_TURN = re.compile(r"brain://sessions/\S+")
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
    """Which claim, if any, stands for an entry. A page is read only when an entry of a turn that it cites is sought."""

    def __init__(self, draft: Draft, on_read: Callable[[Filed], None]) -> None:
        self._on_read = on_read
        self._unread: dict[str, list[Page]] = defaultdict(list)
        self._read: set[Page] = set()
        self._by_turn: dict[str, list[Filed]] = defaultdict(list)
        for page in draft.pages.values():
            for uri in _CITED_TURN.findall(page.render()):
                self._unread[uri].append(page)

    def find(self, entry: Entry) -> Filed | None:
        fact = entry.fact
        for page in self._unread.pop(entry.uri, []):
            self.read(page)
        uri, quote = entry.uri, markup.one_line(fact.quote)
        quoted = [
            (filed.claim.quote(source), filed)
            for filed in self._by_turn[uri]
            for source in filed.claim.sources
            if source.uri == uri
        ]
        # Another editor, or another recipe, may have cut the same sentence at other places.
        overlapping = (filed for other, filed in quoted if other in quote or quote in other)
        return next((filed for other, filed in quoted if other == quote), None) or next(overlapping, None)

    def own(self, entry: Entry) -> Filed | None:
        """The entry's claim, if it stands as this editor wrote it."""
        filed = self.find(entry)
        as_written = filed and markup.one_line(markup.plain(filed.claim.statement)) == entry.claim_text
        return filed if filed and as_written and not filed.is_owners else None

    def has_read(self, page: Page) -> bool:
        return page in self._read

    def read(self, page: Page) -> None:
        if page not in self._read:
            self._read.add(page)
            for claim in [claim for claim in page.claims if not claim.from_records]:
                self.note(filed := Filed(page, claim))
                self._on_read(filed)

    def note(self, filed: Filed) -> None:
        """Call it for a new claim, and for one that has gained a source."""
        for uri in {source.uri for source in filed.claim.sources}:
            if filed not in self._by_turn[uri]:
                self._by_turn[uri].append(filed)


def said(claim: Claim) -> str:
    """A claim's words without their attribution."""
    return _ATTRIBUTION.sub("", markup.one_line(markup.plain(claim.statement)))


def speaker_of(claim: Claim) -> str:
    return match[1] if (match := _ATTRIBUTION.search(claim.text)) else "user"


def day_of(claim: Claim) -> str:
    return max((source.date or "" for source in claim.sources), default="")


def next_older(page: Page, section: str, entry: Entry) -> Claim | None:
    """A section is in the order of its sessions, the newest first, and each session's claims in the order said."""
    claims = next((each.claims for each in page.body.sections if each.title == section), [])
    day, session = entry.fact.said_on or "", f"{session_uri(entry.fact.session)}#"
    for claim in claims:
        is_same_session = any(source.uri.startswith(session) for source in claim.sources)
        if day_of(claim) < day or (day_of(claim) == day and not is_same_session):
            return claim
    return None


def rank_new_sections(page: Page) -> None:
    """A new section goes before the first whose news is older, as a new claim does. The others keep their order."""
    sections = page.body.sections
    dated = [each for each in sections[1:] if each.claims and each.title not in (ABOUT, HISTORY)]
    days = {each.title: max(map(day_of, each.claims)) for each in dated}
    for section in [each for each in dated if all(claim.line == 0 for claim in each.claims)]:
        ahead = sections[: sections.index(section)]
        if older := next((each for each in ahead if days.get(each.title, "~") < days[section.title]), None):
            sections.remove(section)
            sections.insert(sections.index(older), section)
            if section.blocks[-1:] != [""]:
                section.blocks.append("")


def linked(text: str, targets: Mapping[str, Page]) -> str:
    """Plain text as Markdown, in which the first use of each name in `targets` links to its page."""
    markdown = markup.escape(text)
    spans: list[tuple[int, int, Page]] = []
    for name in sorted(targets, key=lambda name: (-len(name), name)):
        match = re.search(rf"(?<![\w\[\\/.`!-]){re.escape(name)}(?![\w\]/`(-]|\.\w)", markdown)
        if not match or re.search(r"[\[\]|\\<>%]", name) or markdown.count("`", 0, match.start()) % 2:
            continue
        if all(page is not targets[name] and (match.end() <= a or b <= match.start()) for a, b, page in spans):
            spans.append((*match.span(), targets[name]))
    for start, end, page in sorted(spans, key=lambda span: -span[0]):
        markdown = markdown[:start] + markup.link(page.name, markdown[start:end]) + markdown[end:]
    return markdown
