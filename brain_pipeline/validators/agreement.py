"""The part of verification that needs no model."""

from collections.abc import Callable, Iterator
from functools import cache

from brain_pipeline.sessions.phrases import folded, telling_words, words
from brain_pipeline.validators.days import unfound_dates
from brain_pipeline.validators.grounds import Grounds, NewClaim, new_claims
from brain_pipeline.validators.names import unfound_names
from brain_pipeline.validators.negation import wrong_negation
from brain_pipeline.validators.numbers import unfound_numbers
from brain_pipeline.validators.problem import Candidate, Findings


def agreement(candidate: Candidate) -> Findings:
    """The names, numbers, dates and negation of every changed claim agree with its evidence."""
    for new, fault in with_faults(candidate):
        if fault:
            yield new.page.path, new.claim.line, fault


def with_faults(candidate: Candidate) -> Iterator[tuple[NewClaim, str | None]]:
    @cache
    def page_names() -> set[str]:
        pages = candidate.wiki.pages.values()
        names = {folded(name) for page in pages for name in (page.title, *page.aliases)}
        people = (page.title for page in pages if page.kind in ("person", "profile"))
        return names.union(*map(words, people))

    for new in new_claims(candidate):
        if new.is_fragment:
            yield new, None
        elif _speaks_for_the_owner(new):
            yield new, "only a person's own words state their facts and preferences, and this cites only the assistant"
        else:
            yield new, disagreement(new.statement, new.grounds, lambda name: folded(name) in page_names())


def _speaks_for_the_owner(new: NewClaim) -> bool:
    if any(each.evidence.role != "assistant" for each in new.grounds.cited):
        return False
    said = folded(new.statement)
    return "assistant" not in said and (new.page.kind == "preferences" or said.startswith("the user"))


def _is_unrelated(statement: str, grounds: Grounds) -> bool:
    """Even a free paraphrase keeps one of several words."""
    said = {word[:4] for word in telling_words(statement) - {"user"}}
    numbers = {word for word in words(statement) if word.isdigit()}
    return len(said) >= 3 and not (said | numbers) & {word[:4] for word in words(grounds.nearby)}


def _never(_: str) -> bool:
    return False


def disagreement(statement: str, grounds: Grounds, is_page_name: Callable[[str], bool] = _never) -> str | None:
    """How a statement departs from its evidence, if it plainly does."""
    if lacking := unfound(statement, grounds, is_page_name):
        return f"the cited evidence does not give {', '.join(dict.fromkeys(lacking))}: correct it, or cite what does"
    if _is_unrelated(statement, grounds):
        return "the claim has no word in common with the cited evidence: cite what supports it, in its language"
    if grounds.is_english:
        return wrong_negation(statement, " ".join(each.sentences for each in grounds.cited))
    return None


def unfound(statement: str, grounds: Grounds, is_page_name: Callable[[str], bool] = _never) -> list[str]:
    called = " ".join([*grounds.given_names, *(each.evidence.speaker or "" for each in grounds.cited)])
    dates, rest = unfound_dates(statement, grounds)
    return [
        *(f"the date {text}" for text in dates),
        *(f"the number {text}" for text in unfound_numbers(rest, f"{grounds.nearby} {called}")),
        *(f"the name {text}" for text in unfound_names(rest, grounds, is_page_name)),
    ]
