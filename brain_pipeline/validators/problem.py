"""What a check is given, and what it finds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from brain_pipeline.models.language import Model
from brain_pipeline.sessions.ledger import Suppressions
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.page import Page, is_page
from brain_pipeline.wiki.tree import Tree, differing

# A path, a line and a message.
Finding = tuple[str, int, str]
Findings = Iterator[Finding]


@dataclass(frozen=True)
class Problem:
    check: str
    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


@dataclass(frozen=True)
class Candidate:
    """A tree to be checked. What it shares with `base` has passed before; with an empty base, all is checked."""

    tree: Tree
    base: Mapping[str, str]
    store: Store
    suppressions: Suppressions
    # Judges the claims that a model or an outside agent wrote.
    verifier: Model | None = None

    @cached_property
    def wiki(self) -> Draft:
        return Draft(self.tree.files)

    @cached_property
    def changed_paths(self) -> list[str]:
        return [path for path in differing(self.base, self.tree.files) if is_page(path)]

    @cached_property
    def changed_pages(self) -> list[Page]:
        return [self.wiki.pages[path] for path in self.changed_paths if path in self.wiki.pages]

    @cached_property
    def changed_claims(self) -> list[tuple[Page, Claim]]:
        """The claims whose words or sources are new. One that only moved is not among them."""
        before = (Page(path, self.base[path]) for path in self.changed_paths if path in self.base)
        known = {(claim.id, *claim.sources) for page in before for claim in page.claims}
        return [
            (page, claim)
            for page in self.changed_pages
            for claim in page.claims
            if (claim.id, *claim.sources) not in known
        ]
