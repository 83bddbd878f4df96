"""What a statement holds to be so: the thing it speaks of, and the values it gives it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import pairwise

from brain_pipeline.dream.embedded.attributes import attributes, others_in
from brain_pipeline.dream.embedded.names import capitalised
from brain_pipeline.dream.embedded.words import listed, specifics, stem, table, terms, tokens
from brain_pipeline.sessions.dates import find_dates

NAMES = "names"

_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()
_VALUES = {
    "clock": r"\b\d\d?(?::\d\d)? ?[ap]\.?m\b|\b\d\d?:\d\d\b",
    "money": r"[$£€¥] ?\d[\d,.]*k?|\b\d[\d,.]* ?(?:dollars|euros|pounds|usd|eur|gbp)\b",
    "share": r"\b\d[\d.]* ?(?:%|percent)",
    "weekday": r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day(?=s?\b)s?",
    "number": rf"(?<![\w.])v?\d[\d,.]*(?:k|ms|mg|kg|gb)?\b|\b(?:{'|'.join(_NUMBERS)})\b(?!-)",
}
_VALUE_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _VALUES.items()}
_RESOLVED = re.compile(r" \[(?:about |the |week of |weekend of )*\d{4}[\d-]*\]")
_FORMERLY = re.compile(r"(?i)\b(?:from|instead of|rather than|not|never|was) (?:the |on |at )?$")
_REPLACES = re.compile(
    r"(?i)\b(?:instead|no longer|from now on|from here on|as of|change of plan|correction|actually|taken over|"
    r"takes over|took over|switched|changed|migrated|renamed|replaced|ported|moved|my new|our new|(?:is|are) (?:all )?now)\b"
)
_UPDATES = re.compile(
    r"(?i)\b(?:now|these days|nowadays|finally|pushed|postponed|rescheduled|extended|slipped|delayed|shifted|updated|"
    r"revised|adjusted|upgraded|downgraded|bumped|raised|lowered|increased|decreased|reduced|cut|dropped|grown|"
    r"(?:up|down|back) to|brought .{1,40} forward|an? new)\b"
)
# A statement that adds to, recalls, supposes or makes an exception replaces nothing.
_ASIDE = re.compile(
    r"(?i)\b(?:also|too[.!]|as well|another|a second|as a (?:kid|child|student)|used to|back when|back in|originally|"
    r"previously|before (?:that|this|all)|years ago|in (?:19|20)\d\d|if|might|maybe|would|could|i'd love|thinking|"
    r"considering|wondering|hoping|whether|this once|this one|this time|just for|only for|for now|right now|temporar\w+|"
    r"(?:this|next) week only|for (?:a|a few|a couple of|the) (?:day|week|fortnight|summer)s?|decided against|"
    r"turned (?:it|them) down)(?!\w)"
)
_GIVEN_UP = re.compile(
    r"(?i)\b(?:no longer|quit|stopped|g[ai]ven? up|sold|cancell?ed|dropped|ditched|got rid of|switched from|"
    r"(?:moved|migrated) (?:away from|off)|left(?= (?-i:[A-Z]))|(?:don't|do not)(?=[^.,]{1,40} any ?more)) "
    r"(?P<what>(?:(?!(?:to|for|and|but|because|since|after|last|when|so|by)\b)[\w'-]+ ?){1,4})"
)
_HAPPENED = re.compile(
    r"(?i)\b(?:\w{2,}[^e\W]ed|was|were|had|did|went|got|met|took|saw|made|ran|bought|spent|paid|won|lost|wrote|read)\b"
)
_HOLDS = re.compile(r"(?i)\b(?:is|are|am|have|has|due|deadline|scheduled|planned|set|booked|budget)\b|\w'(?:s|re|m) ")
_CLAUSE = re.compile(r"[.!;] |,? (?:so|because|but|which|since) |, (?:and )?(?=[a-zI])| and (?=I\b)")


@dataclass(frozen=True, slots=True)
class Stance:
    # Values by holder and attribute.
    attributes: dict[tuple[str, str], frozenset[str]]
    # Values by kind, such as "money" or "date".
    values: dict[str, frozenset[str]]
    # What the clauses that hold values speak of, and what the whole statement does.
    topic: frozenset[str]
    words: frozenset[str]
    # For each word, the telling words that stand just before it, as "history" does in "history essay".
    modifiers: dict[str, set[str]]
    people: frozenset[str]
    # The speaker has a part in it.
    is_own: bool
    given_up: frozenset[str]
    # It says that one thing has taken another's place, or more weakly that something is different now.
    replaces: bool
    updates: bool
    is_aside: bool
    # It tells of something that happened, which stays true.
    is_past: bool
    # It has the form "my editor is Vim", which leaves room for one value.
    is_equation: bool

    @property
    def keywords(self) -> list[str]:
        """Words under which to look for the statements that it could replace or be replaced by."""
        lasting = self.words if len(self.words) <= 6 and not self.is_past else frozenset()
        valued = self.topic if self.values and len(self.topic) <= 10 else frozenset()
        return sorted({name for _, name in self.attributes} | self.given_up | lasting | valued)


def stance(text: str, said_on: str | None) -> Stance:
    text = _RESOLVED.sub("", text).replace("’", "'")
    values, rest, marked = _values(text, date.fromisoformat(said_on) if said_on else None)
    names = {stem(word) for start, end in capitalised(rest) if start for word in tokens(rest[start:end])}
    if names:
        values[NAMES] = names
    clauses = _CLAUSE.split(rest)
    valued = [clause for clause in clauses if _MARK in clause] if marked else clauses[:1]
    modifiers = defaultdict(set)
    for before, word in pairwise(rest.lower().split()):
        if before.isalpha() and _telling(before):
            modifiers[stem(word.strip(".,!"))].add(stem(before))
    return Stance(
        attributes={(holder, name): value for holder, name, value in attributes(text)},
        values={kind: frozenset(found) for kind, found in values.items()},
        topic=_telling(" ".join(valued)),
        words=_telling(rest),
        modifiers=dict(modifiers),
        people=frozenset(others_in(text)),
        is_own=bool(re.search(r"(?i)\b(?:i|we|me|us|my|our)\b", text))
        and not re.search(r"(?i)\b(?:his|her|their)\b", text),
        given_up=_telling(" ".join(match["what"] for match in _GIVEN_UP.finditer(rest) if _MARK not in match["what"])),
        replaces=bool(_REPLACES.search(text)),
        updates=bool(_REPLACES.search(text) or _UPDATES.search(text)),
        is_aside=bool(_ASIDE.search(text)),
        is_past=bool(_HAPPENED.search(text)) and not _HOLDS.search(text),
        is_equation=bool(re.search(r"(?i)\b(?:my|our|the) (?:[\w']+ ){1,5}is (?:called |now )?(?-i:[A-Z])", text)),
    )


_MARK = "¤"


def _values(text: str, day: date | None) -> tuple[dict[str, set[str]], str, bool]:
    """The values by kind, the text with a mark in place of each, and whether there were any."""
    values: dict[str, set[str]] = defaultdict(set)

    def take(kind: str, value: str, start: int, end: int) -> None:
        nonlocal text
        if not _FORMERLY.search(text, max(0, start - 20), start):
            values[kind].add(value)
        text = text[:start] + _MARK * (end - start) + text[end:]

    # Undated text is read against any one day, which serves to tell two dates apart.
    for when in find_dates(text, day or date(2000, 6, 15)):
        take("date", when.label, when.start, when.end)
    for kind, pattern in _VALUE_PATTERNS.items():
        for match in pattern.finditer(text):
            take(kind, _plain_value(match[0]), *match.span())
    for match in re.finditer(r"[A-Za-z]+", text):
        if choice := _choices().get(match[0].lower()):
            take(*choice, *match.span())
    return dict(values), text, _MARK in text


def _plain_value(wording: str) -> str:
    plain = re.sub(r"[ ,]|:00|\.$|^v|(?<=day)s|\.(?=m)|[$£€¥]|dollars|euros|pounds|usd|eur|gbp", "", wording.lower())
    return str(_NUMBERS.index(plain) + 2) if plain in _NUMBERS else re.sub(r"(?<=\d)k$", "000", plain)


@cache
def _choices() -> dict[str, tuple[str, str]]:
    choices = table("alternatives").items()
    return {word: (kind, choice) for kind, options in choices for choice in options for word in choice.split("/")}


def _telling(text: str) -> frozenset[str]:
    return frozenset(specifics(text) - _linking())


@cache
def _linking() -> frozenset[str]:
    return frozenset(terms(" ".join(listed("linking") | listed("calendar"))))
