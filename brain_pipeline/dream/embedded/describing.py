"""A page's summary, aliases and title, drawn from its current claims so that nothing forgotten lingers in them."""

import re
from collections import Counter
from collections.abc import Sequence

from brain_pipeline.dream.embedded.attributes import others_in, says_who
from brain_pipeline.dream.embedded.entries import GAP
from brain_pipeline.dream.embedded.filed import day_of, said
from brain_pipeline.dream.embedded.names import capitalised
from brain_pipeline.dream.embedded.placement import ABOUT
from brain_pipeline.dream.embedded.subjects import OWNER
from brain_pipeline.dream.embedded.themes import AREAS, THEMES
from brain_pipeline.dream.embedded.words import shortened, specifics
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.markup import slug
from brain_pipeline.wiki.page import Page

_SUMMARY_CHARACTERS = 170
_FULL, _MOST_NAMES = 6, 4
_MID_SENTENCE = re.compile(r"[\w,] $")
_OWN_NAME = re.compile(r"(?:^|, )(?:I['’]m|I am|[Mm]y name is) ([A-Z][a-z]+(?: [A-Z][a-z]+)?)(?=[,.]| and )")
_INTRODUCES = re.compile(r"\b(?:They['’]re|It['’]s|S?[Hh]e['’]s) an? |\b(?:calling|called) it\b")
_ROUNDABOUT = re.compile(r"^Asked “|\b(?:worried|concerned|stuck|wondering|never|feeling|I can|not sure)\b")
_PARTICULAR = re.compile(r"\d|[a-z,] [A-Z][a-z]")
_NATIONALITY = re.compile(r"(?:ish|ese|[ci]an|ch)$")


def describe(page: Page, wordings: Sequence[str], *, keep_summary: bool) -> None:
    text = "\n".join(claim.text for claim in page.claims)
    if page.kind == "profile" and page.name == OWNER.lower() and not keep_summary:
        names = (match[1] for claim in _current(page) if (match := _OWN_NAME.search(said(claim))))
        page.retitle(next((name for name in names if not _NATIONALITY.search(name) or " " in name), "About me"))
    own = page.aliases if keep_summary else []
    named = [name for name in (*page.aliases, *wordings) if name in own or re.search(rf"\b{re.escape(name)}\b", text)]
    if not keep_summary and page.kind == "person" and page.title.partition(" (")[0] not in text and named:
        page.retitle(max(named, key=len))
    aliases = [name for name in dict.fromkeys(named) if name.casefold() != page.title.casefold()]
    if aliases != page.aliases:
        page.set("aliases", aliases)
    if not keep_summary:
        page.set("summary", summary_of(page))


def summary_of(page: Page) -> str:
    claims = _current(page)
    if not claims:
        return f"Earlier statements about {page.title}."
    if page.kind == "profile":
        about = [claim for claim in claims if claim.section == ABOUT]
        chosen = sorted(about, key=lambda claim: not says_who(_opening(claim))) or _most_typical(claims)
    elif page.kind in ("preferences", "learning"):
        chosen = claims
    else:
        chosen = sorted(_most_typical(claims), key=lambda claim: -_defines(page, _opening(claim)))
    summary = _contents(page, claims) + _opening(chosen[0])
    for claim in chosen[1:3]:
        # One that says much the same may be an older value.
        words = specifics(_opening(claim))
        is_fresh = 2 * len(words & specifics(summary)) < len(words)
        if is_fresh and len(summary) + len(_opening(claim)) < _SUMMARY_CHARACTERS:
            summary += f" {_opening(claim)}"
    return shortened(summary, _SUMMARY_CHARACTERS)


def _contents(page: Page, claims: list[Claim]) -> str:
    """What a page holds, where no one claim can say it."""
    sections = Counter(claim.section for claim in claims)
    topic = page.title.rpartition(": ")[2]
    if page.kind == "preferences":
        return f"{_listing(sections).capitalize()}. "
    if page.kind == "learning":
        return "What was tried and learned. "
    if page.kind == "profile" and page.name != OWNER.lower():
        spoken_of = (area for area in sorted(AREAS) if slug(f"{page.title} {area}") in page.links)
        areas = [area.split()[0].rstrip(",").lower() for area in spoken_of]
        return f"Talks of {', '.join(areas)}. " if areas else ""
    if topic in AREAS:
        themes = Counter({theme: count for theme, count in sections.items() if theme in THEMES and theme != topic})
        return f"Covers {_listing(themes)}. " if themes else ""
    names = _recurring(page, claims) if page.kind in ("project", "concept") and len(claims) >= _FULL else []
    return f"On {', '.join(names)}. " if len(names) > 1 else ""


def _recurring(page: Page, claims: list[Claim]) -> list[str]:
    """The names that its claims keep coming back to. Any word has a capital at the start of a sentence."""
    counts = Counter[str]()
    for text in map(said, claims):
        names = {text[start:end] for start, end in capitalised(text) if _MID_SENTENCE.search(text, 0, start)}
        counts.update(sorted(name for name in names if name not in page.title))
    return [name for name, count in counts.most_common(_MOST_NAMES) if count > 1]


def _listing(titles: Counter[str]) -> str:
    return "; ".join(title.lower() for title, _ in titles.most_common(3))


def _opening(claim: Claim) -> str:
    return said(claim).partition(f" {GAP} ")[0]


def _current(page: Page) -> list[Claim]:
    """The newest first."""
    claims = (claim for claim in page.claims if not claim.superseded and not claim.from_records)
    return sorted(claims, key=day_of, reverse=True)


def _most_typical(claims: list[Claim]) -> list[Claim]:
    """Those first that share most words with the rest, and fit in a summary."""
    words = {claim: specifics(_opening(claim)) for claim in claims}
    counts = Counter(word for found in words.values() for word in found)

    def typicality(claim: Claim) -> float:
        shared: float = sum(min(counts[word], 4) ** 0.5 for word in words[claim]) / (len(words[claim]) + 3)
        text = _opening(claim)
        is_plain = text.startswith(("I", "My")) and not _ROUNDABOUT.search(text)
        return shared + is_plain + bool(_PARTICULAR.search(text)) / 4 - (len(text) > _SUMMARY_CHARACTERS)

    return sorted(claims, key=typicality, reverse=True)


def _defines(page: Page, text: str) -> int:
    """How plainly a sentence says who or what the page's subject is."""
    name = page.title.split()[0] if page.kind == "person" else page.title.rpartition(": ")[2]
    # People say "Kiln" of the repository kiln-android.
    name = name.partition("-")[0] if page.field("directory") else name
    at = text.casefold().find(name.casefold())
    if at < 0:
        return 0
    before, after = text[max(0, at - 30) : at], text[at + len(name) :][:45]
    introduces = bool(re.match(r"(?: \w+)?(?: is|, (?:an?|who|my|our|s?he))\b", after) or _INTRODUCES.search(text))
    if page.kind == "person":
        return 1 + 2 * bool(others_in(before + after)) + 2 * introduces + (at < 80)
    return 1 + 2 * introduces + bool(re.search(r"(?i)\b(?:build|start|open|writ|launch|planning|working on)", before))
