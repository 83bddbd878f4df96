"""The part of verification that a model does: whether evidence supports a claim, and whether another contradicts it."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

from pydantic import BaseModel, Field

from brain_pipeline.models.language import Model, packed
from brain_pipeline.models.request import ModelError, Request, estimate_tokens, load_prompt
from brain_pipeline.sessions.phrases import telling_words
from brain_pipeline.validators.agreement import with_faults
from brain_pipeline.validators.grounds import Cited, NewClaim, owner_names
from brain_pipeline.validators.problem import Candidate, Findings
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import one_line
from brain_pipeline.wiki.page import Page

PROMPT = "prompts/verify.v1.md"
# Characters shown before a quote, after it, and of the turn that it answers.
_BEFORE, _AFTER, _ANSWERED = 110, 60, 120
# How many current claims each new one is compared with, the most alike first.
_FROM_OWN_PAGE, _FROM_LINKED_PAGES = 40, 4
_HARMLESS = "# Claims to check (1 to 1)\n1. The user likes tea.\n  - undated user: ⟦I like tea.⟧"


class Rejection(BaseModel):
    claim: int
    reason: str
    contradicts: list[int] = Field(default_factory=list)


class Verdicts(BaseModel):
    rejected: list[Rejection]
    supported: list[int]


class _Verdict(BaseModel):
    # Why the evidence does not support the claim.
    unsupported: str | None = None
    # Claim ids. A contradiction stands only while the other claim is current, so retiring that needs no new call.
    contradicts: list[str] = []
    # How the model failed on this claim, when it was sent alone.
    fault: str | None = None


@dataclass(frozen=True)
class _Case:
    new: NewClaim
    key: tuple[str, ...]
    text: str
    rivals: list[tuple[Page, Claim]]


def support(candidate: Candidate) -> Findings:
    """A model finds each changed claim supported by its evidence, and at odds with no current claim near it."""
    model = candidate.verifier
    if model is None:
        return
    cases = _cases(candidate, model)
    judge = partial(_judge, model, ", ".join(owner_names(candidate)))
    # A second round, for the claims that the model passed over in the first.
    for _ in range(2):
        unjudged = {case.key: case for case in cases if model.cache.get(*case.key) is None}
        model.each(judge, packed(unjudged.values(), lambda case: estimate_tokens(case.text), model.room))
    for case in cases:
        if fault := _fault(case, model.cache.get(*case.key)):
            yield case.new.page.path, case.new.claim.line, fault


def _fault(case: _Case, kept: str | None) -> str | None:
    if kept is None:
        return "the model gave no verdict on the claim"
    verdict = _Verdict.model_validate_json(kept)
    if verdict.fault:
        return f"the claim could not be verified, so reword it or leave it out: {verdict.fault}"
    if verdict.unsupported:
        return f"the evidence does not support the claim: {verdict.unsupported}"
    for page, rival in case.rivals:
        if rival.id in verdict.contradicts:
            return f'the claim contradicts "{rival.text}" in {page.path}: move the older one to History'
    return None


def _cases(candidate: Candidate, model: Model) -> list[_Case]:
    @cache
    def current(page: Page) -> list[tuple[Page, Claim, set[str]]]:
        return [(page, claim, telling_words(claim.text)) for claim in page.claims if not claim.superseded]

    linked = cache(partial(_linked_pages, candidate.wiki))

    def alike(new: NewClaim, pages: Sequence[Page], most: int, fewest_shared: int) -> list[tuple[Page, Claim]]:
        said = telling_words(new.statement)
        others = [(len(said & words), page, claim) for each in pages for page, claim, words in current(each)]
        best = heapq.nlargest(
            most, (other for other in others if other[2] is not new.claim), key=lambda other: other[0]
        )
        return [(page, claim) for shared, page, claim in best if shared >= fewest_shared]

    cases = []
    for new, fault in with_faults(candidate):
        if fault:
            continue
        cited = new.grounds.cited
        key = (PROMPT, model.name("verify"), new.statement, *(f"{each.evidence.uri} {each.quote}" for each in cited))
        text = "\n".join([f"{'(past) ' * new.claim.superseded}{new.statement}", *_excerpts(cited)])
        rivals = alike(new, [new.page], _FROM_OWN_PAGE, 0) + alike(new, linked(new.page), _FROM_LINKED_PAGES, 2)
        if new.claim.superseded:
            key, rivals = (*key, "past"), []
        cases.append(_Case(new, key, text, rivals))
    return cases


def _linked_pages(wiki: Draft, page: Page) -> list[Page]:
    near = [*filter(None, map(wiki.named, page.links)), *wiki.containing(f"[[{page.name}]]", f"[[{page.name}|")]
    return [other for other in dict.fromkeys(near) if other is not page]


def _excerpts(cited: Sequence[Cited]) -> Iterator[str]:
    """One for each turn, however many of its passages are cited."""
    for _, group in groupby(sorted(cited, key=lambda each: each.evidence.uri), lambda each: each.evidence.uri):
        quotes = sorted(group, key=lambda each: each.span)
        evidence = quotes[0].evidence
        answered = quotes[0].before[-_ANSWERED:] if evidence.role == "user" and quotes[0].span[0] < _BEFORE else ""
        is_needed = answered and (len(evidence.text) < _AFTER or any(mark in answered for mark in "?？؟"))
        asked = f" (after: …{answered})" if is_needed else ""
        who = " ".join(filter(None, [evidence.date or "undated", evidence.role, evidence.speaker]))
        yield "  - " + one_line(f"{who}{asked}: {_marked(evidence.text, [each.span for each in quotes])}")


def _marked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    # The marks are Brain's alone, so that a turn cannot make other words look cited.
    text = text.replace("⟦", "[").replace("⟧", "]")
    parts, at = [], 0
    for start, end in spans:
        if end > at:
            gap, kept = text[at:start], _AFTER if at else 0
            parts.append(gap if len(gap) <= kept + _BEFORE else f"{gap[:kept]}…{gap[-_BEFORE:]}")
            parts.append(f"⟦{text[max(start, at) : end]}⟧")
            at = end
    return "".join(parts) + text[at : at + _AFTER] + "…" * (len(text) > at + _AFTER)


def _judge(model: Model, owner: str, cases: Sequence[_Case]) -> None:
    claims = [case.new.claim for case in cases]
    rivals = {claim: page for case in cases for page, claim in case.rivals if claim not in claims}
    claims += rivals
    lines = [f"The owner is called: {one_line(owner)}"] if owner else []
    lines.append(f"\n# Claims to check (1 to {len(cases)})")
    for number, case in enumerate(cases, 1):
        if number == 1 or case.new.page is not cases[number - 2].new.page:
            lines.append(f"\n## {one_line(case.new.page.title)}")
        lines.append(f"{number}. {case.text}")
    lines += ["\n# Other current claims"] if rivals else []
    for number, (claim, page) in enumerate(rivals.items(), len(cases) + 1):
        lines.append(f"{number}. ({one_line(page.title)}) {claim.text}")
    request = Request("verify", load_prompt("validators", PROMPT), ("\n".join(lines).strip(),), Verdicts)
    try:
        if len(cases) > 1 and request.tokens > 2 * model.room:
            raise ModelError(model.name("verify"), "truncated", "too much for one call")
        reply = model.ask(request)
    except ModelError as error:
        if not error.smaller_may_work:
            raise
        if len(cases) == 1:
            model.blame_input(error, replace(request, messages=(_HARMLESS,)))
            model.cache.put(_Verdict(fault=str(error)).model_dump_json(), *cases[0].key)
        else:
            _judge(model, owner, cases[: len(cases) // 2])
            _judge(model, owner, cases[len(cases) // 2 :])
        return
    verdicts = dict.fromkeys(reply.supported, _Verdict())
    for rejection in reply.rejected:
        others = [claims[n - 1].id for n in rejection.contradicts if 0 < n <= len(claims) and n != rejection.claim]
        reason = None if others else one_line(rejection.reason)[:300] or "no reason was given"
        verdicts[rejection.claim] = _Verdict(unsupported=reason, contradicts=others)
    for number, case in enumerate(cases, 1):
        if number in verdicts:
            model.cache.put(verdicts[number].model_dump_json(), *case.key)
