"""Taking the owner's hand edits in `knowledge/` through the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from brain_pipeline.files import digest
from brain_pipeline.gate.checkout import Journal, update_checkout
from brain_pipeline.gate.mending import Edits, claims_by_id, mended, new_names
from brain_pipeline.gate.publish import Publication, RejectedError, publish_tree
from brain_pipeline.gate.stage import Origin
from brain_pipeline.home import User
from brain_pipeline.sessions.ingest import store_session
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.model import Session, Turn, now
from brain_pipeline.sessions.phrases import words
from brain_pipeline.sessions.scope import load_scope
from brain_pipeline.sessions.store import Store
from brain_pipeline.validators.checks import run_checks
from brain_pipeline.validators.problem import Problem
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.merge import merge_page
from brain_pipeline.wiki.page import INDEX, Page, is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.repository import is_off_branch
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.tree import Tree, differing, read_tree
from brain_pipeline.wiki.withdraw import summarise_plainly

EDIT_SOURCE = "edit"
OFF_BRANCH = "another commit or branch is checked out in knowledge/: run `git switch main` there"


@dataclass(frozen=True)
class TakenEdits:
    publication: Publication | None = None
    # What is wrong with the edits that were not taken. Their files stay as they are.
    problems: list[Problem] = field(default_factory=list)


def take_edits(user: User) -> TakenEdits:
    """Publish the sound edits. New lines become `edit` evidence, and deleted ones are not learned again."""
    with user.lock():
        if is_off_branch(user):
            return TakenEdits(problems=[Problem("paths", INDEX, 1, OFF_BRANCH)])
        update_checkout(user)
        disk, written = read_tree(user.knowledge), Journal.read(user).files(user)
        if written and not disk.files:
            # With even the index gone, the checkout was lost; nobody edited it.
            update_checkout(user, dict.fromkeys(written))
            return TakenEdits()
        paths = [path for path in differing(written, disk.files) if is_page(path) and path not in disk.refused]
        # An editor creates a file before its owner has typed a word.
        edits = {path: disk.files.get(path) for path in paths if path in written or disk.files[path].strip()}
        problems = [Problem("paths", path, 1, cause) for path, cause in disk.refused.items()]
        if not edits:
            return TakenEdits(problems=problems)

        published = Published(user)
        current = published.read()
        while broken := _problems(user, current, written, edits):
            problems += broken
            # A problem in a file that nobody edited cannot be laid on one edit, so all of them wait.
            culprits = {problem.path for problem in broken} & edits.keys() or edits.keys()
            edits = {path: text for path, text in edits.items() if path not in culprits}
        if not edits:
            return TakenEdits(problems=problems)

        draft = _draft(current, written, edits)
        _cite_and_suppress(user, draft, current, written, edits)
        origin = Origin.new(user, "Edit", published.commit)
        try:
            return TakenEdits(publish_tree(user, Tree(draft.files()), origin, taken=edits), problems)
        except RejectedError as error:
            # No edit may keep new sessions from being learned, or anything from being forgotten.
            return TakenEdits(problems=problems + error.problems)


def _draft(current: Mapping[str, str], written: Mapping[str, str], edits: Edits) -> Draft:
    draft = Draft(current)
    for path, text in mended(edits, written).items():
        merged = merge_page(path, written.get(path), text, current.get(path)).text
        if path in draft.pages:
            draft.delete(draft.pages[path])
        if merged is not None:
            draft.put(Page(path, merged))
    if names := new_names(edits, written):
        for page in list(draft.pages.values()):
            draft.put(Page(page.path, markup.relink(page.render(), names)))
    return draft


def _problems(user: User, current: Mapping[str, str], written: Mapping[str, str], edits: Edits) -> list[Problem]:
    """What is wrong with the edited files, by their own line numbers. Uncited lines and cut-off links get mended."""
    if not edits:
        return []
    files = {path: text for path, text in {**current, **mended(edits, written)}.items() if text is not None}
    was = Draft({**written, **current})
    dead_before = {f"[[{markup.link_key(page.name)}]] opens no page" for page in was.pages.values()}
    return _out_of_scope(user, files, _known(current, written, edits), edits) + [
        problem
        for problem in run_checks(user, Tree(with_index(files)), {**current, **written})
        # The owner's own wording needs no other evidence: it is cited as an edit once it is taken.
        if problem.check not in ("claims_cited", "agreement")
        # Nor is it a fault to put back a line that they had deleted.
        and "the owner removed" not in problem.message
        and problem.message not in dead_before
        and problem.path != INDEX
    ]


def _known(current: Mapping[str, str], written: Mapping[str, str], edits: Edits) -> dict[str, Claim]:
    return claims_by_id(written, edits) | claims_by_id(current, edits)


def _is_typed(claim: Claim, known: Mapping[str, Claim]) -> bool:
    return claim.id not in known or not markup.ends_cited(claim.written)


def _out_of_scope(user: User, files: Mapping[str, str], known: Mapping[str, Claim], edits: Edits) -> list[Problem]:
    scope = load_scope(user)
    return [
        Problem("sources", path, claim.line, "`brain scope` says that this is never to be remembered")
        for path in edits
        for claim in Page(path, files.get(path, "")).claims
        if _is_typed(claim, known) and not scope.admit(_as_session([claim]))
    ]


def _cite_and_suppress(
    user: User, draft: Draft, current: Mapping[str, str], written: Mapping[str, str], edits: Edits
) -> None:
    known = _known(current, written, edits)
    edited = [claim for path in edits if path in draft.pages for claim in draft.pages[path].claims]
    for claim in edited:
        if claim.id in known and not claim.sources:
            claim.sources = list(known[claim.id].sources)
    _cite_as_edits(user, [claim for claim in edited if _is_typed(claim, known)])
    kept = {claim.id for claim in edited}
    removed = [claim for key, claim in known.items() if key not in kept]
    with Ledger(user) as ledger:
        ledger.suppress(pair for claim in removed for pair in claim.evidence())
    for page in [draft.pages[path] for path in edits if path in draft.pages]:
        page.drop_unused_sources()
        # A summary that the owner left alone must not go on saying, in the index, what they took out.
        lost = words(" ".join(c.text for c in removed)) - words(" ".join([page.title, *(c.text for c in page.claims)]))
        if words(page.summary) & lost and page.summary == Page(page.path, written.get(page.path, "")).summary:
            summarise_plainly(page)


def _as_session(claims: list[Claim]) -> Session:
    at = now()
    turns = tuple(
        Turn(f"e{number}", "edit", claim.text or claim.markdown, at) for number, claim in enumerate(claims, 1)
    )
    return Session(f"edit-{digest(at, *(turn.text for turn in turns))}", turns, at, source=EDIT_SOURCE)


def _cite_as_edits(user: User, claims: list[Claim]) -> None:
    if not claims:
        return
    session = _as_session(claims)
    with Store(user) as store:
        store_session(store, session)
    for claim, turn in zip(claims, session.turns, strict=True):
        claim.sources = [*claim.sources, Source.of_turn(session.id, turn.id, turn.at, "edit", turn.text)]
