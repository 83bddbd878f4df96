"""Rewriting the published history, and the checkout, as if forgotten turns had never been."""

import time
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, count

from brain_pipeline.files import write_atomically
from brain_pipeline.gate.checkout import Journal, update_checkout
from brain_pipeline.gate.scrub import UNFILED, Scrubber
from brain_pipeline.gate.stage import Origin
from brain_pipeline.home import User
from brain_pipeline.sessions.model import now
from brain_pipeline.validators.checks import run_checks
from brain_pipeline.wiki import changelog, frontmatter, history, markup
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.page import CHANGELOG, INDEX, Page, is_page, page_name
from brain_pipeline.wiki.published import Published, read_blobs
from brain_pipeline.wiki.repository import Repository, commit_commands
from brain_pipeline.wiki.tree import Tree, differing, read_tree

_SUBJECT = "Forget: history rewritten"
_BLOBS_AT_ONCE = 500


def rewrite_history(user: User, scrubber: Scrubber) -> list[str]:
    """Returns the pages that lost something. Running it again after a crash finishes the job."""
    published = Published(user)
    if published.commit:
        Repository(user).return_to_branch()
    update_checkout(user)
    rewriter = _Rewriter(user, scrubber, history.commits(user, published.commit)[::-1])
    before = published.read()
    if published.commit:
        repository = Repository(user)
        repository.move_published(repository.write_commits(rewriter.commands(before)), published.commit)
        update_checkout(user)
    _scrub_checkout(user, rewriter)
    if published.commit:
        Repository(user).prune()
    after = Published(user).read()
    return [path for path in differing(before, after) if is_page(path) and path in after]


class _Rewriter:
    """Scrubs each version of each page once, however many commits hold it."""

    def __init__(self, user: User, scrubber: Scrubber, commits: list[history.Commit]) -> None:
        self._user, self._scrubber, self._commits = user, scrubber, commits
        self._scrubbed: dict[tuple[str, str], str | None] = {}
        self._changes: list[dict[str, str | None]] = []
        blobs: Mapping[str, str] = {}
        for commit in commits:
            previous, blobs = blobs, Published(user, commit.commit).blobs
            self._changes.append({path: blobs.get(path) for path in differing(previous, blobs)})
        versions = sorted(
            {(path, blob) for change in self._changes for path, blob in change.items() if blob and is_page(path)}
        )
        weakened = set()
        for start in range(0, len(versions), _BLOBS_AT_ONCE):
            chunk = versions[start : start + _BLOBS_AT_ONCE]
            for (path, blob), text in zip(chunk, read_blobs(user, [blob for _, blob in chunk]), strict=True):
                if (scrubbed := scrubber.page(path, text)) != text:
                    self._scrubbed[path, blob] = scrubbed
                    weakened.add(path)
        surviving = {path for path, blob in versions if self._scrubbed.get((path, blob), "") is not None}
        self._new_paths = self._rename(sorted(surviving), weakened)
        self._hidden = (weakened - surviving) | self._new_paths.keys()
        self._hidden_names = {markup.link_key(page_name(path)) for path in self._hidden}
        self._names_hidden = cache(self._is_hidden)

    def _rename(self, paths: list[str], weakened: set[str]) -> dict[str, str]:
        """New paths for the pages that keep claims, but whose names tell of what is forgotten."""
        traces, taken = self._scrubber.traces, {markup.link_key(page_name(path)) for path in (*paths, INDEX, CHANGELOG)}
        newest = {path: blob for change in self._changes for path, blob in change.items() if blob}
        new_paths = {}
        for path in paths:
            if traces.named_in(path[:-3]) or (path in weakened and traces.hinted_in(page_name(path))):
                page = Page(path, self._scrubbed.get((path, newest[path])) or "")
                title = page.field("title")
                own = [] if title in ("", UNFILED) or traces.hinted_in(title) else [markup.slug(title)]
                name = next(name for name in chain(own, (f"unfiled-{n}" for n in count(1))) if name not in taken)
                taken.add(name)
                new_paths[path] = f"{frontmatter.FOLDERS.get(page.kind, frontmatter.FOLDERS['concept'])}/{name}.md"
        return new_paths

    def _is_hidden(self, target: str) -> bool:
        return target.rpartition("/")[2] in self._hidden_names or self._scrubber.traces.named_in(target)

    def _unlinked(self, path: str, text: str | None) -> str | None:
        if text is None or not any(map(self._names_hidden, markup.links(text))):
            return text
        page = Page(path, text)
        page.unlink(self._names_hidden)
        return page.render()

    def scrub(self, path: str, text: str | None) -> str | None:
        return self._unlinked(path, text and self._scrubber.page(path, text))

    def new_path(self, path: str) -> str:
        return self._new_paths.get(path, path)

    def commands(self, published: Mapping[str, str]) -> Iterator[bytes]:
        """Every commit again, with its own message and time, and then one that records the forgetting."""
        files: dict[str, str] = {}
        for commit, change in zip(self._commits, self._changes, strict=True):
            kept = {path: blob for path, blob in change.items() if blob}
            texts = dict(zip(kept, read_blobs(self._user, list(kept.values())), strict=True))
            edited: dict[str, str | None] = {CHANGELOG: changelog.without_pages(texts.get(CHANGELOG, ""), self._hidden)}
            for path in filter(is_page, change):
                text = self._scrubbed.get((path, kept[path]), texts[path]) if path in kept else None
                edited[self.new_path(path)] = self._unlinked(path, text)
            previous, files = files, with_index({path: text for path, text in (files | edited).items() if text})
            message = history.commit_message(commit.subject, commit.id, commit.inputs)
            yield from commit_commands(_changes(previous, files), message, commit.seconds)
        run = Origin.new(self._user, "Forget", None).id
        final = changelog.with_entry(files, self._checked(files, published), f"{now()} · {_SUBJECT} · {run}")
        yield from commit_commands(_changes(files, final), history.commit_message(_SUBJECT, run, {}), int(time.time()))

    def _checked(self, files: dict[str, str], published: Mapping[str, str]) -> dict[str, str]:
        """The new wiki, through the checks. Forgetting cannot be refused, so a claim that no longer passes goes too."""
        draft = Draft(files)
        for page in draft.pages.values():
            if not all(map(draft.resolves, markup.links(files[page.path]))):
                page.unlink(lambda target: not draft.resolves(target))
        files = with_index(draft.files())
        failed = {(problem.path, problem.line) for problem in run_checks(self._user, Tree(files), published)}
        draft = Draft(files)
        for page in [draft.pages[path] for path in {path for path, _ in failed} if path in draft.pages]:
            unsound = {entry.source for entry in page.body.sources.values() if (page.path, entry.line) in failed}
            for claim in page.claims:
                if (page.path, claim.line) in failed or unsound & set(claim.sources):
                    page.remove(claim)
        return with_index(draft.files())


def _changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str | None]:
    return {path: after.get(path) for path in differing(before, after)}


def _scrub_checkout(user: User, rewriter: _Rewriter) -> None:
    """Hand edits that could not be published keep everything but what is forgotten, and so does their journal."""
    journal, disk = Journal.read(user), read_tree(user.knowledge).files
    for path in filter(is_page, differing(Published(user).read(), disk)):
        text, new_path = rewriter.scrub(path, disk.get(path)), rewriter.new_path(path)
        if text is not None and (new_path, text) != (path, disk[path]):
            write_atomically(user.knowledge / new_path, text, durable=True)
        if path in disk and (text is None or new_path != path):
            (user.knowledge / path).unlink()
    held = {rewriter.new_path(path): rewriter.scrub(path, text) for path, text in journal.held.items()}
    if held != journal.held:
        Journal(journal.commit, held).write(user)
        update_checkout(user)
