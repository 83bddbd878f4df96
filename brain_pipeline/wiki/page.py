"""A page, and the operations that edit one. Lines that an edit does not touch stay byte for byte."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Any

from brain_pipeline.wiki import frontmatter, markup
from brain_pipeline.wiki.body import HISTORY, RELATED, Body, Claim, Section, parse_body
from brain_pipeline.wiki.source import Source

INDEX = "index.md"
CHANGELOG = "changelog.md"

_CLOSING_SECTIONS = (RELATED, HISTORY)


def is_page(path: str) -> bool:
    return path.endswith(".md") and path not in (INDEX, CHANGELOG)


def page_name(path: str) -> str:
    """What a wikilink calls the page at `path`."""
    return PurePosixPath(path).stem


class Page:
    """Any text parses: what is wrong with it is for the validators to say. The body is parsed on first use."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.name = page_name(path)
        self.head, self._rest = frontmatter.split(text)
        self._first_line = self.head.count("\n") + 1
        self._body: Body | None = None

    @property
    def meta(self) -> dict[str, Any]:
        try:
            return frontmatter.load(self.head)
        except frontmatter.FrontmatterError:
            return {}

    def field(self, key: str) -> str:
        value = self.meta.get(key)
        return value if isinstance(value, str) else ""

    @property
    def title(self) -> str:
        return self.field("title") or self.name

    @property
    def kind(self) -> str:
        return self.field("kind")

    @property
    def summary(self) -> str:
        return self.field("summary")

    @property
    def updated(self) -> str | None:
        """The day of the newest evidence."""
        return None if self.field("updated") == frontmatter.UNDATED else self.field("updated") or None

    @property
    def aliases(self) -> list[str]:
        aliases = self.meta.get("aliases")
        return [alias for alias in aliases if isinstance(alias, str)] if isinstance(aliases, list) else []

    @property
    def archived(self) -> bool:
        return self.field("status") == "archived"

    @property
    def body(self) -> Body:
        if self._body is None:
            self._body = parse_body(self._rest, self._first_line)
        return self._body

    @property
    def claims(self) -> list[Claim]:
        """Every claim in the order of the page, History included."""
        return [claim for section in self.body.sections for claim in section.claims]

    def lines(self) -> list[str]:
        """Everything between the frontmatter and the Sources, as Markdown without citations."""
        blocks = (block for section in self.body.sections for block in section.blocks)
        return [block if isinstance(block, str) else block.bullet + block.markdown for block in blocks]

    @property
    def links(self) -> list[str]:
        return list(dict.fromkeys(markup.links("\n".join(self.lines()))))

    def render(self) -> str:
        if self._body is None:
            return self.head + self._rest
        rendered = self._body.render()
        # Rendering tidies the Sources, which a page that was only read must not notice.
        unedited = rendered == self._rest or rendered == parse_body(self._rest, self._first_line).render()
        return self.head + (self._rest if unedited else rendered)

    def drop_unused_sources(self) -> None:
        self._rest, self._body = self.body.render(), None

    def set(self, key: str, value: str | list[str] | None) -> None:
        """Set a frontmatter field to plain text, or remove it."""
        if value is not None:
            value = markup.one_line(value) if isinstance(value, str) else [markup.one_line(item) for item in value]
        if self.meta.get(key) != value:
            self.head = frontmatter.with_field(self.head, key, value)

    def retitle(self, title: str) -> None:
        blocks = self.body.sections[0].blocks
        old = f"# {markup.escape(self.title)}"
        blocks[:] = [f"# {markup.escape(title)}" if block == old else block for block in blocks]
        self.set("title", title)

    def refresh_updated(self) -> None:
        dates = [source.date for claim in self.claims for source in claim.sources if source.date]
        self.set("updated", max(dates, default=frontmatter.UNDATED))

    def add(self, markdown: str, sources: Iterable[Source], section: str = "", before: Claim | None = None) -> Claim:
        """Add a claim at the end of a section, or `before` one of its claims. Pass a person's text through `escape`."""
        return self.insert(Claim(markdown, list(sources)), section, before)

    def insert(self, claim: Claim, section: str = "", before: Claim | None = None) -> Claim:
        """Put a claim that is new, or that was removed from this page, into a section."""
        target = self._section(section)
        claim.section = target.title
        if before is not None:
            target.blocks.insert(target.blocks.index(before), claim)
        else:
            _append(target, claim)
        return claim

    def remove(self, claim: Claim) -> None:
        for section in self.body.sections:
            if section.title == claim.section and claim in section.blocks:
                section.blocks.remove(claim)
                self._drop_if_empty(section)
                return

    def move(self, claim: Claim, to: "Page", section: str, before: Claim | None = None) -> Claim:
        """Move a claim to a section of this page or another. Returns the claim as it stands there."""
        self.remove(claim)
        return to.insert(claim if to is self else Claim(claim.markdown, claim.sources), section, before)

    def retire(self, claim: Claim, until: str) -> Claim:
        """Move a claim to History, newest first, because of what was said on the day `until`."""
        self.remove(claim)
        retired = Claim(f"Until {until}: {claim.statement}", claim.sources)
        older = (other for other in self._section(HISTORY).claims if other.markdown < retired.markdown)
        return self.insert(retired, HISTORY, next(older, None))

    def restore(self, claim: Claim, section: str, before: Claim | None = None) -> Claim:
        """Bring a claim back from History."""
        self.remove(claim)
        return self.add(claim.statement, claim.sources, section, before)

    def relate(self, other: "Page") -> None:
        """List another page under Related, unless this page links to it already."""
        if other is not self and markup.link_key(other.name) not in self.links:
            self.add_related(f"- {markup.link(other.name, other.title)}")

    def add_related(self, line: str) -> None:
        self.append(line, RELATED)

    def append(self, block: Claim | str, section: str) -> None:
        """Add a claim, or a line that is none, at the end of a section."""
        if isinstance(block, Claim):
            self.insert(block, section)
        else:
            _append(self._section(section), block)

    def unlink(self, dropped: Callable[[str], bool]) -> None:
        """Remove links to pages that are gone. In a claim, the label stays as text."""
        for section in list(self.body.sections):
            for block in list(section.blocks):
                if isinstance(block, Claim):
                    block.markdown = markup.unlink(block.markdown, dropped)
                elif any(map(dropped, targets := markup.links(block))):
                    at = section.blocks.index(block)
                    only_links = all(map(dropped, targets)) and not block.startswith("#")
                    section.blocks[at : at + 1] = [] if only_links else [markup.unlink(block, dropped)]
                    self._drop_if_empty(section)

    def _section(self, title: str) -> Section:
        sections = self.body.sections
        title = markup.one_line(title)
        for section in sections:
            if section.title.lower() == title.lower():
                return section
        later = (
            _CLOSING_SECTIONS[_CLOSING_SECTIONS.index(title) + 1 :] if title in _CLOSING_SECTIONS else _CLOSING_SECTIONS
        )
        at = next((n for n, section in enumerate(sections) if section.title in later), len(sections))
        if sections[at - 1].blocks[-1:] != [""]:
            sections[at - 1].blocks.append("")
        sections.insert(at, Section(title, [f"## {markup.escape(title)}", ""]))
        return sections[at]

    def _drop_if_empty(self, section: Section) -> None:
        if section.title and all(isinstance(block, str) and not block.strip() for block in section.blocks[1:]):
            self.body.sections.remove(section)


def _append(section: Section, block: Claim | str) -> None:
    blocks = section.blocks
    while blocks and isinstance(blocks[-1], str) and not blocks[-1].strip():
        blocks.pop()
    last = blocks[-1] if blocks else ""
    in_list = bool(last.bullet) if isinstance(last, Claim) else last.startswith(("- ", "## "))
    is_item = isinstance(block, str) or bool(block.bullet)
    blocks += [block, ""] if in_list and is_item else ["", block, ""]
