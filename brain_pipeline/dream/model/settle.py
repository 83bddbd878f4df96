"""Finding the edits that pass the gate's checks, so that the rest can be repaired or left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from brain_pipeline.dream.model.apply import Applier
from brain_pipeline.dream.model.edits import LISTS, Edit
from brain_pipeline.dream.model.handles import Handles
from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.models.language import Model
from brain_pipeline.validators.checks import run_checks
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.tree import Tree


@dataclass(frozen=True)
class Failure:
    edit: Edit
    reason: str


def settle(
    user: User, model: Model, files: Mapping[str, str], edits: Sequence[Edit], handles: Handles
) -> tuple[dict[str, str], list[Failure]]:
    """The wiki with the sound edits applied. It starts afresh after a failure, which cached verdicts make free."""
    order = list(LISTS)
    sound = dict(enumerate(sorted(edits, key=lambda edit: order.index(type(edit)))))
    failures = []
    while True:
        applier = Applier(Draft(files), handles)
        authors: dict[str, list[int]] = {}
        for number, edit in list(sound.items()):
            try:
                if claim := applier.apply(edit):
                    authors.setdefault(claim.id, []).append(number)
            except BrainError as error:
                failures.append(Failure(sound.pop(number), str(error)))
        edited = applier.draft.files()
        faults = faulty_claims(user, model, edited, files)
        failed = {number: reason for _, claim_id, reason in faults for number in authors.get(claim_id, [])}
        if not failed:
            return edited, failures
        failures += [Failure(sound.pop(number), reason) for number, reason in failed.items()]


def faulty_claims(
    user: User, model: Model, files: Mapping[str, str], base: Mapping[str, str]
) -> list[tuple[str, str, str]]:
    """The path, the claim's id and the reason, for each problem that the gate would find in a claim or its sources."""
    return [
        (problem.path, claim.id, problem.message)
        for problem in run_checks(user, Tree(with_index(files)), base, model)
        for claim in _claims_at(Page(problem.path, files.get(problem.path, "")), problem.line)
    ]


def _claims_at(page: Page, line: int) -> list[Claim]:
    listed = {number for number, entry in page.body.sources.items() if entry.line == line}
    return [
        claim for claim in page.claims if claim.line == line or listed.intersection(markup.citations(claim.written))
    ]
