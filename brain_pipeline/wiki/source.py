"""One line of a page's Sources: where a claim's evidence is, and its words."""

import re
from dataclasses import dataclass

from brain_pipeline.sessions.uri import RECORD, RECORD_SCHEME, parse_uri, turn_uri
from brain_pipeline.wiki.frontmatter import UNDATED
from brain_pipeline.wiki.markup import escape, one_line, unescape

_LINE = re.compile(
    r"(?P<number>\d{1,9})\. +(?P<uri>[a-z]+://\S+)"
    rf"(?: +· +(?P<date>\d{{4}}-\d\d-\d\d|{UNDATED}))?"
    r"(?: +· +(?P<role>[a-z]+))?"
    r'(?: +· +["“](?P<quote>.*)["”])?'
)


@dataclass(frozen=True, slots=True)
class Source:
    uri: str
    # The day it was said, as YYYY-MM-DD.
    date: str | None = None
    role: str | None = None
    # None where the claim itself is the quote.
    quote: str | None = None

    @classmethod
    def of_turn(cls, session: str, turn: str, said_at: str | None, role: str, quote: str | None) -> "Source":
        return cls(turn_uri(session, turn), said_at and said_at[:10], role, quote and one_line(quote))

    @property
    def turn(self) -> tuple[str, str] | None:
        """The session and turn under which the evidence is stored, be it speech or a record's snapshot."""
        parsed = parse_uri(self.uri)
        return (parsed[0], parsed[1]) if parsed and parsed[1] is not None else None

    def line(self, number: int) -> str:
        quote = self.quote and f'"{escape(self.quote)}"'
        role = None if self.role == RECORD else self.role
        return f"{number}. " + " · ".join(filter(None, [self.uri, self.date or UNDATED, role, quote]))


def parse_source(line: str) -> tuple[int, Source] | None:
    if not (match := _LINE.fullmatch(line.strip())):
        return None
    date = None if match["date"] == UNDATED else match["date"]
    quote = match["quote"] and unescape(match["quote"])
    role = match["role"] or (RECORD if match["uri"].startswith(RECORD_SCHEME) else None)
    return int(match["number"]), Source(match["uri"], date, role, quote)
