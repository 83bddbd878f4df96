"""Recognising a fact that a claim already states."""

import re
from collections import defaultdict
from dataclasses import dataclass

from brain_pipeline.dream.editor import Fact
from brain_pipeline.dream.embedded.filed import Filed, day_of, said, speaker_of, who_said
from brain_pipeline.dream.embedded.words import specifics, terms, tokens

_DENIAL = re.compile(r"(?i)\b(?:not|no|never|without|quit|stopped|used to)\b|n['’]t\b")
# The share of the fuller statement's telling words that the other must have too.
_OVERLAP = 0.6
_REACH = 200


@dataclass(frozen=True, slots=True)
class _Gist:
    speaker: str
    denies: bool
    words: frozenset[str]
    everything: frozenset[str]
    figures: frozenset[str]


def _gist(text: str, speaker: str) -> _Gist:
    figures = frozenset(re.findall(r"\d[\d.,:-]*\d|\d", text))
    everything = frozenset(terms(text) or tokens(text))
    return _Gist(speaker, bool(_DENIAL.search(text)), frozenset(specifics(text)) or everything, everything, figures)


class Repeats:
    def __init__(self) -> None:
        self._under: dict[str, list[tuple[Filed, _Gist]]] = defaultdict(list)

    def add(self, filed: Filed) -> None:
        gist = _gist(said(filed.claim), speaker_of(filed.claim))
        for word in gist.words:
            self._under[word].append((filed, gist))

    def find(self, fact: Fact) -> Filed | None:
        """A claim that says all that the fact does."""
        gist = _gist(fact.text, who_said(fact))
        candidates = min((self._under.get(word, []) for word in sorted(gist.words)), key=len, default=[])
        for filed, other in candidates[-_REACH:]:
            # The same words on another day may tell of another occasion.
            is_new_occasion = fact.details.get("label") == "event" and not gist.figures and gist != other
            if (
                not filed.is_owners
                and _adds_nothing(gist, other)
                and not (is_new_occasion and day_of(filed.claim) != fact.said_on)
            ):
                return filed
        return None


def _adds_nothing(new: _Gist, old: _Gist) -> bool:
    if (new.speaker, new.denies) != (old.speaker, old.denies) or not new.figures <= old.figures:
        return False
    if len(new.words) < 3:
        return new.everything == old.everything
    return new.words <= old.everything and len(new.words) >= _OVERLAP * len(old.words)
