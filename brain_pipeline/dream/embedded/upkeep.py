"""Keeping pages short, and the index to what is still alive."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import date, timedelta

from brain_pipeline.dream.embedded.entries import Entry
from brain_pipeline.dream.embedded.filed import Filed, day_of, said
from brain_pipeline.dream.embedded.placement import ABOUT
from brain_pipeline.dream.embedded.shelves import PART_OF, Shelves, part_title
from brain_pipeline.dream.embedded.themes import AREAS, THEMES
from brain_pipeline.dream.embedded.topics import by_topic
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.page import Page

MOST_WORDS = 800

_SMALLEST_PART = 4
_MOST_OF_AN_AREA = 0.6
# The words past which a page is split by topic, and by date.
_MOST_ON_A_THEME, _MOST_OF_ALL = 1000, 2400
_IDLE = timedelta(days=365)
_IDLE_ONCE_FINISHED = timedelta(days=60)
# Age is measured from the day on which this many pages had yet to be last updated, so that one session after a long
# silence does not archive a whole wiki.
_PAGES_SINCE = 3
_OVER = "(?:finished|completed|shipped|submitted|wrapped up|abandoned|cancell?ed|shut down)"


def _words(claims: Collection[Filed]) -> int:
    return sum(len(filed.claim.markdown.split()) for filed in claims)


def _size(page: Page) -> int:
    return sum(len(claim.markdown.split()) for claim in page.claims)


def split(page: Page, shelves: Shelves, entries_of: Callable[[Page], dict[Filed, Entry]]) -> None:
    """Move the largest themes of a long page to pages of their own, then topics, and at last its oldest claims."""
    if _size(page) <= MOST_WORDS:
        return
    entries = {filed: entry for filed, entry in entries_of(page).items() if filed.claim.section != ABOUT}
    groups: dict[str, list[Filed]] = defaultdict(list)
    for filed, entry in entries.items():
        if entry.theme and not page.field(PART_OF):
            groups[entry.theme].append(filed)
    ranked = sorted(groups.items(), key=lambda item: (-_words(item[1]), item[0]))
    # A subject's main theme, or that of most of an area, would only make a second page on the same thing.
    is_area = page.title.rpartition(": ")[2] in AREAS
    for theme, group in ranked if is_area else ranked[1:]:
        is_clear = sum(entries[filed].is_sure_of_theme for filed in group) >= max(_SMALLEST_PART, len(group) / 2)
        if _size(page) > MOST_WORDS and is_clear and len(group) <= _MOST_OF_AN_AREA * len(entries):
            split(_move_to_part(group, theme, shelves), shelves, entries_of)
    left = {filed: entry for filed, entry in entries.items() if filed.page is page}
    # Beside pages for themes, one for a topic would cover the same ground.
    has_themes = any(part.title.rpartition(": ")[2] in THEMES for part in shelves.parts(page))
    for topic, group in [] if has_themes else by_topic(left, page.title):
        if _size(page) <= _MOST_ON_A_THEME:
            return
        split(_move_to_part(group, topic, shelves), shelves, entries_of)
    _split_by_date(page, [filed for filed in left if filed.page is page], shelves)


def _split_by_date(page: Page, movable: list[Filed], shelves: Shelves) -> None:
    """A long page reads better than two halves with dates for titles, so this is the last resort."""
    left, excess = sorted(movable, key=lambda filed: day_of(filed.claim)), _size(page) - _MOST_OF_ALL
    while excess > 0 and len(left) >= 2 * _SMALLEST_PART:
        size = _SMALLEST_PART
        while _words(left[:size]) < MOST_WORDS and size < len(left) // 2:
            size += 1
        period, left = left[:size], left[size:]
        days = dict.fromkeys(day_of(filed.claim) or "undated" for filed in (period[0], period[-1]))
        _move(period, shelves.new_part(page, f"{page.title}, {' to '.join(days)}"))
        excess -= _words(period)


def _move_to_part(group: list[Filed], name: str, shelves: Shelves) -> Page:
    page = group[0].page
    part = shelves.touch(shelves.part(page, name) or shelves.new_part(page, part_title(page, name)))
    _move(group, part)
    return part


def _move(group: list[Filed], to: Page) -> None:
    places = {claim: place for place, claim in enumerate(group[0].page.claims)}
    for filed in sorted(group, key=lambda filed: places[filed.claim]):
        filed.move(to, filed.claim.section)


def archive(draft: Draft, touched: Collection[Page]) -> None:
    """A page that gains a recent claim comes back by the same rule."""
    for page in touched:
        page.refresh_updated()
    days = sorted({page.updated for page in draft.pages.values() if page.updated}, reverse=True)
    if len(days) < _PAGES_SINCE:
        return
    # The first of the month, so that pages are archived together and most Dreams archive none.
    now = date.fromisoformat(days[_PAGES_SINCE - 1]).replace(day=1)
    for page in draft.pages.values():
        if page.updated and page.kind not in ("profile", "preferences") and (page in touched or not page.archived):
            idle = now - date.fromisoformat(page.updated)
            is_over = idle > _IDLE or (idle > _IDLE_ONCE_FINISHED and _is_finished(page))
            if is_over != page.archived:
                page.set("status", "archived" if is_over else None)


def _is_finished(page: Page) -> bool:
    """Whether the last word on a project is that the project itself is over."""
    if page.kind != "project":
        return False
    name = re.escape(page.title.rpartition(": ")[2])
    over = re.compile(rf"(?i)\b{_OVER} (?:the |my |our )?{name}\b|\b{name} (?:is|was|has been) (?:{_OVER}|done|over)")
    return any(over.search(said(claim)) for claim in page.claims if day_of(claim) == page.updated)
