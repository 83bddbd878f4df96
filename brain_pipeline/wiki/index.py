"""`index.md`: one line for every page, made from its frontmatter."""

from collections.abc import Iterable, Mapping

from brain_pipeline.wiki import markup
from brain_pipeline.wiki.page import INDEX, Page, is_page

_OTHER = "Other"
_ARCHIVED = "Archived"
_GROUPS = {
    "profile": "Profile",
    "preferences": "Profile",
    "project": "Projects",
    "person": "People",
    "organisation": "Organisations",
    "place": "Places",
    "concept": "Topics",
    "learning": "Learnings",
}


def grouped(pages: Iterable[Page]) -> dict[str, list[Page]]:
    """Pages under the index's headings, the most recently updated first."""
    groups: dict[str, list[Page]] = {title: [] for title in (*_GROUPS.values(), _OTHER, _ARCHIVED)}
    by_path = sorted(pages, key=lambda page: page.path)
    for page in sorted(by_path, key=lambda page: (page.kind == "profile", page.updated or ""), reverse=True):
        groups[_ARCHIVED if page.archived else _GROUPS.get(page.kind, _OTHER)].append(page)
    return {title: members for title, members in groups.items() if members}


def index_line(page: Page) -> str:
    updated = f" ({page.updated})" if page.updated else ""
    return f"- {markup.link(page.name, page.title)} · {page.path} · {markup.escape(page.summary)}{updated}"


def with_index(files: Mapping[str, str]) -> dict[str, str]:
    """`files`, with an index of the pages among them."""
    lines = ["# Index"]
    for title, pages in grouped(Page(path, text) for path, text in files.items() if is_page(path)).items():
        lines += ["", f"## {title}", *map(index_line, pages)]
    return {**files, INDEX: "\n".join(lines) + "\n"}
