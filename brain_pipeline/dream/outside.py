"""An outside agent as the editor: opening a stage for it, with what it should read. No model is called."""

import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from brain_pipeline.dream import briefing, memory_tree
from brain_pipeline.dream.editor import Editor
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.dream.gather import standing_sources
from brain_pipeline.dream.handouts import choose_handouts
from brain_pipeline.dream.orient import orient
from brain_pipeline.dream.records import file_records
from brain_pipeline.dream.reports import read_report, write_report
from brain_pipeline.dream.retract import retract
from brain_pipeline.dream.work import Work
from brain_pipeline.files import write_atomically
from brain_pipeline.gate.edits import take_edits
from brain_pipeline.gate.publish import publish_tree
from brain_pipeline.gate.stage import Origin, discard_stage, open_stage
from brain_pipeline.home import User
from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.wiki import history
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import Tree

# The name of a stage holds its epoch, which tells one that `forget` removed from one that was published.
STAGE_PREFIX = "agent-"
# About 40,000 tokens, which leaves an agent room for the pages and for its edits.
STAGE_CHARACTERS = 150_000
ABANDONED_DAYS = 14


@dataclass(frozen=True)
class Staged:
    # The copy of `knowledge/`.
    path: Path
    skill: Path
    orientation: Path
    sessions: int
    # Those among them that the embedded editor has filed, for the agent to rework.
    filed: int
    # Sessions that did not fit, or not whole.
    waiting: int
    # Unreadable files and connectors, and hand edits that were not taken.
    problems: list[str]


def open_agent_stage(user: User, characters: int | None = None) -> Staged:
    with user.lock("dream"):
        discard_abandoned(user)
        editor = EmbeddedEditor(user)
        weakened = _catch_up(user, editor)
        published = Published(user)
        handouts, waiting = choose_handouts(published, editor, characters or STAGE_CHARACTERS)
        inputs = {history.input_id(each.info.id): each.key for each in handouts}
        origin = Origin.new(user, "Agent", published.commit, inputs)
        stage = open_stage(
            user, origin, published.read() or with_index({}), f"{STAGE_PREFIX}{origin.epoch}-{origin.id}"
        )
        beside = {each.name(number): each.text for number, each in enumerate(handouts, 1)}
        beside[briefing.SKILL] = files("brain_pipeline.dream").joinpath(briefing.SKILL).read_text(encoding="utf-8")
        beside[briefing.ORIENTATION] = briefing.orientation_text(user, stage, handouts, waiting, weakened)
        for name, text in beside.items():
            write_atomically(stage.folder / name, text)
    return Staged(
        path=stage.path,
        skill=stage.folder / briefing.SKILL,
        orientation=stage.folder / briefing.ORIENTATION,
        sessions=len(handouts),
        filed=sum(each.filed for each in handouts),
        waiting=waiting,
        problems=[*read_report(user, "ingest"), *read_report(user, "edits"), *read_report(user, "connectors")],
    )


def discard_abandoned(user: User) -> None:
    """Remove the agents' stages in which no file has changed for a long time."""
    for folder in user.stages.glob(f"{STAGE_PREFIX}*"):
        touched = max(path.lstat().st_mtime for path in (folder, *folder.rglob("*")))
        if touched < time.time() - ABANDONED_DAYS * 24 * 3600:
            discard_stage(folder)


def _catch_up(user: User, editor: Editor) -> list[str]:
    """Publish what a Dream does before it reads, so that it holds even if the stage is never published.

    Returns the pages that lost evidence.
    """
    write_report(user, "ingest", ingest(user, standing_sources(user)).failed)
    write_report(user, "edits", take_edits(user).problems)
    memory_tree.write_transcripts(user)
    orientation = orient(user, editor.recipe)
    before = Published(user, orientation.base).read()
    draft = Draft(before)
    retracted = retract(user, draft, orientation)
    for page in [draft.pages[path] for path in retracted if not draft.pages[path].claims]:
        draft.delete(page)
    file_records(user, draft, orientation.today)
    if (after := draft.files()) != before or orientation.gone:
        gone = dict.fromkeys(orientation.gone, history.GONE)
        publish_tree(user, Tree(after), Origin.new(user, "Dream", orientation.base, gone))
    with Work(user) as work:
        work.set_weakened({*work.weakened(), *retracted} & draft.pages.keys())
        return work.weakened()
