"""What a page on a single theme can be split by: the things that its claims keep naming."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from brain_pipeline.dream.embedded.entries import Entry
from brain_pipeline.dream.embedded.words import listed, specifics
from brain_pipeline.models.embeddings import Vectors

# The one or two words of a noun phrase, which a small word or a stop must end.
_PHRASE = re.compile(
    r"(?i)\b(?:my|our|the|an?) (?=((?:[a-z][\w-]* ){0,2}?[a-z][\w-]*)"
    r"(?:[,.]| (?:of|for|to|in|on|at|by|with|and|is|was|has|from|that|using)\b))"
)
_FEWEST = 5
# How much more alike than any two of its page the claims of a topic must be.
_CLOSER = 0.12

T = TypeVar("T")


def topics_of(entry: Entry) -> list[str]:
    """As titles, the fullest first."""
    found = []
    for match in _PHRASE.finditer(entry.text):
        words = match[1].split()[-2:]
        if all(specifics(word) and word.lower() not in listed("calendar") for word in words):
            found.append(" ".join(words))
    names = (subject.name for subject in entry.fact.subjects if subject.kind in ("concept", "organisation"))
    titles = [*(each for each in found if " " in each), *(name for name in names if name in entry.text)]
    return list(dict.fromkeys(each[0].upper() + each[1:] for each in titles))


def largest_topic(entries: Mapping[T, Entry], title: str) -> tuple[str, list[T]] | None:
    """A topic that sets some of a page's claims apart from the others. One in the page's `title` does not."""
    groups: dict[str, list[T]] = defaultdict(list)
    for key, entry in entries.items():
        for topic in topics_of(entry):
            groups[topic].append(key)
    usual = _likeness([entry.vector for entry in entries.values()])
    scores = Counter[str]()
    for topic, group in sorted(groups.items()):
        if _FEWEST <= len(group) <= len(entries) // 2 and not specifics(topic) <= specifics(title):
            likeness = _likeness([entries[key].vector for key in group])
            scores[topic] = len(group) * (not usual or likeness >= usual + _CLOSER)
    return next(((topic, groups[topic]) for topic, score in scores.most_common(1) if score), None)


def _likeness(vectors: list[Vectors | None]) -> float:
    """The mean over all pairs."""
    known = [each for each in vectors if each is not None]
    total = np.sum(known, axis=0)
    return float((total @ total - len(known)) / (len(known) ** 2 - len(known))) if len(known) > 1 else 0.0
