"""`changelog.md`: what each publish did, newest first."""

from collections.abc import Collection, Mapping

from brain_pipeline.wiki import markup
from brain_pipeline.wiki.page import CHANGELOG, Page, is_page
from brain_pipeline.wiki.tree import differing

_TITLE = "# Changelog\n"


def with_entry(before: Mapping[str, str], after: Mapping[str, str], heading: str) -> dict[str, str]:
    """`after`, with the changelog of `before` and a new entry. It names pages and counts claims, but quotes none."""
    lines = [_line(path, before.get(path), after.get(path)) for path in differing(before, after) if is_page(path)]
    entry = "\n".join(["", f"## {heading}", *(lines or ["- No page changed."]), ""])
    return {**after, CHANGELOG: _TITLE + entry + before.get(CHANGELOG, "").removeprefix(_TITLE)}


def without_pages(text: str, paths: Collection[str]) -> str:
    """A changelog without its lines about these pages."""
    escaped = set(map(markup.escape, paths))
    lines = text.splitlines(keepends=True)
    return "".join(line for line in lines if line.rstrip().split(" ", 2)[-1].split(" (claims: ")[0] not in escaped)


def _line(path: str, before: str | None, after: str | None) -> str:
    old, new = ({claim.id: claim for claim in Page(path, text or "").claims} for text in (before, after))
    kept = old.keys() & new.keys()
    counts = {
        "added": len(new.keys() - kept),
        "moved to History": sum(new[key].superseded and not old[key].superseded for key in kept),
        "cited again": sum(len(new[key].sources) > len(old[key].sources) for key in kept),
        "removed": len(old.keys() - kept),
    }
    verb = "Created" if before is None else "Deleted" if after is None else "Updated"
    detail = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    return f"- {verb} {markup.escape(path)}" + (f" (claims: {detail})" if detail else "")
