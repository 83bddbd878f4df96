"""`sessions/` and `notes/`: the evidence and the facts as Markdown, for `cat` and `grep`."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from brain_pipeline.dream.editor import Fact, Summary
from brain_pipeline.dream.work import Step, Work
from brain_pipeline.files import digest, file_name, write_atomically
from brain_pipeline.home import User
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.store import SessionInfo, Store
from brain_pipeline.sessions.uri import session_uri, turn_uri
from brain_pipeline.wiki.frontmatter import UNDATED
from brain_pipeline.wiki.markup import escape, slug

_NAMED_KINDS = ("person", "organisation", "project")


def write_transcripts(user: User) -> int:
    """Write the transcripts that are missing or out of date, remove those of sessions that are gone, and count them."""
    with Store(user) as store, Work(user) as work:

        def render(session_id: str) -> dict[str, str]:
            session = store.session(session_id)
            return {"transcripts": _transcript(session)} if session else {}

        keys = {info.id: info.digest for info in store.catalogue()}
        return _mirror(work, "transcript", keys, user.sessions, ["transcripts"], render)


def write_summaries(user: User) -> int:
    with Store(user) as store, Work(user) as work:
        summaries = work.summaries()
        catalogue = {info.id: info for info in store.catalogue()}

        def render(session_id: str) -> dict[str, str]:
            return {"summaries": _summary(catalogue[session_id], summaries[session_id])}

        keys = {session: key for session, key in work.keys("summary").items() if session in catalogue}
        written = _mirror(work, "summary file", keys, user.sessions, ["summaries"], render)
    lines = [_index_line(info, summaries.get(info.id)) for info in reversed(catalogue.values())]
    write_atomically(user.sessions / "index.md", "\n".join(["# Sessions", "", *lines, ""]))
    return written


def write_notes(user: User) -> int:
    """One file per topic and session. Every line carries its date and source, so a hit from `grep` needs no more."""
    with Work(user) as work:

        def render(session_id: str) -> dict[str, str]:
            topics = defaultdict(list)
            for fact in work.of_sessions([session_id]):
                topics[slug(fact.topic)].append(_note(fact))
            return {topic: "\n".join([*lines, ""]) for topic, lines in topics.items()}

        suppressed = digest(repr(work.suppressions))
        keys = {session: f"{key} {suppressed}" for session, key in work.keys("facts").items()}
        user.notes.mkdir(parents=True, exist_ok=True)
        topics = [folder.name for folder in user.notes.iterdir() if folder.is_dir()]
        return _mirror(work, "notes", keys, user.notes, topics, render)


def _mirror(
    work: Work,
    step: Step,
    keys: Mapping[str, str],
    root: Path,
    folders: Sequence[str],
    render: Callable[[str], Mapping[str, str]],
) -> int:
    """Make `folders` hold the files of just the sessions in `keys`. `render` gives a session's text for each folder."""
    present = [root / folder for folder in folders if (root / folder).is_dir()]
    done = work.keys(step) if present else {}
    stale = {session: key for session, key in keys.items() if done.get(session) != key}
    current = {f"{file_name(session)}.md" for session in keys.keys() - stale.keys()}
    # Unmarked first, so that a crash cannot leave a session marked whose files have been removed.
    work.unmark(step, [session for session in done if session in stale or session not in keys])
    for folder in present:
        for name in set(os.listdir(folder)) - current:  # noqa: PTH208 (thousands of Paths are slow)
            (folder / name).unlink()
    for session in stale:
        for folder_name, text in render(session).items():
            write_atomically(root / folder_name / f"{file_name(session)}.md", text)
    for folder in present:
        if not any(folder.iterdir()):
            folder.rmdir()
    work.mark(step, stale)
    return len(stale)


def _facts_line(*parts: str | None) -> str:
    return " · ".join(escape(part) for part in parts if part)


def fenced(text: str) -> str:
    """A fence longer than any in the text keeps it from posing as another turn, or as a link or an image."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _transcript(session: Session) -> str:
    about = _facts_line(session_uri(session.id), session.started_at or UNDATED, session.source, session.project)
    lines = [f"# {escape(session.title or session.id)}", "", about]
    for turn in session.turns:
        who = _facts_line(turn.role, turn.speaker, session.said_at(turn) or UNDATED)
        lines += ["", f"## {escape(turn.id)}", who, fenced(turn.text)]
    return "\n".join([*lines, ""])


def _summary(info: SessionInfo, summary: Summary) -> str:
    about = _facts_line(session_uri(info.id), info.started_at or UNDATED, info.source, info.project)
    transcript = f"[Transcript](../transcripts/{file_name(info.id)}.md)"
    return f"# {escape(summary.title)}\n\n{about}\n\n{escape(summary.text)}\n\n{transcript}\n"


def _index_line(info: SessionInfo, summary: Summary | None) -> str:
    title = summary.title if summary else info.title or info.id
    path = f"{'summaries' if summary else 'transcripts'}/{file_name(info.id)}.md"
    return f"- {_facts_line((info.started_at or UNDATED)[:10], title, info.project)} · {path}"


def _note(fact: Fact) -> str:
    said = _facts_line(fact.said_on or UNDATED, "assistant" if fact.role == "assistant" else fact.speaker, fact.text)
    # "They are based in Kyoto" must be found by a grep for who they are.
    unnamed = [
        s.name for s in fact.subjects if s.kind in _NAMED_KINDS and s.name.casefold() not in fact.text.casefold()
    ]
    about = f" · about {escape(', '.join(dict.fromkeys(unnamed)))}" if unnamed else ""
    return f"- {said}{about} · {turn_uri(fact.session, fact.turn)}"
