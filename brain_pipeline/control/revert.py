"""`brain revert`: undo one publish, and keep Dream from doing the same again."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from brain_pipeline.control.derived import refresh_derived
from brain_pipeline.dream.retract import withdraw_unsupported
from brain_pipeline.dream.work import Work
from brain_pipeline.errors import BrainError
from brain_pipeline.gate.edits import take_edits
from brain_pipeline.gate.publish import Publication, RejectedError, publish_tree
from brain_pipeline.gate.stage import Origin
from brain_pipeline.home import User
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.wiki import history
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.merge import merge_page
from brain_pipeline.wiki.page import Page, is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import Tree, differing
from brain_pipeline.wiki.withdraw import summarise_plainly, withdraw


def revert(user: User, name: str | None) -> Publication:
    """Undo the entry of the log with this id or hash, by default the last Dream. What came after it stays."""
    with user.lock("dream"):
        with user.lock():
            take_edits(user)
            published = Published(user)
            commits = history.commits(user, published.commit)
            at = _place(commits, name)
            after = Published(user, commits[at].commit).read()
            before = Published(user, commits[at + 1].commit).read() if commits[at + 1 :] else {}
            paths = list(filter(is_page, differing(before, after)))
            old, new = _claims(before, paths), _claims(after, paths)
            added = _evidence(new) - _evidence(old)
            # A line that was reworded by hand keeps its sources, and yet they were suppressed.
            kept = {claim.id for claim in new}
            removed = (_evidence(old) - _evidence(new)) | _evidence(claim for claim in old if claim.id not in kept)
            draft = _undone(user, published.read(), before, after, paths, added)
            with _suppressing(user, added, instead_of=removed):
                publication = publish_tree(user, Tree(draft.files()), Origin.new(user, "Revert", published.commit))
        if at > 0:
            with Work(user) as work:
                work.set_weakened({*work.weakened(), *publication.pages})
        refresh_derived(user)
    return publication


def _place(commits: list[history.Commit], name: str | None) -> int:
    if name is None:
        dreams = [at for at, commit in enumerate(commits) if commit.subject.startswith(("Dream:", "Agent:"))]
        if not dreams:
            raise BrainError("there is no Dream to revert")
        return dreams[0]
    found = [
        at
        for at, commit in enumerate(commits)
        if name and any(key.startswith(name) for key in (commit.id, commit.commit))
    ]
    if len(found) != 1:
        raise BrainError(f"{name!r} names {len(found) or 'none'} of the entries of `brain log`: give the id of one")
    return found[0]


def _claims(files: Mapping[str, str], paths: Iterable[str]) -> list[Claim]:
    return [claim for path in paths for claim in Page(path, files.get(path, "")).claims]


def _evidence(claims: Iterable[Claim]) -> set[tuple[str, str]]:
    return {pair for claim in claims for pair in claim.evidence()}


@contextmanager
def _suppressing(user: User, added: set[tuple[str, str]], instead_of: set[tuple[str, str]]) -> Iterator[None]:
    """The gate reads the ledger, so that changes first, and changes back if the gate refuses."""
    with Ledger(user) as ledger:
        before = set(ledger.suppressed())
        ledger.allow(instead_of)
        ledger.suppress(added)
        try:
            yield
        except RejectedError:
            ledger.allow(added - before)
            ledger.suppress(instead_of & before)
            raise


def _undone(
    user: User,
    current: Mapping[str, str],
    before: Mapping[str, str],
    after: Mapping[str, str],
    paths: list[str],
    added: set[tuple[str, str]],
) -> Draft:
    draft = Draft(current)
    for path in paths:
        # A page that was created then, and has grown since, is merged with an empty one rather than deleted.
        earlier = (
            before.get(path) if path in before or current.get(path) == after[path] else Page(path, after[path]).head
        )
        # What was removed then cannot come back to a page that has been deleted since.
        if (text := merge_page(path, after.get(path), current.get(path), earlier).text) is not None:
            draft.put(Page(path, text))
        elif path in draft.pages:
            draft.delete(draft.pages[path])
    restored = [draft.pages[path] for path in paths if path in draft.pages]
    withdraw_unsupported(user, restored)
    # A later Dream may have moved a claim to another page.
    for page in {*restored, *draft.containing(*{uri for uri, _ in added})}:
        if withdraw(page, lambda claim, source: (source.uri, claim.quote(source)) in added) or page.path not in before:
            summarise_plainly(page)
        if not page.claims:
            draft.delete(page)
    return draft
