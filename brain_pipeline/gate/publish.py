"""Check a tree and make it the published wiki, in one commit or not at all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.gate.checkout import update_checkout
from brain_pipeline.gate.stage import Origin, Stage
from brain_pipeline.home import User
from brain_pipeline.models.language import Model, configured_model
from brain_pipeline.sessions.deletions import forget_epoch
from brain_pipeline.sessions.ledger import Ledger, Run
from brain_pipeline.sessions.model import now
from brain_pipeline.validators.checks import count_by_check, run_checks
from brain_pipeline.validators.problem import Problem
from brain_pipeline.wiki import changelog, history
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.merge import merge_page
from brain_pipeline.wiki.page import INDEX, is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.repository import Repository
from brain_pipeline.wiki.tree import Tree, differing, read_tree


class RejectedError(BrainError):
    def __init__(self, problems: list[Problem]) -> None:
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        super().__init__(f"nothing was published: {problems[0]}{more}")
        self.problems = problems


@dataclass(frozen=True)
class Publication:
    id: str
    # None when there was nothing to commit.
    commit: str | None
    pages: list[str] = field(default_factory=list)


def write_index(stage: Stage) -> int:
    """Regenerate a stage's index, and return how many pages it lists."""
    files = read_tree(stage.path).files
    write_atomically(stage.path / INDEX, with_index(files)[INDEX])
    return sum(map(is_page, files))


def check_stage(user: User, stage: Stage) -> list[Problem]:
    """The problems of a stage as it stands. Finding any is recorded as a rejection."""
    verifier = configured_model(user, stage.origin.dagster_run)
    problems = run_checks(user, read_tree(stage.path), _base_files(user, stage.origin), verifier)
    if problems:
        _record(user, stage.origin, "rejected", problems)
    return problems


def publish(user: User, stage: Stage) -> Publication:
    """Publish a stage and remove it. One that is rejected stays, so that it can be mended."""
    if verifier := configured_model(user, stage.origin.dagster_run):
        # Verdicts are cached, so the gate then finds them without waiting on the network under the lock.
        run_checks(user, read_tree(stage.path), _base_files(user, stage.origin), verifier)
    with user.lock():
        publication = publish_tree(user, read_tree(stage.path), stage.origin, verifier=verifier)
        stage.discard()
    return publication


def publish_tree(
    user: User, tree: Tree, origin: Origin, taken: Mapping[str, str | None] = {}, verifier: Model | None = None
) -> Publication:
    """The gate. It checks the very text that it commits, whatever has been checked before."""
    with user.lock():
        if origin.epoch != forget_epoch(user):
            raise BrainError("the stage is void, because something was forgotten after it was opened: open a new one")
        update_checkout(user)
        published = Published(user)
        current = published.read()
        pages, conflicts = _rebased(user, tree.files, origin, published, current)
        files = with_index(pages)
        problems = conflicts or run_checks(user, Tree(files, tree.refused), current, verifier)
        if origin.writer in ("Revert", "Edit"):
            # What they bring back or move agreed with its evidence among the pages of its time, or is the owner's own.
            problems = [problem for problem in problems if problem.check != "agreement"]
        if problems:
            _record(user, origin, "rejected", problems)
            raise RejectedError(problems)

        changed = [path for path in differing(current, files) if is_page(path)]
        cursor = history.consumed(user, published.commit) if origin.inputs else {}
        inputs = {session: key for session, key in origin.inputs.items() if cursor.get(session, history.GONE) != key}
        commit = None
        if changed or inputs:
            subject = _subject(origin.writer, len(inputs), len(changed))
            files = changelog.with_entry(current, files, f"{now()} · {subject} · {origin.id}")
            changes = {path: files.get(path) for path in differing(current, files)}
            commit = Repository(user).commit(
                published.commit, changes, history.commit_message(subject, origin.id, inputs)
            )
        _record(user, origin, "published" if commit else "unchanged", [])
        update_checkout(user, taken)
    return Publication(origin.id, commit, changed)


def _base_files(user: User, origin: Origin) -> dict[str, str]:
    return Published(user, origin.base).read() if origin.base else {}


def _rebased(
    user: User, files: Mapping[str, str], origin: Origin, published: Published, current: Mapping[str, str]
) -> tuple[dict[str, str], list[Problem]]:
    """The pages of `files`, merged with whatever has been published since they were copied."""
    base = current if origin.base == published.commit else _base_files(user, origin)
    paths = sorted(filter(is_page, {*base, *files, *current}))
    merged = {path: merge_page(path, base.get(path), files.get(path), current.get(path)) for path in paths}
    conflicts = [
        Problem(
            "merge", path, 1, f"conflict with a later publish: {page.conflict}; undo that change here, or stage again"
        )
        for path, page in merged.items()
        if page.conflict
    ]
    return {path: page.text for path, page in merged.items() if page.text is not None}, conflicts


def _subject(writer: str, sessions: int, pages: int) -> str:
    read = f"{sessions} session{'s' * (sessions != 1)} read, " if sessions else ""
    return f"{writer}: {read}{pages} page{'s' * (pages != 1)} changed"


def _record(
    user: User, origin: Origin, status: Literal["published", "unchanged", "rejected"], problems: list[Problem]
) -> None:
    run = Run(origin.id, origin.writer, origin.dagster_run, origin.opened_at, now(), status, len(origin.inputs))
    with Ledger(user) as ledger:
        ledger.record(run, count_by_check(problems))
