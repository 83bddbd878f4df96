"""Checks on the shape of the wiki: paths, frontmatter, links and the index."""

import posixpath
import re
from datetime import date
from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import BaseModel, BeforeValidator, StringConstraints, ValidationError, field_validator

from brain_pipeline.validators.problem import Candidate, Findings
from brain_pipeline.wiki import frontmatter, markup
from brain_pipeline.wiki.page import CHANGELOG, INDEX, Page, page_name
from brain_pipeline.wiki.source import parse_source
from brain_pipeline.wiki.tree import is_inside

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_WEB_ADDRESS = re.compile(r"(?:https?|mailto|brain|connector):", re.IGNORECASE)


class _Frontmatter(BaseModel):
    """Other fields, such as Obsidian's tags, are the owner's own."""

    title: _Text
    kind: _Text
    summary: _Text
    updated: str
    aliases: Annotated[list[_Text], BeforeValidator(lambda aliases: aliases or [])] = []
    status: Literal["active", "archived"] = "active"

    @field_validator("updated")
    @classmethod
    def _is_a_day(cls, value: str) -> str:
        if value != frontmatter.UNDATED and date.fromisoformat(value).isoformat() != value:
            raise ValueError("write the day as YYYY-MM-DD")
        return value


def paths(candidate: Candidate) -> Findings:
    """No path leaves the tree, and no two pages share a name."""
    for path, cause in candidate.tree.refused.items():
        yield path, 1, cause
    changed = set(candidate.changed_paths)
    names = {page_name(INDEX): INDEX, page_name(CHANGELOG): CHANGELOG}
    for path in sorted(candidate.wiki.pages, key=lambda path: (path in changed, path)):
        name = page_name(path)
        if not is_inside(path) or re.search(r"[\[\]|#<>]", name):
            yield path, 1, "a page's path must stay inside the wiki, and its name cannot hold [ ] | # < or >"
        elif (first := names.setdefault(markup.link_key(name), path)) != path:
            yield path, 1, f"{first} has the same name, so [[{name}]] would be ambiguous"
    for page in candidate.changed_pages:
        for number, line in _lines(candidate, page):
            for target in markup.link_destinations(line):
                joined = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), unquote(target)))
                if not _WEB_ADDRESS.match(target) and (":" in target or joined.split("/")[0] in ("", "..")):
                    yield page.path, number, f"the link to {target} leaves the wiki"


def frontmatter_fields(candidate: Candidate) -> Findings:
    """Every page opens with a title, a kind, a summary and a date."""
    for page in candidate.changed_pages:
        try:
            _Frontmatter.model_validate(frontmatter.load(page.head))
        except frontmatter.FrontmatterError as error:
            yield page.path, error.line, str(error)
        except ValidationError as error:
            lines = page.head.split("\n")
            for detail in error.errors():
                key = detail["loc"][0]
                number = next((n for n, line in enumerate(lines, 1) if line.startswith(f"{key}:")), 1)
                yield page.path, number, f"frontmatter `{key}`: {detail['msg'].removeprefix('Value error, ')}"


def wikilinks(candidate: Candidate) -> Findings:
    """Every wikilink opens a page."""
    wiki = candidate.wiki
    # A deleted page breaks links in pages that did not change.
    deleted = len(candidate.changed_pages) < len(candidate.changed_paths)
    for page in wiki.pages.values() if deleted else candidate.changed_pages:
        for number, line in _lines(candidate, page):
            for target in markup.links(line):
                if not wiki.resolves(target):
                    yield page.path, number, f"[[{target}]] opens no page"


def index(candidate: Candidate) -> Findings:
    """`index.md` lists every page, and nothing else."""
    listed = set()
    for number, line in enumerate(candidate.tree.files.get(INDEX, "").split("\n"), 1):
        for target in markup.links(line):
            listed.add(target.rpartition("/")[2])
            if not candidate.wiki.resolves(target):
                yield INDEX, number, f"[[{target}]] opens no page"
    for page in candidate.wiki.pages.values():
        if markup.link_key(page.name) not in listed:
            yield page.path, 1, f"the page is not in {INDEX}"


def _lines(candidate: Candidate, page: Page) -> list[tuple[int, str]]:
    """The numbered lines that could hold a link. Frontmatter and quotes are plain text."""
    skipped = page.head.count("\n")
    lines = enumerate(candidate.tree.files[page.path].split("\n")[skipped:], skipped + 1)
    return [(number, line) for number, line in lines if "]" in line and not parse_source(line)]
