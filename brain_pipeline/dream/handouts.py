"""The sessions that an outside agent is given: which, how much of each, and the file in which it reads one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from brain_pipeline.dream.agent_cursor import agent_key, read_by_agent, turns_read
from brain_pipeline.dream.editor import Editor, Fact
from brain_pipeline.dream.memory_tree import fenced
from brain_pipeline.dream.work import Work
from brain_pipeline.files import file_name
from brain_pipeline.gate.edits import EDIT_SOURCE
from brain_pipeline.home import User
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.store import SessionInfo, Store
from brain_pipeline.sessions.uri import session_uri, turn_uri
from brain_pipeline.wiki import history
from brain_pipeline.wiki.frontmatter import UNDATED
from brain_pipeline.wiki.markup import escape
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.source import Source

# Characters that are shown of a turn. A person's words are cut only where they are likely to be something pasted.
_SHOWN = {"user": 6000, "assistant": 1200}


@dataclass(frozen=True)
class Handout:
    info: SessionInfo
    text: str
    # What the agent's commit records, if the session counts as read.
    key: str
    # Whether the embedded editor has filed its sentences already.
    filed: bool
    whole: bool

    def name(self, number: int) -> str:
        return f"sessions/{number:03}-{file_name(self.info.id)}.md"


def choose_handouts(published: Published, editor: Editor, room: int) -> tuple[list[Handout], int]:
    """As many sessions as fit in `room` characters, oldest first, and how many wait. One too long goes in parts."""
    user, citing = published.user, _pages_by_session(published)
    chosen: list[Handout] = []
    with Store(user) as store, Work(user) as work:
        read, extracted = turns_read(store, published.commit), work.keys("facts")
        pending = _pending(store, published.commit)
        waiting = len(pending)
        for info, filed in pending:
            session = store.session(info.id)
            unread = [t for t in session.turns if t.role in _SHOWN and t.id not in read(info.id)] if session else []
            if not session or (not unread and read(info.id)):
                waiting -= 1
                continue
            is_known = extracted.get(info.id, "").startswith(info.digest)
            facts = (
                work.of_sessions([info.id])
                if is_known
                else [each for each in editor.extract([session]) if not each.is_tentative]
            )
            usable = [f for f in facts if not work.suppressions.cover(turn_uri(f.session, f.turn), f.quote)]
            pieces = list(_pieces(session, unread, usable, room))
            whole = len(pieces) == len(unread)
            text = _text(user, session, pieces, citing[info.id], continued=bool(read(info.id)), whole=whole)
            room -= len(text)
            if chosen and room < 0:
                break
            key = agent_key(info.digest, session.turns) if whole else agent_key(None, unread[: len(pieces)])
            chosen.append(Handout(info, text, key, filed, whole))
            waiting -= whole
    return sorted(chosen, key=lambda each: (each.info.started_at or "", each.info.id)), waiting


def _pending(store: Store, head: str | None) -> list[tuple[SessionInfo, bool]]:
    """What no agent has read, and whether an editor has filed it: unfiled sessions first, then the newest."""
    cursor = history.consumed(store.user, head)
    # What a model has filed is synthesised already.
    reworks = store.user.home.settings().model is None
    pending = []
    for info in store.catalogue():
        key = cursor.get(history.input_id(info.id), "")
        filed = key.startswith(info.digest)
        if info.source != EDIT_SOURCE and not read_by_agent(key, info.digest) and (reworks or not filed):
            pending.append((info, filed))
    return sorted(pending, key=lambda each: (not each[1], each[0].updated_at or "", each[0].id), reverse=True)


def _pages_by_session(published: Published) -> dict[str, set[str]]:
    citing = defaultdict(set)
    for page in published.pages():
        for entry in page.body.sources.values():
            if turn := entry.source.turn:
                citing[turn[0]].add(page.path)
    return citing


def _pieces(session: Session, turns: Sequence[Turn], facts: Sequence[Fact], room: int) -> Iterator[str]:
    """Each turn with its candidate facts, up to the one that fills the room."""
    by_turn = defaultdict(list)
    for fact in facts:
        by_turn[fact.turn].append(fact)
    for turn in turns:
        lines = [f"### {_source(session, turn, None)}"]
        lines += [f"Speaker: {escape(turn.speaker)}"] if turn.speaker else []
        lines.append(fenced(_shortened(turn.text, _SHOWN[turn.role])))
        for fact in by_turn[turn.id]:
            hints = [fact.topic, *fact.about, fact.happened_on]
            lines += [
                f"Candidate ({escape(', '.join(filter(None, hints)))}):",
                f"N. {_source(session, turn, fact.quote)}",
            ]
        yield (piece := "\n".join(lines))
        room -= len(piece)
        if room < 0:
            return


def _source(session: Session, turn: Turn, quote: str | None) -> str:
    """A line of Sources without its number."""
    return Source.of_turn(session.id, turn.id, session.said_at(turn), turn.role, quote).line(0).partition(" ")[2]


def _shortened(text: str, most: int) -> str:
    if (left_out := len(text) - most) < 100:
        return text
    return f"{text[: most // 2]}\n[… {left_out:,} characters left out …]\n{text[-most // 2 :]}"


def _text(user: User, session: Session, pieces: list[str], pages: set[str], *, continued: bool, whole: bool) -> str:
    about = [session_uri(session.id), (session.started_at or UNDATED)[:10], session.source, session.project]
    lines = [" · ".join(escape(part) for part in about if part)]
    lines.append(f"Whole transcript: {user.sessions / 'transcripts' / file_name(session.id)}.md")
    lines += [f"Pages that cite it already: {', '.join(sorted(pages))}"] if pages else []
    lines += ["Its earlier turns were read in another stage."] if continued else []
    lines += [] if whole else ["Its later turns come in the next stage."]
    return "\n\n".join([f"# {escape(session.title or session.id)}", "\n".join(lines), *pieces]) + "\n"
