"""Applying the agent's edits to a draft. An edit that breaks a rule raises `BrainError` before it changes anything."""

import re

from brain_pipeline.dream.model import edits
from brain_pipeline.dream.model.handles import Handles, is_owners, last_said, quoted_sources
from brain_pipeline.errors import BrainError
from brain_pipeline.recall.tools import find_page
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import HISTORY, RELATED, SOURCES, Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.frontmatter import FOLDERS, UNDATED
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source

_LINK = re.compile(r"\[\[([^\[\]|]{1,300})(?:\|([^\[\]]{0,300}))?\]\]")
_LONGEST_CLAIM, _LONGEST_SUMMARY, _LONGEST_TITLE = 1000, 300, 120


class Applier:
    def __init__(self, draft: Draft, handles: Handles) -> None:
        self.draft = draft
        self._handles = handles
        # What the agent called a page that has, or was given, another name.
        self._called: dict[str, Page] = {}

    def apply(self, edit: edits.Edit) -> Claim | None:
        """Returns the claim that the edit wrote, if any."""
        match edit:
            case edits.Describe():
                self._describe(edit)
            case edits.Add():
                return self._write(self._page(edit.page), edit.text, self._handles.sources(edit.cite), edit.section)
            case edits.Revise():
                return self._revise(edit)
            case edits.Supersede():
                return self._supersede(edit)
            case edits.AddHistory():
                return self._add_history(edit)
            case edits.Drop():
                page, claim = self._claim(edit.claim)
                _protect(claim)
                page.remove(claim)
            case edits.Link():
                self._page(edit.page).relate(self._page(edit.to))
            case edits.Merge():
                self._merge(self._page(edit.page), self._page(edit.into))
            case edits.Archive():
                self._page(edit.page).set("status", "archived")
        return None

    def _find(self, name: str) -> Page | None:
        page = self._called.get(name) or find_page(self.draft, name)
        return page if page and page.path in self.draft.pages else None

    def _page(self, name: str) -> Page:
        if page := self._find(name):
            return page
        raise BrainError(f"there is no page {name}: create it in `pages`")

    def _claim(self, handle: str) -> tuple[Page, Claim]:
        path, shown = self._handles.claim(handle)
        for claim in self.draft.pages[path].claims if path in self.draft.pages else ():
            if claim.id == shown.id:
                return self.draft.pages[path], claim
        raise BrainError(f"{handle} has been replaced by another edit")

    def _describe(self, edit: edits.Describe) -> None:
        title, summary = _short(edit.title, _LONGEST_TITLE), _short(edit.summary, _LONGEST_SUMMARY)
        if edit.kind not in FOLDERS or not title:
            raise BrainError("a page needs a title and one of the listed kinds")
        page = self._called[edit.page] = self._find(edit.page) or self.draft.create(title, edit.kind, name=edit.page)
        aliases = [*page.aliases, page.title, *(_short(alias, _LONGEST_TITLE) for alias in edit.aliases[:10])]
        page.retitle(title)
        page.set("kind", edit.kind)
        page.set("summary", summary or page.summary)
        page.set("aliases", [alias for alias in dict.fromkeys(aliases) if alias and alias != title])

    def _markdown(self, text: str, sources: list[Source]) -> str:
        """The model's text stays text, but for its links to pages that exist."""
        text = markup.one_line(markup.without_citations(text))
        if not sources:
            raise BrainError("a claim must cite something")
        if not re.search(r"\w", _LINK.sub("", text)) or len(text) > _LONGEST_CLAIM:
            raise BrainError(f"a claim is a sentence or two, of at most {_LONGEST_CLAIM} characters")
        if all(source.role == "assistant" for source in sources) and not re.search("(?i)assist|asist", text):
            text += " (the assistant)"
        links = []

        def set_aside(match: re.Match[str]) -> str:
            page = self._find(match[1])
            links.append(markup.link(page.name, match[2] or page.title) if page else "")
            return "\ufffc" if page else match[2] or match[1]

        escaped = markup.escape(_LINK.sub(set_aside, text.replace("\ufffc", "")))
        kept = filter(None, links)
        # A bracket straight after a link would make a Markdown link of it.
        return re.sub("\ufffc(\\()?", lambda match: next(kept) + (" (" if match[1] else ""), escaped)

    def _write(self, page: Page, text: str, sources: list[Source], section: str, before: Claim | None = None) -> Claim:
        section = _section(section)
        claim = Claim(self._markdown(text, sources), sources, bullet="- " if section else "")
        if before is not None:
            claim.bullet = before.bullet
        elif same := next((other for other in page.claims if other.id == claim.id and not other.superseded), None):
            same.sources = list(dict.fromkeys([*same.sources, *sources]))
            return same
        page.set("status", None)
        return page.insert(claim, section, before)

    def _revise(self, edit: edits.Revise) -> Claim:
        old = [self._claim(handle) for handle in dict.fromkeys(edit.claims)]
        if not old:
            raise BrainError("name the claims to revise")
        (home, first), page = old[0], self._page(edit.page)
        for _, claim in old:
            _protect(claim)
        kept = (source for _, claim in old for source in quoted_sources(claim))
        sources = _longest([*kept, *self._handles.sources(edit.cite)])
        text = edit.text.strip() or markup.unescape(first.statement)
        if page is home and markup.one_line(edit.section).lower() == first.section.lower():
            until = first.markdown.removesuffix(first.statement)
            new = Claim(until + self._markdown(text.removeprefix(until), sources), sources, bullet=first.bullet)
            page.insert(new, first.section, first)
        else:
            new = self._write(page, text, sources, edit.section)
        for holder, claim in old:
            if claim is not new:
                holder.remove(claim)
        return new

    def _supersede(self, edit: edits.Supersede) -> Claim | None:
        page, old = self._claim(edit.claim)
        sources = self._handles.sources(edit.cite)
        old_day, day = last_said(old.sources), last_said(sources)
        if not sources or old.superseded:
            raise BrainError("only a current claim can be superseded, and only by something cited")
        if old_day and not day:
            raise BrainError("an undated statement cannot retire a dated one: add it as undated")
        if old_day and day and day < old_day:
            # The later statement wins, whichever was read first.
            return page.retire(page.add(self._markdown(edit.text, sources), sources, HISTORY), old_day)
        new = self._write(page, edit.text, sources, old.section, old) if edit.text.strip() else None
        page.retire(old, day or UNDATED)
        return new

    def _add_history(self, edit: edits.AddHistory) -> Claim:
        page, sources = self._page(edit.page), self._handles.sources(edit.cite)
        day, until = last_said(sources), last_said(self._handles.sources([edit.ended_by]))
        if day and (not until or until < day):
            raise BrainError(f"{edit.ended_by} was not said later than this, so it cannot have ended it")
        return page.retire(page.add(self._markdown(edit.text, sources), sources, HISTORY), until or UNDATED)

    def _merge(self, page: Page, into: Page) -> None:
        if page is into:
            raise BrainError("a page cannot be merged into itself")
        present = {claim.id: claim for claim in into.claims}
        for claim in page.claims:
            if same := present.get(claim.id):
                same.sources = list(dict.fromkeys([*same.sources, *claim.sources]))
            else:
                into.insert(Claim(claim.markdown, claim.sources, bullet=claim.bullet), claim.section)
        aliases = dict.fromkeys([*into.aliases, page.title, *page.aliases])
        into.set("aliases", [alias for alias in aliases if alias != into.title])
        into.set("directory", into.field("directory") or page.field("directory") or None)
        for other in filter(None, map(self.draft.named, page.links)):
            into.relate(other)
        self.draft.delete(page)
        self._called |= {name: into for name, called in self._called.items() if called is page} | {page.name: into}
        for other in self.draft.pages.values():
            if page.name.lower() in other.render().lower():
                _redirect(other, page, into)


def _redirect(page: Page, old: Page, new: Page) -> None:
    def follow(match: re.Match[str]) -> str:
        if markup.link_key(match[1]) != markup.link_key(old.name):
            return match[0]
        return markup.link(new.name, match[2] or match[1])

    if markup.link_key(old.name) in page.links:
        for claim in page.claims:
            claim.markdown = _LINK.sub(follow, claim.markdown)
        page.relate(new)
    if page is new:
        page.unlink(lambda target: target == markup.link_key(new.name))


def _longest(sources: list[Source]) -> list[Source]:
    """Without those whose quote is part of another from the same turn."""
    distinct = list(dict.fromkeys(sources))

    def is_within(source: Source, other: Source) -> bool:
        return source != other and source.uri == other.uri and (source.quote or "") in (other.quote or "")

    return [source for source in distinct if not any(is_within(source, other) for other in distinct)]


def _protect(claim: Claim) -> None:
    if is_owners(claim):
        raise BrainError("the owner wrote that line, so it stays as it is")


def _section(title: str) -> str:
    title = _short(title, _LONGEST_TITLE).lstrip("# ")
    if title.lower() in (HISTORY.lower(), RELATED.lower(), SOURCES.lower()):
        raise BrainError(f"claims do not go under {title} this way: use `history`, `supersede` or another section")
    return title


def _short(text: str, longest: int) -> str:
    return markup.one_line(markup.plain(text))[:longest].strip()
