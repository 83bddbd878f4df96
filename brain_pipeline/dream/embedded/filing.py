"""The last phase: putting entries on pages, and moving to History what they supersede."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse

from brain_pipeline.dream.editor import Update
from brain_pipeline.dream.embedded import upkeep
from brain_pipeline.dream.embedded.changes import Verdict, confirms, rivalry
from brain_pipeline.dream.embedded.entries import Entries, Entry
from brain_pipeline.dream.embedded.filed import Filed, Register, linked, next_older, rank_new_sections, said
from brain_pipeline.dream.embedded.models import Models
from brain_pipeline.dream.embedded.placement import ABOUT, Placement, Shelf, shelf_of
from brain_pipeline.dream.embedded.reader import ACTED_ON
from brain_pipeline.dream.embedded.repeats import Repeats
from brain_pipeline.dream.embedded.shelves import PART_OF, Shelves, relate
from brain_pipeline.dream.embedded.succession import Succession
from brain_pipeline.dream.embedded.topics import topics_of
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import HISTORY, Claim
from brain_pipeline.wiki.page import Page

# The pages that are about no one subject.
_GENERAL = ("profile", "preferences")


class Filing:
    def __init__(self, update: Update, models: Models) -> None:
        self._update, self._models = update, models
        self._entries = Entries(update.known)
        self._arrived = dict.fromkeys(self._entries.joined(update.facts))
        self._repeats = Repeats()
        self._register = Register(update.draft, self._repeats.add)
        self._shelves = Shelves(update.draft)
        self._placement = Placement(self._entries, lambda shelf: self._shelves.find(shelf) is not None)
        self._succession = Succession(self._entries, models, lambda entry: bool(self._register.find(entry)))

    def run(self) -> None:
        arrived = list(filter(_is_firm, self._arrived))
        grown = [entry for entry in arrived if self._extend(entry)]
        places = {entry: self._placement.place(entry)[0] for entry in arrived if not self._register.find(entry)}
        new = list(places)
        self._succession.load(self._arrived)
        for entry in new:
            self._file(entry)
        earned = {shelf: entry for entry, shelf in places.items() if shelf in self._shelves.created}
        gathered = self._gather(earned)
        new += self._confirm()
        outdated = [old for entry in new for old in self._succession.superseded_by(entry)]
        self._settle([*new, *outdated, *self._doubtful()])
        for page in self._shelves.touched:
            if page.kind in _GENERAL:
                rank_new_sections(page)
        self._succession.load(gathered)
        for entry in dict.fromkeys((*new, *gathered)):
            self._put_later_first(entry)
        for entry in dict.fromkeys((*new, *grown, *gathered)):
            self._link(entry)
        for shelf, entry in earned.items():
            self._relate(shelf, shelf.parent or self._placement.profile(entry))
        for page in list(self._shelves.touched):
            upkeep.split(page, self._shelves, self._movable)
        self._shelves.close()
        if self._shelves.touched:
            upkeep.archive(self._update.draft, self._shelves.touched)

    def _extend(self, entry: Entry) -> bool:
        """Add to a claim what was said next, where its session has grown since."""
        filed = self._register.find(entry)
        if not filed or filed.is_owners or filed.claim.superseded or not entry.text.startswith(f"{said(filed.claim)} "):
            return False
        if any(self._register.find(Entry(sequel)) not in (None, filed) for sequel in entry.sequels):
            return False
        self._shelves.touch(filed.page)
        filed.claim.markdown = markup.escape(entry.claim_text)
        self._cite(filed, entry)
        return True

    def _cite(self, filed: Filed, entry: Entry) -> None:
        filed.claim.sources = list(dict.fromkeys([*filed.claim.sources, *entry.sources]))
        self._register.note(filed)

    def _destination(self, entry: Entry) -> tuple[Page, str]:
        shelf, section = self._placement.place(entry)
        page = self._shelves.open(shelf)
        if self._shelves.parts(page) and not entry.is_standing:
            for name in filter(None, [entry.theme, *topics_of(entry)]):
                page = self._shelves.part(page, name) or page
        self._register.read(page)
        return self._shelves.touch(page), section

    def _file(self, entry: Entry) -> None:
        page, section = self._destination(entry)
        parts = self._shelves.parts(page)
        longest = max(entry.text.split(), key=len).strip(".,!")
        for part in parts:
            if not self._register.has_read(part) and longest in part.render():
                self._register.read(part)
        # The same rule in two repositories is two facts.
        repeats = (each for each in self._repeats.stating(entry) if not entry.directory or each.page in (page, *parts))
        if filed := next(repeats, None):
            self._shelves.touch(filed.page)
        else:
            claim = page.add(markup.escape(entry.claim_text), entry.sources, section, next_older(page, section, entry))
            self._repeats.add(filed := Filed(page, claim))
        self._cite(filed, entry)

    def _confirm(self) -> list[Entry]:
        """File each tentative entry that changes a claim beside that claim, which also shows what it is about."""
        waiting = (other for entry in self._arrived for other in self._later_known(entry))
        confirmed = []
        for later in filterfalse(_is_firm, dict.fromkeys([*self._arrived, *waiting])):
            likest = [] if self._register.find(later) else self._succession.likest(later, _is_firm, later=False)
            old = self._register.find(likest[0]) if likest else None
            if old and confirms(later.side, likest[0].side, self._models, later.worth):
                page = self._shelves.touch(old.page)
                section = self._placement.place(likest[0])[1] if old.claim.superseded else old.claim.section
                claim = page.add(
                    markup.escape(later.claim_text), later.sources, section, next_older(page, section, later)
                )
                self._cite(Filed(page, claim), later)
                confirmed.append(later)
        return confirmed

    def _later_known(self, entry: Entry) -> list[Entry]:
        """Those that may change it and were read before it, as happens when sessions are imported out of order."""
        return self._succession.likest(entry, lambda other: other not in self._arrived, later=True)

    def _gather(self, earned: dict[Shelf, Entry]) -> list[Entry]:
        """Move what was waiting elsewhere to the pages that have just been earned."""
        waiting = {entry for shelf, like in earned.items() for entry in self._placement.waiting_for(shelf, like)}
        in_order = sorted(filter(_is_firm, waiting), key=lambda entry: entry.order)
        for entry in in_order:
            if filed := self._register.own(entry):
                page, section = self._destination(entry)
                if filed.page is not page and filed.page not in self._shelves.parts(page):
                    self._shelves.touch(filed.page)
                    section = HISTORY if filed.claim.superseded else section
                    filed.move(page, section, next_older(page, section, entry))
        return in_order

    def _link(self, entry: Entry) -> None:
        filed = self._register.own(entry)
        if not filed or filed.claim.superseded:
            return
        targets: dict[str, Page] = {}
        for entity in self._placement.entities(entry):
            page = self._shelves.find(shelf_of(entity))
            if page and page is not filed.page and page.name != filed.page.field(PART_OF):
                targets |= dict.fromkeys(entity.wordings, page)
                if page.kind in ("project", "organisation", "person") and filed.page.kind == "person":
                    self._shelves.touch(page).relate(filed.page)
        self._shelves.touch(filed.page)
        filed.claim.markdown = linked(entry.claim_text, targets)

    def _relate(self, shelf: Shelf, to: Shelf) -> None:
        page, parent = self._shelves.find(shelf), self._shelves.find(to)
        if page and parent:
            relate(page, parent)
            if shelf.parent or shelf.kind == "project":
                self._shelves.touch(parent).relate(page)

    def _entries_of(self, claims: Iterable[Claim]) -> list[tuple[Entry, Filed]]:
        wanted = set(claims)
        cited = {source.uri: source.turn[0] for claim in wanted for source in claim.sources if source.turn}
        entries = (entry for entry in self._entries.of_sessions(cited.values()) if entry.uri in cited)
        found = ((entry, self._register.find(entry)) for entry in entries)
        return [(entry, filed) for entry, filed in found if filed and filed.claim in wanted]

    def _movable(self, page: Page) -> dict[Filed, Entry]:
        """The claims of a page that this editor may move."""
        self._register.read(page)
        return {filed: entry for entry, filed in self._entries_of(page.claims) if not filed.is_owners}

    def _doubtful(self) -> list[Entry]:
        """After evidence was withdrawn, what it had superseded may be current again, on any page."""
        draft = self._update.draft
        for path in self._update.weakened:
            if path in draft.pages:
                self._shelves.touch(draft.pages[path], distrust_summary=True)
        pages = draft.containing(f"## {HISTORY}") if self._update.weakened else []
        retired = self._entries_of(claim for page in pages for claim in page.claims if claim.superseded)
        return [entry for entry, _ in retired if self._register.own(entry)]

    def _settle(self, entries: Sequence[Entry]) -> None:
        """A claim is current unless something took the place of the last entry that states it."""
        last = {filed: entry for entry in entries if (filed := self._register.find(entry)) and not filed.is_owners}
        for entry, filed in self._entries_of(filed.claim for filed in last if len(filed.claim.sources) > 1):
            last[filed] = max(last[filed], entry, key=lambda each: each.order)
        self._succession.load(last.values())
        for filed, entry in last.items():
            successor = self._succession.successor(entry)
            if successor and (until := successor.fact.said_on) and self._register.find(successor) is not filed:
                if not filed.claim.markdown.startswith(f"Until {until}: "):
                    page = self._shelves.touch(filed.page, distrust_summary=True)
                    filed.claim = page.retire(filed.claim, until)
            elif filed.claim.superseded:
                page, section = self._shelves.touch(filed.page), self._placement.place(entry)[1]
                filed.claim = page.restore(filed.claim, section, next_older(page, section, entry))

    def _put_later_first(self, entry: Entry) -> None:
        """Where it is unsure that one replaces another, both stay, on one page, and a reader meets the later first."""
        pairs = [(other, entry) for other in self._succession.likest(entry, _is_firm, later=False)]
        for earlier, later in [*pairs, *((entry, other) for other in self._later_known(entry))]:
            old, new = self._register.find(earlier), self._register.find(later)
            if not old or not new or old.claim.superseded or new.claim.superseded or _is_ahead(new, old):
                continue
            # The later goes to the earlier, unless it is on another page and has more reason to be there.
            stays = new.page is not old.page and _hold(new, later) > _hold(old, earlier)
            (mover, moved), host = ((old, earlier), new) if stays else ((new, later), old)
            # A claim on the profile has no better page, so it moves on a mere possibility.
            fits = host.page.kind == "preferences" and moved.label in ACTED_ON
            is_loose = not _hold(mover, moved) and (mover.page is host.page or fits)
            is_free = mover.page is host.page or not _hold(mover, moved)
            least = Verdict.NEAR if is_loose else Verdict.RIVAL
            if is_free and self._register.own(moved) and rivalry(later.side, earlier.side, self._models) >= least:
                self._shelves.touch(mover.page)
                page, section = self._shelves.touch(host.page), host.claim.section
                mover.move(page, section, next_older(page, section, moved))


def _is_firm(entry: Entry) -> bool:
    return not entry.fact.is_tentative


def _is_ahead(one: Filed, other: Filed) -> bool:
    """Each section has its newest first already."""
    titles = [ABOUT, *(section.title for section in one.page.body.sections)]
    return one.page is other.page and titles.index(one.claim.section) <= titles.index(other.claim.section)


def _hold(filed: Filed, entry: Entry) -> int:
    """How much reason a claim has to be on its page."""
    return 2 if entry.is_standing else int(filed.page.kind != "profile")
