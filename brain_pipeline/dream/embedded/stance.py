"""What a statement holds to be so: the things it speaks of, and the values it gives them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from itertools import pairwise

from brain_pipeline.dream.embedded.attributes import attributes, others_in
from brain_pipeline.dream.embedded.names import capitalised
from brain_pipeline.dream.embedded.values import DECISIVE, MARK, take_values
from brain_pipeline.dream.embedded.words import listed, specifics, stem, terms

_RESOLVED = re.compile(r" \[(?:about |the |week of |weekend of )*\d{4}[\d-]*\]")
_REPLACES = re.compile(
    r"(?i)\b(?:instead|no longer|from (?:now|here) on|as of|change of plan|correction|actually|t(?:aken|akes|ook) over|"
    r"switched|changed|migrated|renamed|replaced|ported|moved|"
    r"(?:my|our) new|(?:is|are) (?:all )?(?:\w+ )?now|"
    r"(?:owns|leads|runs|manages|reviews|chairs|maintains|handles|supervises) [\w ]{3,40} now)\b"
)
_UPDATES = re.compile(
    r"(?i)\b(?:now|these days|nowadays|going forward|for good|in future|ended up|"
    r"relocated|joined|finally|pushed|postponed|rescheduled|extended|slipped|delayed|shifted|updated|"
    r"revised|adjusted|upgraded|downgraded|bumped|raised|lowered|increased|decreased|reduced|cut|dropped|grown|"
    r"promoted|(?:up|down|back) to|brought .{1,40} forward|a new)\b"
)
# A statement that adds to, recalls, supposes or makes an exception replaces nothing.
_ASIDE = re.compile(
    r"(?i)\b(?:also(?! upgraded| moved| changed| switched)|too(?=[.!])|as well|another|a second"
    r"|as a (?:kid|child|student)|used to|back when|back in|originally|previously"
    r"|before (?:that|this|all)|years ago|in (?:19|20)\d\d"
    r"|if|might|maybe|would|could|i'd love|thinking|considering|wondering|hoping|whether|for example"
    r"|i(?:'m|'ve)? (?:trying|heard|think|know|see)|decided against|turned (?:it|them) down"
    r"|this once|(?<!on )this one|this time|just for|only for|for now|right now|temporar\w+"
    r"|for (?:a|a few|a couple of|the) (?:day|week|fortnight|summer)s?)(?:\b|$)"
)
_GIVEN_UP = re.compile(
    r"(?i)\b(?:no longer|quit|stopped|g[ai]ven? up|sold|cancell?ed|dropped(?! off)|ditched|got rid of|switched from|"
    r"(?:moved|migrated) (?:away from|off)|left(?= (?-i:[A-Z]))|(?:don't|do not)(?=[^.,]{1,40} any ?more)) "
    r"(?P<what>(?:(?!(?:to|for|and|but|because|since|after|last|when|so|by|at|in|on)\b)[\w'-]+\b ?){1,4})"
)
_HAPPENED = re.compile(
    r"(?i)\b(?:\w+[^e\W]ed|found|was|were|had|did|went|got|met|took|saw|made|ran|bought|spent|paid|won|lost|wrote|read)\b"
)
_HOLDS = re.compile(r"(?i)\b(?:is|are|am|due|deadline|scheduled|planned|set|booked|budget)\b|\w'(?:s|re|m) ")
_EQUATION = re.compile(r"(?i)\b(?:my|our|the) (?:[\w']+ ){1,5}is (?:called |now )?(?-i:[A-Z])")
_CLAUSE = re.compile(r"[.!;] |,? (?:so|because|but|which|since) |, (?:and )?(?=[a-zI])| and (?=I\b|the |my )")
_MOST_KEYWORDS = 8
_STEM = 6
_DECISIVE = " (attribute)"
_SHORT_ANSWER = 6


@dataclass(frozen=True, slots=True)
class Clause:
    # Its telling words, without its values.
    topic: frozenset[str]
    # By kind, such as "money" or "date".
    values: dict[str, frozenset[str]]
    names: frozenset[str]
    # It says that something is different now.
    updates: bool
    # It tells of something that happened, which stays true.
    is_past: bool
    # The speaker is in it, and is its subject.
    is_speakers: bool
    opens_with_speaker: bool
    # It has a verb such as "is" or "is due".
    holds: bool


@dataclass(frozen=True, slots=True)
class Stance:
    # Values by holder and attribute.
    attributes: dict[tuple[str, str], frozenset[str]]
    clauses: list[Clause]
    words: frozenset[str]
    # For each word, the telling words that stand just before it, as "history" does in "history essay".
    modifiers: dict[str, set[str]]
    # The relatives and colleagues that it speaks of.
    people: frozenset[str]
    # It is about the speaker, and not about "his" or "her" things.
    is_own: bool
    given_up: frozenset[str]
    # It says that one thing has taken another's place.
    replaces: bool
    is_aside: bool
    # It has the form "my editor is Vim", which leaves room for one value.
    is_equation: bool
    said_on: str | None

    @property
    def updates(self) -> bool:
        return any(clause.updates for clause in self.clauses)

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(clause.names for clause in self.clauses))

    @property
    def keywords(self) -> list[str]:
        """Words under which to look for the statements that it could replace or be replaced by."""
        lasting = (clause for clause in self.clauses if clause.updates or not clause.is_past)
        is_brief = len(self.words) <= _MOST_KEYWORDS
        kinds = {kind for clause in self.clauses for kind in clause.values if kind in DECISIVE}
        named = kinds.union(name for _, name in self.attributes)
        topics = [each.topic for each in lasting if is_brief or (each.values and len(each.topic) <= _MOST_KEYWORDS)]
        return sorted(self.given_up.union([name + _DECISIVE for name in named], *topics))


def announces_change(text: str) -> bool:
    return bool(_REPLACES.search(text) or _UPDATES.search(text))


def is_decisive(keyword: str) -> bool:
    """Whether two statements that share just this keyword are about the same thing."""
    return keyword.endswith(_DECISIVE)


def stance(text: str, said_on: str | None, question: str | None = None) -> Stance:
    """A short answer takes its topic from the `question`."""
    text = f"{question.rstrip('?')} {text}" if question and len(text.split()) <= _SHORT_ANSWER else text
    return _stance(_RESOLVED.sub("", text).replace("’", "'"), said_on)


# A statement is read once for its keywords, and again by each Dream of an import that compares it with another.
@lru_cache(maxsize=20_000)
def _stance(text: str, said_on: str | None) -> Stance:
    values, rest = take_values(text, date.fromisoformat(said_on) if said_on else None)
    edges = [0, *(edge for boundary in _CLAUSE.finditer(rest) for edge in boundary.span()), len(rest)]
    clauses = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        found = defaultdict(set)
        for at, kind, value in values:
            if start <= at < end:
                found[kind].add(value)
        clauses.append(_clause(rest[start:end], {kind: frozenset(each) for kind, each in found.items()}))
    modifiers = defaultdict(set)
    for before, word in pairwise(rest.lower().split()):
        if before.isalpha() and _telling(before) and terms(word):
            modifiers[stem(word.strip(".,!"))[:_STEM]].add(stem(before)[:_STEM])
    return Stance(
        attributes={(holder, name): value for holder, name, value in attributes(text)},
        clauses=clauses,
        words=_telling(rest),
        modifiers=dict(modifiers),
        people=frozenset(others_in(text)),
        is_own=not re.search(r"(?i)\b(?:his|her|their)\b", text),
        given_up=_telling(
            " ".join(match["what"] for match in _GIVEN_UP.finditer(rest) if MARK not in rest[match.end() :][:12])
        ),
        replaces=bool(_REPLACES.search(text)),
        is_aside=bool(_ASIDE.search(text)),
        is_equation=bool(_EQUATION.search(text)),
        said_on=said_on,
    )


def _clause(text: str, values: dict[str, frozenset[str]]) -> Clause:
    return Clause(
        topic=_telling(text),
        values=values,
        names=_telling(" ".join(text[start:end] for start, end in capitalised(text))),
        updates=announces_change(text),
        is_speakers=bool(re.search(r"(?i)\b(?:i|we|me|us|my|our)\b", text)),
        opens_with_speaker=bool(re.match(r"(?i)(?:i|we)\b", text)),
        is_past=bool(_HAPPENED.search(text)) and not _HOLDS.search(text),
        holds=bool(_HOLDS.search(text)),
    )


def _telling(text: str) -> frozenset[str]:
    """Cut short, so that "indent" meets "indentation"."""
    return frozenset(word[:_STEM] for word in (specifics(text) - _linking()) | (terms(text) & _things()))


@cache
def _linking() -> frozenset[str]:
    return frozenset(terms(" ".join(listed("linking") | listed("calendar"))))


@cache
def _things() -> frozenset[str]:
    return frozenset(map(stem, listed("things")))
