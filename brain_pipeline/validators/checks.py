"""The checks that stand between any writer and the published wiki."""

from collections.abc import Callable, Mapping

from brain_pipeline.home import User
from brain_pipeline.models.language import Model
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.store import Store
from brain_pipeline.validators import agreement, citations, structure, support
from brain_pipeline.validators.problem import Candidate, Findings, Problem
from brain_pipeline.wiki.tree import Tree, read_tree

# Each is also a blocking asset check of this name, described by its docstring.
CHECKS: dict[str, Callable[[Candidate], Findings]] = {
    "paths": structure.paths,
    "frontmatter": structure.frontmatter_fields,
    "claims_cited": citations.claims_cited,
    "sources": citations.sources,
    "wikilinks": structure.wikilinks,
    "index": structure.index,
    "agreement": agreement.agreement,
    "support": support.support,
}


def run_checks(user: User, tree: Tree, base: Mapping[str, str], verifier: Model | None = None) -> list[Problem]:
    """The problems in what `tree` changes about `base`, by file and line. No model is called but `verifier`."""
    with Store(user) as store, Ledger(user) as ledger:
        candidate = Candidate(tree, base, store, ledger.suppressions(), verifier)
        problems = {Problem(name, *finding) for name, check in CHECKS.items() for finding in check(candidate)}
    return sorted(problems, key=lambda problem: (problem.path, problem.line, problem.message))


def check_checkout(user: User) -> list[Problem]:
    """Every problem of `knowledge/` as it is on disk, hand edits included."""
    return run_checks(user, read_tree(user.knowledge), {})


def count_by_check(problems: list[Problem]) -> dict[str, int]:
    return {name: sum(problem.check == name for problem in problems) for name in CHECKS}
