"""Keeping one disputed line from holding up a Dream whose editor cannot be asked to repair it."""

from collections.abc import Mapping

from brain_pipeline.home import User
from brain_pipeline.sessions.ledger import Suppressions
from brain_pipeline.sessions.store import Store
from brain_pipeline.validators.agreement import with_faults
from brain_pipeline.validators.problem import Candidate
from brain_pipeline.wiki.tree import Tree
from brain_pipeline.wiki.withdraw import say_verbatim


def quote_if_disputed(user: User, files: dict[str, str], base: Mapping[str, str]) -> dict[str, str]:
    """`files`, in which a claim that `agreement` would refuse is cut down to its quote, or else left out."""
    for last_try in (False, True):
        with Store(user) as store:
            candidate = Candidate(Tree(files), base, store, Suppressions({}))
            disputed = [new for new, fault in with_faults(candidate) if fault]
        if not disputed:
            break
        for new in disputed:
            if last_try:
                new.page.remove(new.claim)
            else:
                say_verbatim(new.claim, sorted(new.claim.sources, key=lambda source: source.role == "assistant"))
        files = candidate.wiki.files()
    return files
