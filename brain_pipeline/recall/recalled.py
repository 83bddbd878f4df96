"""The mark on text that Brain hands to an agent, by which an import knows not to learn it again."""

import re

_TAG = re.compile(r"<(?=/?(?:brain-memory|system-reminder|hook_context))", re.IGNORECASE)


def as_recalled(text: str) -> str:
    """`text` between the tags. Nothing in it can close them, nor those in which an agent wraps a hook's output."""
    return f"<brain-memory>\n{_TAG.sub('‹', text)}\n</brain-memory>"
