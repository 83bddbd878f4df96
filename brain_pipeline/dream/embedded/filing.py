"""The last phase: putting facts on pages, and moving to History what they supersede."""

from collections.abc import Iterable, Sequence

from brain_pipeline.dream.editor import Fact, Update
from brain_pipeline.dream.embedded import upkeep
from brain_pipeline.dream.embedded.filed import Filed, Register, claim_text, day_of, linked, said, sources_of
from brain_pipeline.dream.embedded.placement import Placement, Shelf, theme_of
from brain_pipeline.dream.embedded.repeats import Repeats
from brain_pipeline.dream.embedded.shelves import Shelves
from brain_pipeline.dream.embedded.succession import Succession, order_of
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import HISTORY, Claim
from brain_pipeline.wiki.page import Page


class Filing:
    def __init__(self, update: Update) -> None:
        self._update = update
        self._repeats = Repeats()
        self._register = Register(update.draft, self._repeats.add)
        self._placement = Placement(update.known)
        self._succession = Succession(update.known)
        self._shelves = Shelves(update.draft)

    def run(self) -> None:
        new = sorted((fact for fact in self._update.facts if not self._register.find(fact)), key=order_of)
        self._succession.load(new)
        for fact in new:
            self._file(fact)
        gathered = self._gather(new)
        self._settle([*new, *(old for fact in new for old in self._succession.superseded_by(fact)), *self._doubtful()])
        for fact in (*new, *gathered):
            self._link(fact)
        for fact in new:
            self._put_later_first(fact)
        for page in list(self._shelves.touched):
            upkeep.split(page, self._shelves, self._themes_of)
        self._shelves.close()
        if self._shelves.touched:
            upkeep.archive(self._update.draft, self._shelves.touched)

    def _destination(self, fact: Fact) -> tuple[Page, str]:
        shelf, section = self._placement.place(fact)
        page = self._shelves.open(shelf)
        theme = theme_of(fact)
        part = self._shelves.part(page, theme) if theme and not fact.details.get("standing") else None
        self._register.read(part or page)
        return self._shelves.touch(part or page), section

    def _file(self, fact: Fact) -> None:
        page, section = self._destination(fact)
        longest = max(fact.text.split(), key=len, default="").strip(".,!")
        for part in self._shelves.parts(page):
            if not self._register.has_read(part) and longest in part.render():
                self._register.read(part)
        if (filed := self._repeats.find(fact)) and (
            filed.page is page or not fact.details.get("directory") or filed.page in self._shelves.parts(page)
        ):
            self._shelves.touch(filed.page)
            filed.claim.sources += [source for source in sources_of(fact)[:1] if source not in filed.claim.sources]
        else:
            claim = page.add(
                markup.escape(claim_text(fact)), sources_of(fact), section, _next_older(page, section, fact)
            )
            self._repeats.add(filed := Filed(page, claim))
        self._register.note(filed)

    def _own(self, fact: Fact) -> Filed | None:
        """The fact's claim, if it stands as this editor wrote it."""
        filed = self._register.find(fact)
        return filed if filed and not filed.is_owners and said(filed.claim) == markup.one_line(fact.text) else None

    def _gather(self, new: Sequence[Fact]) -> list[Fact]:
        """Move what was waiting elsewhere to the pages that have just been earned."""
        created = set(self._shelves.created)
        waiting: dict[str, Fact] = {}
        for shelf, fact in {self._placement.place(fact)[0]: fact for fact in new}.items():
            if shelf in created:
                waiting |= {order_of(other): other for other in self._placement.facts_for(shelf, fact)}
        for _, fact in sorted(waiting.items()):
            if (filed := self._own(fact)) and not filed.claim.superseded:
                page, section = self._destination(fact)
                if filed.page is not page and filed.page not in self._shelves.parts(page):
                    self._shelves.touch(filed.page)
                    filed.move(page, section, _next_older(page, section, fact))
        return list(waiting.values())

    def _link(self, fact: Fact) -> None:
        if not (filed := self._own(fact)) or filed.claim.superseded:
            return
        targets = {}
        for entity in self._placement.entities(fact):
            if (page := self._shelves.find(self._placement.shelf(entity))) and page.claims:
                if page is not filed.page and page.name != filed.page.field("part_of"):
                    targets |= dict.fromkeys(entity.wordings, page)
                    if filed.page.kind == "person" and page.kind in ("project", "organisation"):
                        self._shelves.touch(page).relate(filed.page)
        self._shelves.touch(filed.page)
        filed.claim.markdown = (
            linked(claim_text(fact), targets) if filed.claim.text == claim_text(fact) else filed.claim.markdown
        )
        shelf = self._placement.place(fact)[0]
        if shelf in self._shelves.created:
            self._relate(shelf, shelf.parent or self._placement.profile(fact))

    def _relate(self, shelf: Shelf, to: Shelf) -> None:
        page, parent = self._shelves.find(shelf), self._shelves.find(to)
        if page and parent and page.claims:
            page.relate(parent)
            if shelf.parent or shelf.kind == "project":
                self._shelves.touch(parent).relate(page)

    def _facts_of(self, claims: Iterable[Claim]) -> list[tuple[Fact, Filed]]:
        wanted = set(claims)
        sessions = {source.turn[0] for claim in wanted for source in claim.sources if source.turn}
        found = ((fact, self._register.find(fact)) for fact in self._update.known.of_sessions(sorted(sessions)))
        return [(fact, filed) for fact, filed in found if filed and filed.claim in wanted]

    def _themes_of(self, page: Page) -> dict[Filed, str | None]:
        """The claims of a page that this editor may move, with their themes."""
        self._register.read(page)
        return {filed: theme_of(fact) for fact, filed in self._facts_of(page.claims) if not filed.is_owners}

    def _doubtful(self) -> list[Fact]:
        """After evidence was withdrawn, what it had superseded may be current again, on any page."""
        draft = self._update.draft
        for path in self._update.weakened:
            if path in draft.pages:
                self._shelves.touched[draft.pages[path]] = True
        pages = draft.containing(f"## {HISTORY}") if self._update.weakened else []
        retired = self._facts_of(claim for page in pages for claim in page.claims if claim.superseded)
        return [fact for fact, _ in retired if self._own(fact)]

    def _settle(self, facts: Sequence[Fact]) -> None:
        """A claim is current unless something took the place of the last fact that repeats it."""
        claims = {filed: fact for fact in facts if (filed := self._register.find(fact)) and not filed.is_owners}
        for fact, filed in self._facts_of(filed.claim for filed in claims if len(filed.claim.sources) > 1):
            claims[filed] = max(claims[filed], fact, key=order_of)
        for filed, fact in claims.items():
            successor = self._succession.successor(fact)
            if successor and successor.said_on and self._register.find(successor) is not filed:
                if not filed.claim.superseded or not filed.claim.markdown.startswith(f"Until {successor.said_on}"):
                    # A summary that someone else wrote may state the old value.
                    self._shelves.touched[filed.page] = True
                    filed.claim = filed.page.retire(filed.claim, successor.said_on)
            elif filed.claim.superseded:
                section = self._placement.place(fact)[1]
                page = self._shelves.touch(filed.page)
                filed.claim = page.restore(filed.claim, section, _next_older(page, section, fact))

    def _put_later_first(self, fact: Fact) -> None:
        """Where it is unsure that one replaces another, both stay, and a reader meets the later first."""
        for pair in self._succession.rivals(fact):
            old, new = map(self._own, pair)
            if old and new and old is not new and old.page is new.page and pair[0].session != pair[1].session:
                claims = [claim for claim in old.page.claims if not claim.superseded]
                if old.claim in claims and new.claim in claims[claims.index(old.claim) :]:
                    self._shelves.touch(old.page)
                    new.move(old.page, old.claim.section, old.claim)


def _next_older(page: Page, section: str, fact: Fact) -> Claim | None:
    """A section is in the order of its sessions, the newest first, and each session's claims in the order said."""
    claims = next((each.claims for each in page.body.sections if each.title == section), [])
    day = fact.said_on or ""
    for claim in claims:
        same_session = any(source.turn and source.turn[0] == fact.session for source in claim.sources)
        if day_of(claim) < day or (day_of(claim) == day and not same_session):
            return claim
    return None
