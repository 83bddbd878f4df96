"""Telling what Brain writes round a person's text from that text, so that `forget` leaves the frame alone."""

import re

from brain_pipeline.sessions.phrases import folded, words
from brain_pipeline.wiki import frontmatter
from brain_pipeline.wiki.body import HISTORY, RELATED, SOURCES

# Headings, kinds and folders: a page may carry them whatever has been forgotten.
STANDING_WORDS = words(" ".join([HISTORY, RELATED, SOURCES, *frontmatter.FOLDERS, *frontmatter.FOLDERS.values()]))
_LABELS = """aliases assistant brain changelog chat cite claims context dream edit facts forget index kind notes page
remember session sessions source summary title tool transcript turn undated until updated user"""
_OWN_WORDS = STANDING_WORDS | words(_LABELS)
_TIME = r"\d{4}-\d\d(?:-\d\d)?(?:[Tt][\d:]{8}[Zz])?"
_OWN_NUMBER = re.compile(rf"\d{{1,4}}|{_TIME}")
_HASH = r"(?<![^\W_])(?=[a-f]{0,63}\d)(?=\d{0,63}[a-f])[0-9a-f]{4,}(?![^\W_])"
_STAMP = re.compile(f"{_TIME}|{_HASH}")


def without_stamps(text: str) -> str:
    """A text without its times and hashes, in which a name such as Ada or a number would turn up by chance."""
    return _STAMP.sub(" ", text)


def is_own_wording(phrase: str) -> bool:
    """Whether Brain's files hold a phrase whatever was said: a label, a short number or a day."""
    return folded(phrase) in _OWN_WORDS or _OWN_NUMBER.fullmatch(phrase.strip()) is not None
