"""Publishing an outside agent's stage."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.dream.outside import ABANDONED_DAYS, STAGE_PREFIX
from brain_pipeline.dream.reports import write_report
from brain_pipeline.dream.work import Work
from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.gate.edits import take_edits
from brain_pipeline.gate.publish import RejectedError, check_stage, publish, write_index
from brain_pipeline.gate.stage import Stage, discard_stage, find_stage
from brain_pipeline.home import User
from brain_pipeline.sessions.deletions import forget_epoch
from brain_pipeline.sessions.ledger import Ledger
from brain_pipeline.sessions.uri import RECORD_SCHEME
from brain_pipeline.wiki import history
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import Page, is_page
from brain_pipeline.wiki.published import Published, published_commit
from brain_pipeline.wiki.tree import differing, read_tree

_STAGE_NAME = re.compile(rf"{STAGE_PREFIX}(\d+)-[0-9a-f]+")


@dataclass(frozen=True)
class AgentPublication:
    id: str
    # None when there was nothing to commit.
    commit: str | None
    pages: list[str]
    # The stage's sessions that now count as read, and those that a later stage offers again.
    read: int
    unread: int


def publish_agent_stage(user: User, where: str | os.PathLike[str], *, all_read: bool = False) -> AgentPublication:
    """A session counts as read if a changed claim cites it, or if the agent says that it has read them all."""
    with user.lock("dream"):
        stage = _find(user, where)
        base = Published(user, stage.origin.base).read() if stage.origin.base else {}
        staged = read_tree(stage.path).files
        if not staged and any(map(is_page, base)):
            raise BrainError(f"{stage.path} has lost all its files, so nothing was published: open a new stage")
        paths = list(filter(is_page, differing(base, staged)))
        before, after = _claims(base, paths), _claims(staged, paths)
        Connectors(user).keep(source.uri for claim in after for source in claim.sources)
        changed = [Page(path, staged[path]) for path in paths if path in staged]
        _date(stage, [page for page in changed if page.meta and "updated" not in page.meta])
        # Checked before it is merged, so that a problem's line is the one in the agent's file.
        write_index(stage)
        if problems := check_stage(user, stage):
            raise RejectedError(problems)
        _date(stage, changed)
        write_report(user, "edits", take_edits(user).problems)

        read = _sessions_read(user, stage, None if all_read else _newly_cited(before, after))
        done = publish(user, replace(stage, origin=replace(stage.origin, inputs=read)))
        with Ledger(user) as ledger, Work(user) as work:
            # Or the next Dream would put a record's line back where the agent found it out of place.
            ledger.suppress(_dropped_records(before, Published(user).read().values()))
            work.set_weakened(set(work.weakened()) - set(done.pages))
    return AgentPublication(done.id, done.commit, done.pages, len(read), len(stage.origin.inputs) - len(read))


def _date(stage: Stage, pages: list[Page]) -> None:
    for page in pages:
        page.refresh_updated()
        write_atomically(stage.path / page.path, page.render())


def _find(user: User, where: str | os.PathLike[str]) -> Stage:
    stage = find_stage(user, Path(where).expanduser())
    if stage and stage.origin.writer == "Agent" and stage.origin.epoch == forget_epoch(user):
        return stage
    path = Path(where).expanduser().resolve()
    folder = path.parent if path.name == "knowledge" else path
    if not (name := _STAGE_NAME.fullmatch(folder.name)):
        raise BrainError(f"{where} is not a stage: give the path that `brain stage` printed")
    owner = folder.parent.parent
    if folder.parent.name == user.stages.name and owner != user.path.resolve():
        raise BrainError(
            f"that stage is of user {owner.name} in {owner.parent.parent}: set --user and BRAIN_HOME to match"
        )
    if int(name[1]) < forget_epoch(user):
        # The agent may have gone on writing there, from what it had read before.
        discard_stage(user.stages / folder.name)
        raise BrainError(
            "the stage is void, because something was forgotten after it was opened: run `brain stage` again"
        )
    raise BrainError(f"{where} is no open stage: it was published, moved, or left untouched for {ABANDONED_DAYS} days")


def _claims(files: Mapping[str, str], paths: list[str]) -> list[Claim]:
    return [claim for path in paths for claim in Page(path, files.get(path, "")).claims]


def _newly_cited(before: list[Claim], after: list[Claim]) -> set[str]:
    known = {(claim.id, source) for claim in before for source in claim.sources}
    sources = (source for claim in after for source in claim.sources if (claim.id, source) not in known)
    return {history.input_id(source.turn[0]) for source in sources if source.turn}


def _sessions_read(user: User, stage: Stage, only: set[str] | None) -> dict[str, str]:
    """A session that a Dream has filed meanwhile is offered again, since its lines now stand beside the agent's."""
    then, now = (history.consumed(user, commit) for commit in (stage.origin.base, published_commit(user)))
    return {
        session: key
        for session, key in stage.origin.inputs.items()
        if then.get(session) == now.get(session) and (only is None or session in only)
    }


def _dropped_records(before: list[Claim], texts: Iterable[str]) -> list[tuple[str, str]]:
    still_cited = {word for text in texts for word in text.split() if word.startswith(RECORD_SCHEME)}
    cited = (pair for claim in before if not claim.superseded for pair in claim.evidence())
    return [(uri, quote) for uri, quote in cited if uri.startswith(RECORD_SCHEME) and uri not in still_cited]
