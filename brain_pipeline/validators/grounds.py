"""What a claim rests on: the cited turns, and the conversation around them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache

from brain_pipeline.errors import BrainError
from brain_pipeline.models.quotes import locate
from brain_pipeline.sessions.dates import find_dates
from brain_pipeline.sessions.evidence import Evidence, find_evidence
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import folded
from brain_pipeline.sessions.sentences import sentence_spans
from brain_pipeline.validators.problem import Candidate
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.published import Published

_SPEECH = ("user", "assistant")
_ENGLISH = frozenset("the and is of to my it for with that we you on has have are at be this from not i a".split())
# Common words of the other languages that are mostly written in the same letters.
_NOT_ENGLISH = frozenset(
    "ich und ist nicht der das ein eine mein meine wir mit le les je et est une nous des el la los las que una mi y "
    "es de en con il che di non sono per em um eu ik het een niet och jag att og jeg ikke się nie jest jsem ja ei bir "
    "ve yang dan saya".split()
)
# What may stand around a quote without saying anything of its own.
_FRAME = frozenset("the user assistant said says wrote asked told answered replied undated on".split())
_DATE = re.compile(r"\[[a-z ]{0,20}\d{4}(?:-\d\d){0,2}\]|\b\d{4}-\d\d(?:-\d\d)?\b")
_NEGATED_END = re.compile(r"(?i)(?:\b(?:not|never|no|cannot)|n['’]t)(?: \w+){0,3} $")
_OPENS_QUOTATION = re.compile(r"""["“„«「]|```|(?:^|\s)['‘>]""")
_SENTENCE_REACH = 400


@dataclass(frozen=True)
class Cited:
    evidence: Evidence
    quote: str
    session: Callable[[str], Session | None]

    @property
    def said_on(self) -> date | None:
        return date.fromisoformat(self.evidence.date) if self.evidence.date else None

    @cached_property
    def span(self) -> tuple[int, int]:
        return locate(self.quote, self.evidence.text) or (0, len(self.quote))

    @cached_property
    def sentences(self) -> str:
        """The quote, widened to whole sentences."""
        offset = max(self.span[0] - _SENTENCE_REACH, 0)
        text = self.evidence.text[offset : self.span[1] + _SENTENCE_REACH]
        start, end = (at - offset for at in self.span)
        return " ".join(text[a:b] for a, b in sentence_spans(text) if a < end and b > start) or self.quote

    @property
    def stands_alone(self) -> bool:
        """Whether the quote is whole sentences of the speaker's own, and so means what it says without its turn."""
        pasted = _OPENS_QUOTATION.search(self.evidence.text, 0, self.span[0])
        return self.evidence.role not in _SPEECH or (not pasted and _spaced(self.sentences) == _spaced(self.quote))

    @cached_property
    def before(self) -> str:
        """The turn that this one answers."""
        previous = ""
        for turn in session.turns if (session := self.session(self.evidence.session)) else ():
            if turn.id == self.evidence.turn:
                break
            previous = turn.text if turn.role in _SPEECH else previous
        return previous


@dataclass(frozen=True)
class Grounds:
    cited: Sequence[Cited]
    # What the owner of the wiki and the subject of the page are called, which a turn need not repeat.
    given_names: Sequence[str] = ()

    @cached_property
    def nearby(self) -> str:
        return "\n".join(text for each in self.cited for text in (each.evidence.text, each.before))

    @cached_property
    def is_english(self) -> bool:
        words = re.findall(r"[^\W\d]+", self.nearby.lower())
        foreign = sum(word in _NOT_ENGLISH or not word.isascii() for word in words)
        english = sum(word in _ENGLISH for word in words)
        return english > foreign or (not foreign and len(words) < 12)

    def naming(self) -> Iterator[str]:
        """The texts in which a claim's names may stand, the cheapest first. Tool output is not among them."""
        yield " ".join(self.given_names)
        for each in self.cited:
            yield f"{each.evidence.speaker or ''} {each.evidence.text}"
        for each in self.cited:
            if session := each.session(each.evidence.session):
                yield f"{session.title or ''} {session.project or ''}"
                yield from (f"{turn.speaker or ''} {turn.text}" for turn in session.turns if turn.role in _SPEECH)

    def repeated(self, statement: str) -> list[Cited]:
        """The quotes that a claim only repeats, with who said them and when. Empty if it has words of its own."""
        for each in self.cited:
            if each.evidence.role == "edit" and markup.contains_quote(each.evidence.text, statement):
                return [each]
        rest, found = _spaced(statement), []
        for each in sorted(self.cited, key=lambda each: -len(each.quote)):
            if (quote := _spaced(each.quote)) in rest:
                rest = rest.replace(quote, " ", 1)
                found.append(each)
        speakers = [each.evidence.speaker or " ".join(self.given_names) for each in self.cited]
        frame = set(rest.split())
        if not found or not frame <= _FRAME.union(*(_spaced(name).split() for name in speakers)):
            return []
        is_attributed = "assistant" in frame or any(each.evidence.role in ("user", "edit") for each in found)
        is_cut = all(_NEGATED_END.search(each.evidence.text[: each.span[0]][-60:]) for each in found)
        return found if is_attributed and not is_cut and self._gives_dates(statement) else []

    def _gives_dates(self, statement: str) -> bool:
        """Whether each date in figures is a day of speaking, is in a quote, or is what a quote's wording meant."""
        lacking = {match[0].strip("[]") for match in _DATE.finditer(statement)}
        for each in self.cited:
            lacking = {day for day in lacking if day != each.evidence.date and day not in each.quote}
            lacking -= {when.label for when in find_dates(each.quote, each.said_on)} if lacking else set()
        return not lacking


@dataclass(frozen=True)
class NewClaim:
    page: Page
    claim: Claim
    # As a reader sees it, without the `Until <day>:` of History.
    statement: str
    grounds: Grounds
    # It has no words of its own, but is a fragment that could mislead.
    is_fragment: bool


def new_claims(candidate: Candidate) -> list[NewClaim]:
    """The changed claims, but for those that only repeat what someone said.

    One that was published before is not judged again for having lost a source, so nothing can hold up a `forget`.
    """
    store = candidate.store
    session = lru_cache(maxsize=64)(store.session)
    owner = owner_names(candidate)
    base = candidate.base or Published(store.user).read(candidate.changed_paths)
    before = (Page(path, base[path]) for path in candidate.changed_paths if path in base)
    passed = {claim.id: set(map(claim.quote, claim.sources)) for page in before for claim in page.claims}
    quoted = set().union(*passed.values())
    found = []
    for page, claim in candidate.changed_claims:
        if set(map(claim.quote, claim.sources)) <= passed.get(claim.id, set()):
            continue
        try:
            cited = [Cited(find_evidence(store, source.uri), claim.quote(source), session) for source in claim.sources]
        except BrainError:
            continue  # The `sources` check reports it, as it does a quote that is not there.
        if not all(markup.contains_quote(each.evidence.text, each.quote) for each in cited):
            continue
        statement = markup.one_line(markup.plain(claim.statement))
        if any(_is_records_line(statement, each) for each in cited):
            continue
        repeated = Grounds(cited, owner).repeated(statement)
        if repeated and (not candidate.verifier or all(each.quote in quoted or each.stands_alone for each in repeated)):
            continue
        grounds = Grounds(cited, [*owner, page.title, *page.aliases])
        found.append(NewClaim(page, claim, statement, grounds, is_fragment=bool(repeated)))
    return found


def _is_records_line(statement: str, cited: Cited) -> bool:
    """A record's words under its label, as Dream files them. No calendar or document may hold up a Dream."""
    label, quote, day = cited.evidence.speaker, cited.quote, cited.evidence.date
    return cited.evidence.role == "record" and statement in (f"{label}: {quote}", f'{label}: "{quote}" ({day})')


def owner_names(candidate: Candidate) -> list[str]:
    profiles = [page for page in candidate.wiki.containing("profile") if page.kind == "profile"]
    return list(dict.fromkeys(name for page in profiles for name in (page.title, *page.aliases)))


def _spaced(text: str) -> str:
    """Words between single spaces, without the dates that Brain adds to a quote."""
    words = re.findall(r"\w+", folded(_DATE.sub(" ", text)))
    return f" {' '.join(words)} "
