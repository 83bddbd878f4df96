"""Recognising an entry that a claim already states."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from brain_pipeline.dream.embedded.entries import Entry
from brain_pipeline.dream.embedded.filed import Filed, day_of, said, speaker_of
from brain_pipeline.dream.embedded.words import specifics, stem, terms, tokens

_DENIAL = re.compile(r"(?i)\b(?:not|no|never|without|quit|stopped|used to|over|than|instead)\b|n['’]t\b")
# Bland words that still turn a statement round.
_STANCES = frozenset(map(stem, "love like enjoy want plan hope start stop keep good bad best".split()))
_FIGURE = re.compile(r"\d[\d.,:-]*\d|\d")
_USES = re.compile(r"\b(?:I|[Ww]e)(?:['’]\w+)? (?:\w+ ){0,2}us(?:e|ing)\b")
# The share of the claim's telling words that a repeat must have too.
_OVERLAP = 0.25
_REACH = 200


@dataclass(frozen=True, slots=True)
class _Gist:
    speaker: str
    # The word after each "not" or "rather than".
    denied: tuple[str, ...]
    # Its telling words in their order, since "Ann owes Bo" is not "Bo owes Ann".
    words: tuple[str, ...]
    everything: frozenset[str]
    figures: frozenset[str]
    # It lists what the speaker uses, which may be in any order.
    is_list: bool


def _gist(text: str, speaker: str) -> _Gist:
    after = (tokens(text[match.end() : match.end() + 40]) for match in _DENIAL.finditer(text))
    denied = tuple(next((word for word in words if terms(word)), "") for words in after)
    stems = list(dict.fromkeys(map(stem, tokens(text))))
    telling = specifics(text) | _STANCES
    words = tuple(word for word in stems if word in telling) or tuple(stems)
    figures = frozenset(_FIGURE.findall(text))
    return _Gist(speaker, denied, words, frozenset(terms(text) or stems), figures, bool(_USES.search(text)))


class Repeats:
    def __init__(self) -> None:
        self._under: dict[str, list[tuple[Filed, _Gist]]] = defaultdict(list)

    def add(self, filed: Filed) -> None:
        gist = _gist(said(filed.claim), speaker_of(filed.claim))
        for word in gist.words:
            self._under[word].append((filed, gist))

    def stating(self, entry: Entry) -> Iterator[Filed]:
        """The claims that say all that the entry does."""
        gist = _gist(entry.text, entry.who)
        candidates = min((self._under.get(word, []) for word in sorted(gist.words)), key=len, default=[])
        for filed, other in candidates[-_REACH:]:
            # Much the same words on another day may tell of another occasion.
            is_undated_event = entry.label == "event" and not gist.figures and gist != other
            is_other_occasion = is_undated_event and day_of(filed.claim) != entry.fact.said_on
            is_exact = gist.everything <= other.everything or not entry.is_remembered
            if is_exact and _adds_nothing(gist, other) and not is_other_occasion and not filed.is_owners:
                yield filed


def _adds_nothing(new: _Gist, old: _Gist) -> bool:
    if (new.speaker, new.denied) != (old.speaker, old.denied) or not new.figures <= old.figures:
        return False
    if len(new.words) < 3:
        return new.everything == old.everything
    remaining = set(old.words) if new.is_list and old.is_list else iter(old.words)
    return all(word in remaining for word in new.words) and len(new.words) >= _OVERLAP * len(old.words)
