"""`brain context`: what an agent should know before its first message, at a fixed size. It opens only a few pages."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar

from brain_pipeline.home import User
from brain_pipeline.recall.budget import clip, tokens
from brain_pipeline.recall.listing import Entry, entries
from brain_pipeline.recall.project import REMEMBERED, Project
from brain_pipeline.recall.recalled import as_recalled
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki import history, markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import INDEX, Page, page_name
from brain_pipeline.wiki.published import Published

# `tokens` counts at least one for every four characters, so this also keeps the text under 9,000 characters.
TOKENS = 1500

_LINE_TOKENS = 110
_INDEX_TOKENS = 45
# More than a section could ever show. They bound the work on a large brain.
_MOST_LINES = 120
_MOST_PAGES = 6
# Few of the preferences may be in scope, so more of their pages are read.
_MOST_PAGES_IN_SCOPE = 30
_OPENING_SECTIONS = ("", "about", "standing instructions")
_OPENING_CLAIMS = 12
_RECENT_PROJECTS = 60
_ACTIVE_PROJECTS = 5
# A Dream takes the newest sessions first, so a statement that is older than this many commits has been filed.
_RECENT_COMMITS = 50

T = TypeVar("T")


@dataclass(frozen=True)
class _Section:
    title: str
    lines: Iterable[str]
    # The tokens that it gets in each round.
    share: int


def context(user: User, directory: Path | None, *, scoped: bool = False) -> str:
    """`directory` is where the agent works, or None for one on another machine. `scoped` keeps to its project."""
    published = Published(user)
    listed = entries(published.read([INDEX]).get(INDEX, ""))
    with Store(user) as store:
        project = Project(store, directory) if directory else None
        if not scoped:
            sections = _everything(published, listed, store, project)
        else:
            sections = _in_scope(published, listed, store, project) if project else []
        opening = _opening(user, scoped=scoped, local=directory is not None)
        body = _fit(sections, TOKENS - tokens(as_recalled(opening)))
    return as_recalled("\n".join([opening, *(body or ["", "Nothing is known yet."])]))


def _opening(user: User, *, scoped: bool, local: bool) -> str:
    # Worded as facts: agents distrust injected text that gives orders.
    about = "their working preferences and this project only" if scoped else "a digest"
    lines = [f"Brain's memory of the user's earlier sessions: {about}. Dates say when each thing was said."]
    if local:
        search = "brain search" if user.name == "me" else f"brain search --user {user.name}"
        lines.append(
            f"Cited pages are in {clip(str(user.knowledge), 200)} (index.md lists them), beside notes/ and sessions/. "
            f"`{search} QUERY` searches it all."
        )
    return "\n".join(lines)


def _everything(published: Published, listed: list[Entry], store: Store, project: Project | None) -> list[_Section]:
    profiles, preferences = _own_pages(published, listed)
    here = _project_pages(published, listed, project) if project else []
    opened = {page.path for page in (*profiles, *preferences, *here)}
    others = [entry for entry in listed if entry.path not in opened and entry.group != "Archived"]
    active = [entry for entry in others if entry.group == "Projects"][:_ACTIVE_PROJECTS]
    rest = _alternate(_by_group(entry for entry in others if entry not in active))
    return [
        _Section(_titled("The user", profiles), _lines(_spread(profiles)), 260),
        _Section(_titled("Preferences", preferences), _lines(_newest(preferences[:_MOST_PAGES])), 320),
        _Section(_titled("This project", here), _lines(_spread(here)), 280),
        _Section("Active projects", map(Entry.line, active), 150),
        _Section("Remembered, not filed yet", _remembered(published, store, lambda _: True), 170),
        _Section(f"Other pages ({len(listed):,} in all)", (clip(entry.line(), _INDEX_TOKENS) for entry in rest), 200),
    ]


def _in_scope(published: Published, listed: list[Entry], store: Store, project: Project) -> list[_Section]:
    # Titles and summaries cite nothing, so nothing shows that they are in scope.
    _, preferences = _own_pages(published, listed)
    here = _project_pages(published, listed, project)
    working = _lines(_newest(preferences[:_MOST_PAGES_IN_SCOPE]), lambda claim: project.wording(claim, preference=True))
    own = _lines(_spread(here), lambda claim: project.wording(claim, preference=False))
    return [
        _Section("Working preferences", working, 550),
        _Section(_titled("This project", here), own, 600),
        _Section("Remembered, not filed yet", _remembered(published, store, project.holds), 200),
    ]


def _own_pages(published: Published, listed: list[Entry]) -> tuple[list[Page], list[Page]]:
    pages = published.pages(entry.path for entry in listed if entry.group == "Profile")

    def of_kind(kind: str) -> list[Page]:
        return [page for page in pages if page.kind == kind]

    return _main_first(of_kind("profile")), of_kind("preferences")


def _main_first(pages: list[Page]) -> list[Page]:
    """A subject's own page, whose name is shorter than those split off it, and the most recently updated of those."""
    main = min(pages, key=lambda page: len(page.name), default=None)
    return sorted(pages, key=lambda page: page is not main)[:_MOST_PAGES]


def _project_pages(published: Published, listed: list[Entry], project: Project) -> list[Page]:
    """The pages whose `directory` is this project, looked for among those named like it and the most recent.

    What was learned in it is kept on a page of its own, which comes along.
    """
    projects = [entry.path for entry in listed if entry.group == "Projects" or entry.path.startswith("projects/")]
    name = markup.slug(project.root.name)
    namesakes = [path for path in projects if name in path][:_RECENT_PROJECTS]
    candidates = published.pages(dict.fromkeys([*namesakes, *projects[:_RECENT_PROJECTS]]))
    pages = _main_first([page for page in candidates if project.holds(page.field("directory"))])
    linked = {name for page in pages for name in page.links}
    learnings = [entry.path for entry in listed if entry.group == "Learnings" and page_name(entry.path) in linked]
    return pages + published.pages(learnings[:1])


def _titled(title: str, pages: list[Page]) -> str:
    return f"{title} ({min(pages, key=lambda page: len(page.name)).path})" if pages else title


def _said_on(claim: Claim) -> str:
    return max((source.date or "" for source in claim.sources), default="")


def _newest(pages: list[Page]) -> list[Claim]:
    current = (claim for page in pages for claim in page.claims if not claim.superseded)
    return sorted(current, key=_said_on, reverse=True)


def _spread(pages: list[Page]) -> Iterator[Claim]:
    """What a subject is and its rules, then the newest claim of each section in turn, so no theme takes it all."""
    sections = [section.claims for page in pages for section in page.body.sections]
    opening = [claim for claim in _newest(pages) if claim.section.lower() in _OPENING_SECTIONS][:_OPENING_CLAIMS]
    rest = _alternate([sorted(claims, key=_said_on, reverse=True) for claims in sections])
    return chain(opening, (claim for claim in rest if not claim.superseded and claim not in opening))


def _by_group(listed: Iterable[Entry]) -> list[list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in listed:
        groups.setdefault(entry.group, []).append(entry)
    return list(groups.values())


def _alternate(groups: list[list[T]]) -> Iterator[T]:
    return (item for row in zip_longest(*groups) for item in row if item is not None)


def _lines(claims: Iterable[Claim], wording: Callable[[Claim], str | None] = lambda c: c.text) -> Iterator[str]:
    return (_dated(text, _said_on(claim)) for claim in claims if (text := wording(claim)))


def _dated(text: str, day: str) -> str:
    shown = clip(text, _LINE_TOKENS - 15)
    return f"- {shown}" if day and day in shown else f"- {shown} ({day or 'undated'})"


def _remembered(published: Published, store: Store, wanted: Callable[[str | None], bool]) -> Iterator[str]:
    rows = store.db.execute(
        "SELECT id, project, stored_at FROM sessions WHERE source = ? ORDER BY stored_at DESC, rowid DESC LIMIT ?",
        (REMEMBERED, _MOST_LINES),
    ).fetchall()
    commits = history.commits(published.user, published.commit, _RECENT_COMMITS) if rows else []
    filed = {key for commit in commits for key in commit.inputs}
    horizon = commits[-1].at if len(commits) == _RECENT_COMMITS else ""
    for session_id, directory, stored_at in rows:
        waiting = stored_at >= horizon and history.input_id(session_id) not in filed
        if waiting and wanted(directory) and (session := store.session(session_id)):
            turn = session.turns[0]
            yield _dated(markup.one_line(turn.text), (session.said_at(turn) or "")[:10])


def _fit(sections: list[_Section], room: int) -> list[str]:
    """Deal out the room by shares, round after round, so that what one section does not need goes to the others."""
    queues = [deque(dict.fromkeys(clip(line, _LINE_TOKENS) for line in islice(s.lines, _MOST_LINES))) for s in sections]
    shown: list[list[str]] = [[] for _ in sections]
    for round_number in range(1, TOKENS // min((section.share for section in sections), default=TOKENS) + 1):
        for section, queue, lines in zip(sections, queues, shown, strict=True):
            allowance = round_number * section.share - sum(tokens(f"{line}\n") for line in lines)
            while queue:
                line = queue[0] if lines else f"\n## {section.title}\n{queue[0]}"
                if (cost := tokens(f"{line}\n")) > min(allowance, room):
                    break
                queue.popleft()
                lines.append(line)
                allowance, room = allowance - cost, room - cost
    return [line for lines in shown for line in lines]
