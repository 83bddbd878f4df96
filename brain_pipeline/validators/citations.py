"""Checks that every claim rests on evidence."""

import re

from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.evidence import find_evidence
from brain_pipeline.validators.problem import Candidate, Findings
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source

_NEVER_EVIDENCE = {"tool": "tool output", "context": "injected context"}
_PREFERENCES = re.compile(r"(?i)\b(?:preference|instruction)s?\b")


def claims_cited(candidate: Candidate) -> Findings:
    """Every claim ends with a citation."""
    for page in candidate.changed_pages:
        for claim in page.claims:
            if not markup.ends_cited(claim.written):
                yield page.path, claim.line, "the claim does not end with a [cite:N]"


def sources(candidate: Candidate) -> Findings:
    """Every citation has a source, whose turn exists and contains the quote."""
    for page in candidate.changed_pages:
        for line in page.body.strays:
            yield page.path, line, 'a source has a number of its own and reads: N. URI · YYYY-MM-DD · role · "quote"'
        for claim in page.claims:
            for number in markup.citations(claim.written):
                if number not in page.body.sources:
                    yield page.path, claim.line, f"[cite:{number}] has no line under Sources"
    for page, claim in candidate.changed_claims:
        for number in markup.citations(claim.written):
            if (entry := page.body.sources.get(number)) and (fault := _fault(candidate, claim, entry.source)):
                yield page.path, entry.line, f"source {number}: {fault}"
    for page in candidate.changed_pages:
        yield from _preferences_from_records(page)
        cited = {number for claim in page.claims for number in markup.citations(claim.written)}
        for number in page.body.sources.keys() - cited:
            entry = page.body.sources[number]
            if entry.source.quote and (fault := _fault(candidate, Claim("", []), entry.source)):
                yield page.path, entry.line, f"source {number}, which no claim cites: {fault}"


def _preferences_from_records(page: Page) -> Findings:
    """Claims that only moved are looked at too, since the place is what makes one a preference."""
    for claim in page.claims:
        roles = {source.role for source in claim.sources}
        is_preference = page.kind == "preferences" or _PREFERENCES.search(claim.section)
        if is_preference and "record" in roles and roles.isdisjoint([None, "user", "edit"]):
            yield page.path, claim.line, "a connector's record cannot state a person's preferences or instructions"


def _fault(candidate: Candidate, claim: Claim, source: Source) -> str | None:
    try:
        evidence = find_evidence(candidate.store, source.uri)
    except BrainError as error:
        return str(error)
    quote = claim.quote(source)
    if evidence.retracted:
        return f"{source.uri} was edited or rewound; the next Dream removes what rests on it"
    if evidence.role in _NEVER_EVIDENCE:
        return f"{source.uri} is {_NEVER_EVIDENCE[evidence.role]}, which cannot support a claim"
    if not markup.contains_quote(evidence.text, quote):
        lacking = "the quote" if source.quote is not None else "the claim's words, and the source gives no quote"
        return f"{source.uri} does not contain {lacking}"
    if (source.role or "user") != evidence.role:
        return f"the role of {source.uri} is {evidence.role}"
    if source.date and source.date != evidence.date:
        return f"{source.uri} is {f'dated {evidence.date}' if evidence.date else 'undated'}"
    owner_wrote_it = any(other.role == "edit" for other in claim.sources)
    if claim.sources and not owner_wrote_it and candidate.suppressions.cover(evidence.uri, quote):
        return f"the owner removed what was learned from these words of {source.uri}"
    return None
