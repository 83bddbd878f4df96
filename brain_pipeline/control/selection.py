"""What a request to forget covers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from brain_pipeline.errors import BrainError
from brain_pipeline.gate.own_words import is_own_wording, without_stamps
from brain_pipeline.sessions.deletions import Key, record_key, session_key, text_key, turn_keys, within
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.phrases import Phrases, folded, telling_words, with_echoes
from brain_pipeline.sessions.scope import in_project
from brain_pipeline.sessions.store import TURN_COLUMNS, Store
from brain_pipeline.sessions.uri import RECORD, RECORD_SCHEME, parse_uri
from brain_pipeline.wiki.draft import Draft

# How the ids that Brain makes up begin.
_OWN_PREFIX = re.compile(r"^(?:note-|(?:chat|edit|remember)-[0-9a-f-]+$)")


@dataclass(frozen=True)
class Request:
    """A turn is forgotten if it meets every condition that is given."""

    match: str | None = None
    # Whether `match` counts inside longer words too.
    partial: bool = False
    session: str | None = None
    page: str | None = None
    project: str | None = None
    source: str | None = None
    since: str | None = None
    until: str | None = None
    everything: bool = False

    def __post_init__(self) -> None:
        given = [value for value in (self.match, *self.narrowing, self.since, self.until) if value is not None]
        if self.everything == bool(given):
            raise BrainError("say what to forget: a match, session, page, project, source or dates; or else everything")
        if not all(value.strip() for value in given):
            raise BrainError("what to forget cannot be empty")
        for day in filter(None, (self.since, self.until)):
            if not _is_day(day):
                raise BrainError(f"{day!r} is not a day: write it as YYYY-MM-DD")
        if self.since and self.until and self.since > self.until:
            raise BrainError(f"the range from {self.since} to {self.until} ends before it starts")

    @property
    def narrowing(self) -> tuple[str | None, ...]:
        return self.session, self.page, self.project, self.source

    @property
    def phrase(self) -> str | None:
        """Text that must be gone from everywhere. With another condition, it may rightly stay in other places."""
        return None if any((*self.narrowing, self.since, self.until)) else self.match

    @property
    def needle(self) -> str | None:
        """The phrase, if wherever it stands it can only have come from a person."""
        return None if self.phrase and is_own_wording(self.phrase) else self.phrase

    @property
    def days(self) -> tuple[str | None, str | None]:
        """Days of which nothing is to be stored again, from whatever source."""
        return (None, None) if any((*self.narrowing, self.match)) else (self.since, self.until)


@dataclass(frozen=True)
class Held:
    """A stored session with every turn it has ever had, retracted and copied ones too."""

    session: Session
    digests: list[str]
    copied: list[bool]


@dataclass
class Selection:
    keys: set[Key] = field(default_factory=set)
    turns: list[tuple[str, Turn]] = field(default_factory=list)
    # Sessions that lose turns, their title or their project.
    sessions: set[str] = field(default_factory=set)


def held_sessions(store: Store) -> Iterator[Held]:
    headers = store.db.execute("SELECT id, started_at, updated_at, title, source, project, forked FROM sessions")
    for session_id, *header, forked in headers.fetchall():
        rows = store.db.execute(
            f"SELECT digest, copied, {TURN_COLUMNS} FROM turns WHERE session = ? ORDER BY position IS NULL, position",
            (session_id,),
        ).fetchall()
        session = replace(Session(session_id, tuple(Turn(*row[2:]) for row in rows), *header), forked=bool(forked))
        yield Held(session, [row[0] for row in rows], [bool(row[1]) for row in rows])


def select(store: Store, wiki: Draft, request: Request) -> Selection:
    phrases = Phrases([request.match or ""], partial=request.partial)
    session_id = _session_id(store, request.session)
    cited = _cited_turns(store, wiki, request.page)
    selection = Selection()
    for held in held_sessions(store):
        session = held.session
        if not _in_reach(session, request, session_id):
            continue
        # An id that names the text is in every address and file name, so its whole session has to go.
        named = not request.match or (not is_own_wording(request.match) and phrases.found_in(_label(session)))
        chosen = {
            place
            for place, turn in enumerate(session.turns)
            if any(within(at, request.since, request.until) for at in _times(session, turn))
            and (cited is None or (session.id, turn.id) in cited)
            and (named or phrases.found_in(turn.text, turn.speaker))
        }
        keys: set[Key] = set()
        if named and not (request.page or request.since or request.until):
            keys.add(session_key(session))
        if request.phrase:
            keys |= {
                session_key(session, part) for part in ("title", "project") if phrases.found_in(getattr(session, part))
            }
            keys |= {text_key(turn) for turn in session.turns if phrases.found_in(turn.text)}
        going = with_echoes(session.turns, chosen)
        # A turn that was edited keeps the wordings that were not asked for.
        staying = {turn.id for place, turn in enumerate(session.turns) if place not in going}
        for place in sorted(going):
            # A fork's copy of a turn belongs to the parent, and goes only if it is chosen there.
            if not held.copied[place]:
                turn = session.turns[place]
                keys.update(turn_keys(session, turn, this_wording=turn.id in staying))
                selection.turns.append((session.id, turn))
        if chosen and session.turns[0].role == RECORD:
            keys.add(record_key(session))
        if keys:
            selection.keys |= keys
            selection.sessions.add(session.id)
    _add_rewordings(store, wiki, selection)
    return selection


def keep_out(records: Iterable[Session], request: Request) -> set[Key]:
    """The keys of the connectors' records that a request covers, though no page cites them yet."""
    if request.page or request.session or any(request.days):
        return set()
    phrases = Phrases([request.match or ""], partial=request.partial)
    return {
        record_key(record)
        for record in records
        for turn in record.turns
        if _in_reach(record, request, None)
        and any(within(at, request.since, request.until) for at in _times(record, turn))
        and (not request.match or phrases.found_in(turn.text, turn.speaker))
    }


def _label(session: Session) -> str:
    """The part of an id that a person may have chosen."""
    return without_stamps(_OWN_PREFIX.sub("", session.id))


def _times(session: Session, turn: Turn) -> tuple[str | None, ...]:
    """An event falls on the day that it happens, as well as the day that it was written."""
    return (turn.at, session.started_at) if turn.role == RECORD else (session.said_at(turn),)


def _in_reach(session: Session, request: Request, session_id: str | None) -> bool:
    return (
        session_id in (None, session.id)
        and (not request.source or folded(request.source) == session.source)
        and (not request.project or in_project(session.project, request.project))
    )


def _session_id(store: Store, name: str | None) -> str | None:
    if name is None:
        return None
    session_id, turn = parse_uri(name) or (name, None)
    if turn is not None and not name.startswith(RECORD_SCHEME):
        raise BrainError(f"{name} is one turn: leave out #{turn} to forget its session, or match its words")
    return store.current_id(session_id)


def _cited_turns(store: Store, wiki: Draft, name: str | None) -> set[tuple[str, str]] | None:
    if name is None:
        return None
    titled = [page for page in wiki.pages.values() if folded(page.title) == folded(name)]
    if not (page := wiki.named(name) or (titled[0] if len(titled) == 1 else None)):
        raise BrainError(f"there is no page {name!r}: `index.md` lists the pages")
    addresses = [source.turn for claim in page.claims for source in claim.sources if source.turn]
    found = (store.owned_turn(*address) or store.turn(*address) for address in addresses)
    return {(stored.session, stored.turn.id) for stored in found if stored}


def _add_rewordings(store: Store, wiki: Draft, selection: Selection) -> None:
    """A line that the owner reworded by hand goes with the turn it was learned from, if it still says much the same."""
    chosen = {(session, turn.id): turn for session, turn in selection.turns}
    for page in wiki.containing(" · edit"):
        for claim in page.claims:
            said = " ".join(chosen[source.turn].text for source in claim.sources if source.turn in chosen)
            wording = telling_words(claim.text)
            if not said or 2 * len(wording & telling_words(said)) <= len(wording):
                continue
            for address in [source.turn for source in claim.sources if source.turn and source.role == "edit"]:
                if (
                    address not in chosen
                    and (session := store.session(address[0]))
                    and (stored := store.turn(*address))
                ):
                    selection.keys.update(turn_keys(session, stored.turn))
                    selection.turns.append((session.id, stored.turn))
                    selection.sessions.add(session.id)


def _is_day(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
