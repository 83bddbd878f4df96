"""What a page on a single theme can be split by: the things that its claims keep naming."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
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
# The claims that a topic needs, and the share of its page. So no page has more than twenty topics split off at once.
_FEWEST, _LEAST_SHARE = 5, 0.05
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


def by_topic(entries: Mapping[T, Entry], title: str) -> Iterator[tuple[str, list[T]]]:
    """The topics that set some of a page's claims apart, the largest first. A claim is under one at most."""
    groups: dict[str, list[T]] = defaultdict(list)
    for key, entry in entries.items():
        for topic in topics_of(entry):
            groups[topic].append(key)
    usual, fewest = _likeness([each.vector for each in entries.values()]), max(_FEWEST, _LEAST_SHARE * len(entries))
    taken: set[T] = set()
    for topic in sorted(groups, key=lambda topic: (-len(groups[topic]), topic)):
        group = [key for key in groups[topic] if key not in taken]
        is_part = fewest <= len(group) <= len(entries) // 2 and not specifics(topic) <= specifics(title)
        # Without vectors, size is all there is to go by.
        if is_part and (not usual or _likeness([entries[key].vector for key in group]) >= usual + _CLOSER):
            taken.update(group)
            yield topic, group


def _likeness(vectors: list[Vectors | None]) -> float:
    """The mean over all pairs."""
    known = [each for each in vectors if each is not None]
    total = np.sum(known, axis=0)
    return float((total @ total - len(known)) / (len(known) ** 2 - len(known))) if len(known) > 1 else 0.0
