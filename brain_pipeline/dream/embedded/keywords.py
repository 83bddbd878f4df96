"""What a fact is stored with, so that the statements it could replace or be replaced by are found without a scan."""

import re
from base64 import b64decode, b64encode

import numpy as np

from brain_pipeline.dream.embedded.attributes import attributes, says_who
from brain_pipeline.dream.embedded.changes import is_brief
from brain_pipeline.dream.embedded.episode import Episode
from brain_pipeline.dream.embedded.reader import ACTED_ON
from brain_pipeline.dream.embedded.selection import FOREIGN
from brain_pipeline.dream.embedded.themes import THEMES, likely_themes
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.models.embeddings import Vectors, unit

# The kind of a subject that is only such a word.
KEYWORD = "keyword"

# A longer claim is about too much to be compared.
_LONGEST = 50
_STEM = 6
_ON_THEME = 0.03
_AREA_OF = {"home": "Home and garden", "address": "Home and garden", "job": "Work", "employer": "Work"}
# "First week at Orbel done" may be news of a home or a job.
_AT_A_NAME = re.compile(r"\b(?:at|in|to|for|with) (?:the )?[A-Z][a-z]*[A-Za-z]\b")
_DECISIVE = " (attribute)"


def keywords(episode: Episode) -> list[str]:
    text, label = episode.text, episode.core.label
    if label == FOREIGN or len(text.split()) > _LONGEST:
        return []
    # "I'm a line cook" and "They made me sous chef" share no word, but they share an area.
    kinds = {_AREA_OF.get(name, name) for _, name, _ in attributes(text)}
    kinds |= {THEMES[name].area for name, share in likely_themes(episode.themes).items() if share >= _ON_THEME}
    if label == "identity" or says_who(text) or (is_brief(text) and _AT_A_NAME.search(text)):
        kinds.add("self")
    if label in ACTED_ON:
        kinds.add("liking")
    words = {word[:_STEM] for word in specifics(text) if not word[0].isdigit()}
    return sorted(words | {kind + _DECISIVE for kind in kinds})


def is_decisive(keyword: str) -> bool:
    """Whether two statements that share just this keyword may be about the same thing."""
    return keyword.endswith(_DECISIVE)


def packed(vector: Vectors) -> str:
    """A vector as text, a byte to a dimension. A fact keeps it, so that nothing is embedded again to be found."""
    return b64encode(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()).decode()


def unpacked(text: str) -> Vectors:
    return unit(np.frombuffer(b64decode(text), np.int8).astype(np.float32))
