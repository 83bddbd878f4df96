"""The YAML block at the top of a page."""

import re
from functools import lru_cache
from typing import Any

import yaml

# The folder in which Brain creates a page of each kind, in the order of the index.
FOLDERS = {
    "profile": "entities",
    "preferences": "concepts",
    "project": "projects",
    "person": "entities",
    "organisation": "entities",
    "place": "entities",
    "entity": "entities",
    "concept": "concepts",
    "learning": "learnings",
}
UNDATED = "undated"

_BLOCK = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
_LONGEST = 20_000


class FrontmatterError(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def split(text: str) -> tuple[str, str]:
    """A page's frontmatter with its fences, empty if there is none, and the rest."""
    match = _BLOCK.match(text)
    return (match[0], text[match.end() :]) if match else ("", text)


@lru_cache(maxsize=8192)
def load(head: str) -> dict[str, Any]:
    """The fields of `head`, not to be changed. Every scalar is a string: a title may be `No` or `1984`."""
    match = _BLOCK.match(head)
    if not match:
        raise FrontmatterError(1, "the page must open with frontmatter between two lines of ---")
    if len(head) > _LONGEST:
        raise FrontmatterError(1, f"the frontmatter is longer than {_LONGEST:,} characters")
    try:
        fields = yaml.load(match[1], Loader=yaml.CBaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it cannot be read"
        raise FrontmatterError(mark.line + 2 if mark else 1, f"the frontmatter is not valid YAML: {cause}") from error
    if not isinstance(fields, dict):
        raise FrontmatterError(2, "the frontmatter must be lines of `key: value`")
    return fields


def with_field(head: str, key: str, value: str | list[str] | None) -> str:
    """`head` with one field set, or removed by None. Its other lines stay as they are."""
    lines = (head or "---\n---\n").rstrip("\r\n").split("\n")
    start = next((n for n, line in enumerate(lines) if line.startswith(f"{key}:")), len(lines) - 1)
    end = min(start + 1, len(lines) - 1)
    while lines[end].startswith((" ", "\t", "- ")):
        end += 1
    lines[start:end] = [] if value is None else [f"{key}: {_dump(key, value)}"]
    return "\n".join(lines) + "\n"


def _dump(key: str, value: str | list[str]) -> str:
    if key == "updated" and isinstance(value, str) and re.fullmatch(r"[\d-]+", value):
        return value
    dumped = yaml.dump(value, Dumper=yaml.SafeDumper, allow_unicode=True, width=_LONGEST, default_flow_style=True)
    return dumped.removesuffix("...\n").strip()
