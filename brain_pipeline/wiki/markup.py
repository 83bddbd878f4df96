"""Inline syntax: wikilinks, citations, and the escaping that keeps a person's text from being either."""

import re
import unicodedata
from collections.abc import Callable, Mapping

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
# Whatever could open a link, image, citation, tag or Obsidian comment. Emphasis is left alone so that grep still
# finds names such as __init__.
_ACTIVE = re.compile(
    rf"\\(?={_PUNCTUATION}|$)|\[(?=\[|cite:)|(?<=\[)\[|(?<=\])[(:]|<(?=[A-Za-z/!?])|%(?=%)|&(?=#?\w{{1,32}};)"
    r"|^(?:[#>|]|[-+*](?= )|`(?=``)|~(?=~~))"
)
_ESCAPED = re.compile(rf"\\({_PUNCTUATION})")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
# Each pattern first steps over escaped characters, and so matches those with its groups empty.
_LINK = re.compile(r"\\.|\[\[([^\[\]|#\n]{1,300})(?:#[^\[\]|\n]{0,300})?(?:\|([^\[\]\n]{0,300}))?\]\]")
_CITE = re.compile(r"\\.| ?\[cite:(\d{1,9})\]")
_TARGET = re.compile(r"\\.|\]\(<?([^\s()<>]{1,2000})")
_SLUG_BYTES = 80


def one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def escape(text: str) -> str:
    """Plain text as one line of Markdown that shows just that text."""
    return _ACTIVE.sub(r"\\\g<0>", one_line(text))


def unescape(markdown: str) -> str:
    return _ESCAPED.sub(r"\1", markdown)


def plain(markdown: str) -> str:
    """What a reader sees: links as their labels, no citations, no escapes."""
    return unescape(unlink(without_citations(markdown), lambda _: True))


def contains_quote(text: str, quote: str) -> bool:
    """Whether `quote` is in `text`, word for word. Only spacing and backslashes, which Markdown alters, may differ."""
    if quote.strip() and quote in text:
        return True
    wanted = one_line(quote.replace("\\", ""))
    return bool(wanted) and wanted in one_line(text.replace("\\", ""))


def slug(title: str) -> str:
    """A page's file name, without folder or ending. Letters and digits of every script are kept."""
    folded = unicodedata.normalize("NFKC", title).lower().replace("'", "").replace("’", "")
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in folded)
    return "-".join(kept.split()).encode()[:_SLUG_BYTES].decode(errors="ignore").strip("-") or "untitled"


def link(name: str, label: str | None = None) -> str:
    label = one_line(re.sub(r"[\[\]|\\<>%]", " ", label or ""))
    return f"[[{name}|{label}]]" if label and label != name else f"[[{name}]]"


def link_key(target: str) -> str:
    """The form in which links and page names are compared. Like Obsidian, it ignores case."""
    return unicodedata.normalize("NFC", target.strip().rstrip("\\")).removesuffix(".md").lower()


def links(markdown: str) -> list[str]:
    return [link_key(match[1]) for match in _LINK.finditer(markdown) if match[1]]


def unlink(markdown: str, dropped: Callable[[str], bool]) -> str:
    """Replace the links whose target is `dropped` by their labels."""
    return _LINK.sub(lambda m: (m[2] or m[1]) if m[1] and dropped(link_key(m[1])) else m[0], markdown)


def relink(markdown: str, names: Mapping[str, str]) -> str:
    """Point links at the new `names` of their pages, given by `link_key` of the old ones. They read as before."""

    def moved(match: re.Match[str]) -> str:
        name = match[1] and names.get(link_key(match[1]).rpartition("/")[2])
        return link(name, match[2] or match[1]) if name else match[0]

    return _LINK.sub(moved, markdown)


def without_links(markdown: str) -> str:
    return _LINK.sub(lambda match: "" if match[1] else match[0], markdown)


def link_destinations(markdown: str) -> list[str]:
    """Where ordinary Markdown links and images point."""
    return [match[1] for match in _TARGET.finditer(markdown) if match[1]]


def citations(markdown: str) -> list[int]:
    return [int(match[1]) for match in _CITE.finditer(markdown) if match[1]]


def without_citations(markdown: str) -> str:
    return _CITE.sub(lambda match: "" if match[1] else match[0], markdown)


def ends_cited(markdown: str) -> bool:
    """Whether nothing but punctuation follows the last citation."""
    last = [match.end() for match in _CITE.finditer(markdown) if match[1]][-1:]
    return bool(last) and not any(character.isalnum() for character in markdown[last[0] :])
