"""What a claim rests on: the cited turns, and the conversation around them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from brain_pipeline.errors import BrainError
from brain_pipeline.models.quotes import locate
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
_ENGLISH = frozenset("the and is of to my it for with that we you on has have are at be this from not i".split())
# What may stand around a quote without saying anything of its own.
_FRAME = frozenset("the user assistant said says wrote asked answered replied undated about week weekend of on".split())
_DATE = re.compile(r"\b\d{4}-\d\d(?:-\d\d)?\b|\((?:about )?\d{4}\)")
_NEGATED_END = re.compile(r"(?i)(?:\b(?:not|never|no|cannot)|n['’]t)(?: \w+){0,3} $")
_SENTENCE_REACH = 400


@dataclass(frozen=True)
class Cited:
    evidence: Evidence
    quote: str
    session: Callable[[str], Session | None]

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
        return len(_ENGLISH.intersection(words)) >= min(3, len(words) / 4)

    def naming(self) -> Iterator[str]:
        """The texts in which a claim's names may stand, the cheapest first. Tool output is not among them."""
        yield " ".join(self.given_names)
        for each in self.cited:
            yield f"{each.evidence.speaker or ''} {each.evidence.text}"
        for each in self.cited:
            if session := each.session(each.evidence.session):
                yield f"{session.title or ''} {session.project or ''}"
                yield from (f"{turn.speaker or ''} {turn.text}" for turn in session.turns if turn.role in _SPEECH)

    def is_verbatim(self, statement: str) -> bool:
        """Whether a claim only repeats a quote, with who said it and when. There is then nothing to verify."""
        said = _spaced(statement)
        for each in self.cited:
            evidence = each.evidence
            if evidence.role == "edit" and markup.contains_quote(evidence.text, statement):
                return True
            before, found, after = said.partition(_spaced(each.quote))
            frame = set(f"{before} {after}".split())
            speakers = [evidence.speaker] if evidence.speaker else self.given_names
            is_attributed = evidence.role != "assistant" or "assistant" in frame
            is_whole = not _NEGATED_END.search(evidence.text[max(each.span[0] - 60, 0) : each.span[0]])
            if found and is_attributed and is_whole and frame <= _FRAME | set(_spaced(" ".join(speakers)).split()):
                return True
        return False


@dataclass(frozen=True)
class NewClaim:
    page: Page
    claim: Claim
    # As a reader sees it, without the `Until <day>:` of History.
    statement: str
    grounds: Grounds


def new_claims(candidate: Candidate) -> list[NewClaim]:
    """The changed claims that say something in words of their own.

    One that was published before is not judged again for having lost a source, so nothing can hold up a `forget`.
    """
    store = candidate.store
    session = lru_cache(maxsize=64)(store.session)
    owner = owner_names(candidate)
    base = candidate.base or Published(store.user).read(candidate.changed_paths)
    before = (Page(path, base[path]) for path in candidate.changed_paths if path in base)
    passed = {claim.id: set(map(claim.quote, claim.sources)) for page in before for claim in page.claims}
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
        if not Grounds(cited, owner).is_verbatim(statement):
            found.append(NewClaim(page, claim, statement, Grounds(cited, [*owner, page.title, *page.aliases])))
    return found


def owner_names(candidate: Candidate) -> list[str]:
    profiles = [page for page in candidate.wiki.containing("profile") if page.kind == "profile"]
    return list(dict.fromkeys(name for page in profiles for name in (page.title, *page.aliases)))


def _spaced(text: str) -> str:
    """Words between single spaces, without the dates that Brain adds to a quote."""
    words = re.findall(r"\w+", folded(_DATE.sub(" ", text)))
    return f" {' '.join(words)} "
