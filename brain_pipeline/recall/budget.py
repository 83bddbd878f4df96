"""Fitting text into a number of tokens, without knowing which model will read it."""

import re

# Tokenizers keep a short word whole, and cut capitals finer. Some give every digit and symbol a token.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[!-~\n가-힣]| (?=[^\x00-\x7f])")
_CHARACTERS_PER_TOKEN = 4


def tokens(text: str) -> int:
    """A cautious estimate. Outside ASCII a character counts one token, two in CJK, three for Hangul or emoji."""
    beyond_ascii = len(text.encode(errors="replace")) - len(text)
    return max(len(_PIECE.findall(text)) + beyond_ascii, -(-len(text) // _CHARACTERS_PER_TOKEN))


def clip(text: str, limit: int) -> str:
    """`text`, or as much of its start as fits in `limit` tokens, with a mark where it was cut."""
    kept = text[: limit * _CHARACTERS_PER_TOKEN]
    if kept == text and tokens(text) <= limit:
        return text
    while kept and tokens(f"{kept}…") > limit:
        kept = kept[: len(kept) * 9 // 10]
    return f"{kept.rstrip()}…"
