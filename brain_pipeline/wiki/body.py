"""The grammar of a page's body: sections of claims, then Sources. Parsing and rendering lose no byte."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from brain_pipeline.files import digest
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.source import Source, parse_source

HISTORY = "History"
RELATED = "Related"
SOURCES = "Sources"

_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_FENCE = re.compile(r"[ \t]*(?:```[^`]*$|~~~)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t|:-]+")
_LINK_LABEL = re.compile(r"\W*(?:(?:see also|see|related|part of|more)\W*)?", re.IGNORECASE)
_UNTIL = re.compile(r"Until [\w-]+: ")
# Markdown numbers a list by itself, so the list is restarted after a number that has fallen out of use.
_LIST_BREAK = "<!-- -->"


@dataclass(eq=False)
class Claim:
    """A paragraph, list item or table row. Change `markdown` or `sources`, and its line is written anew."""

    # Without bullet and citations.
    markdown: str
    sources: list[Source]
    section: str = ""
    bullet: str = "- "
    # Where and how it stood in the file; 0 and empty for a new claim.
    line: int = 0
    written: str = ""
    _parsed: tuple[str, list[Source]] | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        return markup.one_line(markup.plain(self.markdown))

    @property
    def statement(self) -> str:
        """The Markdown without the `Until <day>:` that History puts before it."""
        until = _UNTIL.match(self.markdown)
        return self.markdown[until.end() :] if until else self.markdown

    @property
    def id(self) -> str:
        """Follows the words alone, so it survives a new citation, a new link and a move to another page or History."""
        return digest(markup.one_line(markup.plain(self.statement)))

    @property
    def links(self) -> list[str]:
        return markup.links(self.markdown)

    @property
    def superseded(self) -> bool:
        return self.section.lower() == HISTORY.lower()

    @property
    def from_records(self) -> bool:
        """Whether it rests on connectors alone, whose words anyone may have written."""
        return bool(self.sources) and all(source.role == "record" for source in self.sources)

    @property
    def untouched(self) -> bool:
        return self._parsed == (self.markdown, self.sources)

    def quote(self, source: Source) -> str:
        """The words that `source` must hold."""
        return source.quote if source.quote is not None else markup.plain(self.statement)

    def evidence(self) -> list[tuple[str, str]]:
        """The address and the words of each source."""
        return [(source.uri, self.quote(source)) for source in self.sources]


@dataclass(eq=False)
class Section:
    # Empty for what comes before the first second-level heading.
    title: str
    # Headings, blank lines and lines of links are strings.
    blocks: list[Claim | str] = field(default_factory=list)

    @property
    def claims(self) -> list[Claim]:
        return [block for block in self.blocks if isinstance(block, Claim)]


@dataclass(frozen=True)
class SourceLine:
    line: int
    written: str
    source: Source


@dataclass
class Body:
    sections: list[Section]
    sources: dict[int, SourceLine] = field(default_factory=dict)
    # Lines under Sources that are not a source or repeat a number, by line.
    strays: dict[int, str] = field(default_factory=dict)

    def render(self) -> str:
        claims = [claim for section in self.sections for claim in section.claims]
        kept = {number for claim in claims if claim.untouched for number in markup.citations(claim.written)}
        wanted = {source for claim in claims if not claim.untouched for source in claim.sources}
        listed = {n: entry for n, entry in self.sources.items() if n in kept or entry.source in wanted}
        numbers = {entry.source: number for number, entry in listed.items()}
        lines = {number: entry.written for number, entry in listed.items()}
        free = (number for number in count(1) if number not in lines and number not in kept)

        def cite(source: Source) -> str:
            if source not in numbers:
                numbers[source] = next(free)
                lines[numbers[source]] = source.line(numbers[source])
            return f"[cite:{numbers[source]}]"

        def write(block: Claim | str) -> str:
            if isinstance(block, str):
                return block
            if block.untouched:
                return block.written
            return _cited(block.bullet + block.markdown, "".join(map(cite, dict.fromkeys(block.sources))))

        text = "\n".join(write(block) for section in self.sections for block in section.blocks).rstrip("\n") + "\n"
        if not lines and not self.strays:
            return text
        listing = []
        for place, number in enumerate(sorted(lines)):
            listing += [_LIST_BREAK, lines[number]] if place and number - 1 not in lines else [lines[number]]
        return "\n".join([text, f"## {SOURCES}", *listing, *self.strays.values(), ""])


def _cited(line: str, citations: str) -> str:
    if line.startswith("|") and line.endswith("|"):
        return f"{line[:-1].rstrip()} {citations} |"
    return f"{line}\n{citations}" if _FENCE.match(line.rpartition("\n")[2]) else f"{line} {citations}"


def parse_body(text: str, first_line: int) -> Body:
    body = Body([Section("")])
    in_sources = False
    for number, written, is_prose in _blocks(text.split("\n"), first_line):
        heading = None if is_prose else _HEADING.fullmatch(written.rstrip())
        if heading and len(heading[1]) == 2:
            title = markup.unescape(heading[2].strip())
            in_sources = title.lower() == SOURCES.lower()
            if not in_sources:
                body.sections.append(Section(title, [written]))
        elif in_sources:
            _read_sources(body, number, written)
        else:
            section = body.sections[-1]
            section.blocks.append(_claim(written, number, section.title) if is_prose else written)
    for section in body.sections:
        for claim in section.claims:
            claim.sources = [body.sources[n].source for n in markup.citations(claim.written) if n in body.sources]
            claim._parsed = (claim.markdown, list(claim.sources))
    return body


def _read_sources(body: Body, first_line: int, block: str) -> None:
    for number, written in enumerate(block.split("\n"), first_line):
        parsed = parse_source(written)
        if parsed and parsed[0] not in body.sources:
            body.sources[parsed[0]] = SourceLine(number, written, parsed[1])
        elif written.strip() not in ("", _LIST_BREAK):
            body.strays[number] = written


def _claim(written: str, line: int, section: str) -> Claim:
    bullet = match[0] if (match := _BULLET.match(written)) else ""
    return Claim(markup.without_citations(written[len(bullet) :]).strip(), [], section, bullet, line, written)


def _blocks(lines: list[str], first_line: int) -> Iterator[tuple[int, str, bool]]:
    """Each block's line number and text, and whether it is prose. A wrapped claim runs on to its citation."""
    start = 0
    while start < len(lines):
        end = start + 1
        is_prose = _is_prose(lines, start)
        fenced = bool(_FENCE.match(lines[start]))
        while is_prose and end < len(lines) and (fenced or _continues(lines, end)):
            fenced ^= bool(_FENCE.match(lines[end]))
            end += 1
        yield first_line + start, "\n".join(lines[start:end]), is_prose
        start = end


def _continues(lines: list[str], at: int) -> bool:
    opens_block = _BULLET.match(lines[at]) or lines[at].startswith("|")
    return not opens_block and _is_prose(lines, at) and not markup.ends_cited(lines[at - 1])


def _is_prose(lines: list[str], at: int) -> bool:
    """Whether a line says something, unlike a heading, a rule, a table's header or a line of links."""
    line = lines[at].rstrip()
    if _FENCE.match(line) or "[cite:" in line:
        return not _HEADING.match(line)
    if _HEADING.match(line) or (at + 1 < len(lines) and "|" in line and _TABLE_RULE.fullmatch(lines[at + 1].rstrip())):
        return False
    return not _LINK_LABEL.fullmatch(markup.without_links(line))
