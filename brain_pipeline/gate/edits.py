"""Taking the owner's hand edits in `knowledge/` through the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from brain_pipeline.files import digest
from brain_pipeline.gate.checkout import Journal, update_checkout
from brain_pipeline.gate.publish import Publication, publish_tree
from brain_pipeline.gate.stage import Origin
from brain_pipeline.home import User
from brain_pipeline.sessions.ingest import store_session
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.model import Session, Turn, now
from brain_pipeline.sessions.phrases import words
from brain_pipeline.sessions.redaction import redact
from brain_pipeline.sessions.store import Store
from brain_pipeline.validators.checks import run_checks
from brain_pipeline.validators.problem import Problem
from brain_pipeline.wiki import frontmatter, markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.merge import merge_page
from brain_pipeline.wiki.page import INDEX, Page, is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.tree import Tree, differing, read_tree
from brain_pipeline.wiki.withdraw import summarise_plainly

EDIT_SOURCE = "edit"

# A page's text by its path; None for a page that was deleted.
_Edits = Mapping[str, str | None]


@dataclass(frozen=True)
class TakenEdits:
    publication: Publication | None = None
    # What is wrong with the edits that were not taken. Their files stay as they are.
    problems: list[Problem] = field(default_factory=list)


def take_edits(user: User) -> TakenEdits:
    """Publish the sound edits. New lines become `edit` evidence, and deleted ones are not learned again."""
    with user.lock():
        update_checkout(user)
        disk, written = read_tree(user.knowledge), Journal.read(user).files(user)
        if written and not disk.files:
            # With even the index gone, the checkout was lost; nobody edited it.
            update_checkout(user, dict.fromkeys(written))
            return TakenEdits()
        paths = [path for path in differing(written, disk.files) if is_page(path) and path not in disk.refused]
        problems = [Problem("paths", path, 1, cause) for path, cause in disk.refused.items()]
        if not paths:
            return TakenEdits(problems=problems)

        published = Published(user)
        current = published.read()
        edits = {path: disk.files.get(path) for path in paths}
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
        return TakenEdits(publish_tree(user, Tree(draft.files()), origin, taken=edits), problems)


def _tidied(path: str, text: str, is_new: bool) -> str:
    """An edit without its secrets. A new note gets the frontmatter that it lacks."""
    page = Page(path, redact(text))
    if is_new and (page.meta or not page.render().startswith("---")):
        defaults = {"title": page.title, "kind": "concept", "summary": page.title, "updated": frontmatter.UNDATED}
        for key in [key for key in defaults if key not in page.meta]:
            page.set(key, defaults[key])
    return page.render()


def _draft(current: Mapping[str, str], written: Mapping[str, str], edits: _Edits) -> Draft:
    draft = Draft(current)
    for path, text in edits.items():
        tidied = None if text is None else _tidied(path, text, is_new=path not in written)
        merged = merge_page(path, written.get(path), tidied, current.get(path)).text
        if path in draft.pages:
            draft.delete(draft.pages[path])
        if merged is not None:
            draft.put(Page(path, merged))
    return draft


def _problems(user: User, current: Mapping[str, str], written: Mapping[str, str], edits: _Edits) -> list[Problem]:
    """What is wrong with the edited files, by their own line numbers. Uncited lines and cut-off links get mended."""
    if not edits:
        return []
    typed = {path: text if text is None else _tidied(path, text, path not in written) for path, text in edits.items()}
    files = {path: text for path, text in {**current, **typed}.items() if text is not None}
    was = Draft({**written, **current})
    dead_before = {f"[[{markup.link_key(page.name)}]] opens no page" for page in was.pages.values()}
    return [
        problem
        for problem in run_checks(user, Tree(with_index(files)), {**current, **written})
        # The owner's own wording needs no other evidence: it is cited as an edit once it is taken.
        if problem.check not in ("claims_cited", "agreement")
        and problem.message not in dead_before
        and problem.path != INDEX
    ]


def _cite_and_suppress(
    user: User, draft: Draft, current: Mapping[str, str], written: Mapping[str, str], edits: _Edits
) -> None:
    def claims(files: Mapping[str, str]) -> dict[str, Claim]:
        return {claim.id: claim for path in edits for claim in Page(path, files.get(path, "")).claims}

    known = claims(written) | claims(current)
    edited = [claim for path in edits if path in draft.pages for claim in draft.pages[path].claims]
    for claim in edited:
        if claim.id in known and not claim.sources:
            claim.sources = list(known[claim.id].sources)
    _cite_as_edits(user, [claim for claim in edited if claim.id not in known or not markup.ends_cited(claim.written)])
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


def _cite_as_edits(user: User, claims: list[Claim]) -> None:
    if not claims:
        return
    at = now()
    turns = tuple(
        Turn(f"e{number}", "edit", claim.text or claim.markdown, at) for number, claim in enumerate(claims, 1)
    )
    session = Session(f"edit-{digest(at, *(turn.text for turn in turns))}", turns, at, source=EDIT_SOURCE)
    with Store(user) as store:
        store_session(store, session)
    for claim, turn in zip(claims, turns, strict=True):
        claim.sources = [*claim.sources, Source.of_turn(session.id, turn.id, at, "edit", turn.text)]
