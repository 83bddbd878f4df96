"""Finding the words that a model says it is quoting."""

import re

_FEWEST_CHARACTERS = 2
_MOST_CHARACTERS = 2000


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where `quote` is in `text`. Models straighten apostrophes and drop emphasis, so only the words must match."""
    quote = quote.strip()
    words = re.findall(r"[^\W_]+", quote)
    if not words or not _FEWEST_CHARACTERS <= len(quote) <= _MOST_CHARACTERS:
        return None
    if (start := text.find(quote)) >= 0:
        return start, start + len(quote)
    match = re.search(r"[\W_]{1,20}".join(map(re.escape, words)), text, re.IGNORECASE)
    return match.span() if match else None


def find_quote(quote: str, text: str) -> str | None:
    """The quote as `text` has it."""
    span = locate(quote, text)
    return text[span[0] : span[1]] if span else None
