"""Finding the page for a subject in a wiki that anyone may have edited, or making it."""

from brain_pipeline.dream.embedded.describing import describe, summary_of
from brain_pipeline.dream.embedded.placement import ABOUT, Shelf
from brain_pipeline.dream.embedded.subjects import OWNER
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.page import Page

PART_OF = "part_of"

_PEOPLE = ("profile", "person")


class Shelves:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.created: set[Shelf] = set()
        # The pages being edited, and whether each had the summary that this editor would have given it.
        self.touched: dict[Page, bool] = {}
        self._wordings: dict[Page, list[str]] = {}
        self._by_title: dict[tuple[str, bool], Page] = {}
        self._by_alias: dict[tuple[str, bool], Page] = {}
        self._by_directory: dict[str, Page] = {}
        self._parts: dict[str, list[Page]] = {}
        for page in draft.pages.values():
            self._enter(page)

    def _enter(self, page: Page) -> None:
        is_person = page.kind in _PEOPLE
        self._by_title.setdefault((page.title.casefold(), is_person), page)
        for alias in page.aliases:
            self._by_alias.setdefault((alias.casefold(), is_person), page)
        if whole := page.field(PART_OF):
            self._parts.setdefault(whole, []).append(page)
        elif page.field("directory"):
            self._by_directory.setdefault(page.field("directory"), page)

    def find(self, shelf: Shelf) -> Page | None:
        is_person = shelf.kind in _PEOPLE
        if shelf.kind == "profile" and shelf.title == OWNER:
            own = self.draft.named(OWNER)
            return own if own and own.kind == "profile" else self._by_title.get(("about me", True))
        titled = self._by_title.get((shelf.title.casefold(), is_person))
        if shelf.directory:
            return self._by_directory.get(shelf.directory) or (
                titled if titled and not titled.field("directory") else None
            )
        if titled and shelf.kind == "person" and titled.kind == "profile":
            return None
        # A page that was made when less of the name was known.
        former = (
            self._by_title.get((name.casefold(), is_person)) for name in (shelf.entity.names if shelf.entity else [])
        )
        return titled or self._by_alias.get((shelf.title.casefold(), is_person)) or next(filter(None, former), None)

    def open(self, shelf: Shelf) -> Page:
        """The page, ready to be edited."""
        page = self.find(shelf)
        if page is None:
            is_owner = shelf.kind == "profile" and shelf.title == OWNER
            page = self.draft.create("About me" if is_owner else shelf.title, shelf.kind, name=shelf.title)
            page.set("directory", shelf.directory)
            self._enter(page)
            self.touched[page] = True
            self.created.add(shelf)
        self.touch(page)
        if shelf.entity:
            self._wordings[page] = shelf.entity.wordings
            if (
                self.touched[page]
                and page.title != shelf.title
                and page.title.casefold() in map(str.casefold, shelf.entity.names)
            ):
                page.retitle(shelf.title)
                self._enter(page)
        return page

    def touch(self, page: Page, *, distrust_summary: bool = False) -> Page:
        """Call it before an edit. A summary that someone else wrote stays, unless it may state what is no longer so."""
        if distrust_summary or page not in self.touched:
            self.touched[page] = distrust_summary or page.summary == summary_of(page)
        return page

    def parts(self, page: Page) -> list[Page]:
        """The pages that were split off this one, and off those."""
        return [each for part in self._parts.get(page.name, []) for each in (part, *self.parts(part))]

    def part(self, page: Page, theme: str) -> Page | None:
        title = part_title(page, theme)
        return next((part for part in self._parts.get(page.name, []) if part.title == title), None)

    def new_part(self, page: Page, title: str) -> Page:
        part = self.draft.create(title, "concept" if page.kind == "profile" else page.kind)
        part.set(PART_OF, page.name)
        part.set("directory", page.field("directory") or None)
        self._enter(part)
        self.touched[part] = True
        relate(part, page)
        page.relate(part)
        return part

    def close(self) -> None:
        """Bring the frontmatter of the edited pages into line with their claims, and drop those left without any."""
        for page, has_own_summary in self.touched.items():
            if not page.claims and not any(part.claims for part in self.parts(page)):
                self.draft.delete(page)
            else:
                _lead_with_about(page)
                describe(page, self._wordings.get(page, []), keep_summary=not has_own_summary)


def relate(page: Page, other: Page) -> None:
    """The owner's page changes its title as their name is learned or forgotten, so a link to it has no label."""
    if other.name != OWNER.lower():
        page.relate(other)
    elif other.name not in page.links and page is not other:
        page.add_related(f"- {markup.link(other.name)}")


def _lead_with_about(page: Page) -> None:
    """A new About section goes first. One that was already in the file stays where its owner has it."""
    sections = page.body.sections
    about = next((section for section in sections if section.title == ABOUT), None)
    if about and all(claim.line == 0 for claim in about.claims):
        sections.insert(1, sections.pop(sections.index(about)))


def part_title(page: Page, theme: str) -> str:
    return f"{page.title}: {theme}"
