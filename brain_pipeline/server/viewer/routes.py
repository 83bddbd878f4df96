"""The viewer's screens. They only read, and each reads the wiki at one commit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from brain_pipeline.brain import Brain
from brain_pipeline.dream.work import Work
from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.server.viewer import graph
from brain_pipeline.server.viewer.addresses import address, cite_url, session_url
from brain_pipeline.server.viewer.diff import changed_pages, page_diffs
from brain_pipeline.server.viewer.highlight import find_quote, marked_terms
from brain_pipeline.server.viewer.markdown import body_html
from brain_pipeline.server.viewer.render import render
from brain_pipeline.server.viewer.snapshot import Snapshot, snapshot
from brain_pipeline.server.viewer.transcript import TURNS_PER_SCREEN, show_turn
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki import history, markup
from brain_pipeline.wiki.page import Page

ROUTES: list[Route] = []

_ROWS_PER_SCREEN = 100
_DIFFS_PER_SCREEN = 25
_HITS = 20
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Stretch(Generic[_Item]):
    """One screen of a long list, and the addresses of the screens on each side."""

    items: Sequence[_Item]
    total: int
    before: str | None
    after: str | None


class _Visit:
    def __init__(self, request: Request) -> None:
        self.brain: Brain = request.state.brain
        self.user: User = self.brain.user
        self.wiki: Snapshot = snapshot(self.user)
        self.given = {**request.query_params, **request.path_params}
        self._path = request.scope["path"]

    def text(self, name: str) -> str:
        return str(self.given.get(name, ""))

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name)
        return int(text) if text.isdecimal() and len(text) < 12 else default

    def page(self) -> Page:
        if page := self.wiki.page(self.text("page")):
            return page
        raise HTTPException(404, "There is no such page. It may have been merged into another, or forgotten.")

    def stretch(self, items: Sequence[_Item], size: int, start: int = 0, **kept: str | None) -> _Stretch[_Item]:
        start = self.number("offset", start)
        before = address(self._path, **kept, offset=max(start - size, 0)) if start else None
        after = address(self._path, **kept, offset=start + size) if start + size < len(items) else None
        return _Stretch(items[start : start + size], len(items), before, after)

    def titles(self) -> dict[str, str]:
        """What to call each session."""
        with Store(self.user) as store, Work(self.user) as work:
            summarised = {session: summary.title for session, summary in work.summaries().items()}
            return {info.id: info.title or summarised.get(info.id) or info.id for info in store.catalogue()}

    def show(self, template: str, **values: object) -> Response:
        return render(template, user=self.user.name, wiki=self.wiki, screen=template, **values)


def _screen(path: str) -> Callable[[Callable[[_Visit], Response]], None]:
    def register(view: Callable[[_Visit], Response]) -> None:
        ROUTES.append(Route(path, lambda request: view(_Visit(request)), methods=["GET"], name=view.__name__))

    return register


@_screen("/")
def _index(visit: _Visit) -> Response:
    with Store(visit.user) as store:
        sessions = len(store.catalogue())
    group = visit.text("group")
    listed = visit.stretch(visit.wiki.groups[group], 300, group=group) if group in visit.wiki.groups else None
    return visit.show("index", sessions=sessions, group=group, listed=listed)


@_screen("/wiki/{page:path}")
def _page(visit: _Visit) -> Response:
    page = visit.page()
    cited_by = {number: claim for claim in reversed(page.claims) for number in markup.citations(claim.written)}
    sources = [
        (number, line.source, cited_by[number].quote(line.source), cite_url(page.path, cited_by[number].id, number))
        for number, line in sorted(page.body.sources.items())
        if number in cited_by
    ]
    return visit.show(
        "page",
        page=page,
        body=body_html(page, visit.wiki.paths),
        sources=sources,
        changes=history.commits(visit.user, visit.wiki.commit, 5, page.path),
    )


@_screen("/cite")
def _cite(visit: _Visit) -> Response:
    """Looks the words up only when a citation is followed, and keeps them out of the address."""
    page = visit.page()
    claim = next((claim for claim in page.claims if claim.id == visit.text("claim")), None)
    line = page.body.sources.get(visit.number("number"))
    if claim is None or line is None:
        raise HTTPException(404, "The page has changed since: go back and reload it.")
    try:
        evidence = visit.brain.cite(line.source.uri)
    except BrainError as error:
        raise HTTPException(404, str(error)) from error
    span = find_quote(evidence.text, claim.quote(line.source))
    return RedirectResponse(session_url(evidence.session, evidence.turn, span), 303)


@_screen("/session")
def _session(visit: _Visit) -> Response:
    focus = visit.text("turn") or None
    with Store(visit.user) as store:
        session_id = store.current_id(visit.text("id"))
        stored = store.turn(session_id, focus) if focus else None
        # A fork's copy of a turn is shown where the turn belongs.
        if stored and (owned := store.owned_turn(session_id, stored.turn.id)):
            session_id, focus = owned.session, owned.turn.id
        session = store.session(session_id)
    if session is None and stored is None:
        raise HTTPException(404, "There is no such session. It may have been forgotten.")
    turns = session.turns if session else ()
    place = next((at for at, turn in enumerate(turns) if turn.id == focus), 0)
    start = 0 if place < TURNS_PER_SCREEN else place - TURNS_PER_SCREEN // 2
    stretch = visit.stretch(turns, TURNS_PER_SCREEN, start, id=session_id)
    span = (visit.number("start"), visit.number("end")) if visit.number("end") else None
    return visit.show(
        "session",
        id=session_id,
        title=visit.titles().get(session_id, session_id),
        session=session,
        stretch=stretch,
        turns=[show_turn(turn, focus, span) for turn in stretch.items],
        retracted=show_turn(stored.turn, focus, span) if stored and stored.retracted else None,
    )


@_screen("/sessions")
def _sessions(visit: _Visit) -> Response:
    with Store(visit.user) as store:
        newest_first = store.catalogue()[::-1]
    return visit.show("sessions", stretch=visit.stretch(newest_first, _ROWS_PER_SCREEN), titles=visit.titles())


@_screen("/search")
def _search(visit: _Visit) -> Response:
    query = visit.text("q").strip()
    found = visit.brain.search(query, _HITS) if query else None
    hits = [(hit, marked_terms(hit.excerpt, query)) for hit in found.hits] if found else []
    return visit.show(
        "search",
        query=query,
        pages=found.pages if found else [],
        hits=hits,
        notes=found.notes if found else [],
        titles=visit.titles(),
    )


@_screen("/graph")
def _graph(visit: _Visit) -> Response:
    around = visit.page().path if visit.text("page") else None
    drawn = graph.build_graph(visit.wiki, around)
    return visit.show("graph", graph=drawn, around=around, size=(graph.WIDTH, graph.HEIGHT), titles=visit.titles())


@_screen("/log")
def _log(visit: _Visit) -> Response:
    return visit.show("log", stretch=visit.stretch(visit.wiki.commits, _ROWS_PER_SCREEN))


@_screen("/log/{run}")
def _diff(visit: _Visit) -> Response:
    commit = next((commit for commit in visit.wiki.commits if commit.id == visit.text("run")), None)
    if commit is None:
        raise HTTPException(404, "Nothing was published under that id.")
    only = visit.text("page") or None
    paths = [path for path in changed_pages(visit.user, commit.commit) if only in (None, path)]
    stretch = visit.stretch(paths, _DIFFS_PER_SCREEN)
    diffs = page_diffs(visit.user, commit.commit, stretch.items)
    return visit.show("diff", commit=commit, only=only, stretch=stretch, diffs=diffs)
