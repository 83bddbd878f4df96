"""Finding words in a turn, and cutting the turn into the pieces that a template marks."""

import re
from collections.abc import Iterable

Span = tuple[int, int]
# Text, and whether it is marked.
Pieces = list[tuple[str, bool]]

_MOST_TERMS = 30


def find_quote(text: str, quote: str) -> Span | None:
    """As in `wiki.markup.contains_quote`, spacing and backslashes may differ."""
    if quote and (start := text.find(quote)) >= 0:
        return start, start + len(quote)
    kept = [at for at, character in enumerate(text) if _counts(character)]
    wanted = "".join(filter(_counts, quote))
    start = "".join(text[at] for at in kept).find(wanted)
    return (kept[start], kept[start + len(wanted) - 1] + 1) if wanted and start >= 0 else None


def _counts(character: str) -> bool:
    return character.isprintable() and character not in " \\"


def pieces(text: str, spans: Iterable[Span], start: int, end: int) -> Pieces:
    """`text[start:end]`, with an ellipsis where it is cut. The spans are in order and do not overlap."""
    cut: Pieces = [("… ", False)] if start > 0 else []
    at = max(start, 0)
    for first, last in spans:
        if at <= first < last <= end:
            cut += [(text[at:first], False), (text[first:last], True)]
            at = last
    return [*cut, (text[at:end] + (" …" if end < len(text) else ""), False)]


def marked_terms(text: str, query: str) -> Pieces:
    words = sorted(set(re.findall(r"\w+", query.lower())), key=lambda word: (-len(word), word))[:_MOST_TERMS]
    # Short words are mostly "the" and "is", unless the query has no others.
    words = [word for word in words if len(word) > 3] or words
    # A word of a script without spaces may begin anywhere.
    patterns = [rf"\b{word}\w{{0,3}}\b" if word.isascii() else word for word in words]
    found = re.finditer("|".join(patterns), text, re.IGNORECASE)
    return pieces(text, (match.span() for match in found), 0, len(text))
