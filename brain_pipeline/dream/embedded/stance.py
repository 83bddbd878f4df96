"""What a statement holds to be so: the things it speaks of, and the values it gives them."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from itertools import dropwhile, islice, pairwise, takewhile

from brain_pipeline.dream.embedded.attributes import attributes, others_in
from brain_pipeline.dream.embedded.names import capitalised
from brain_pipeline.dream.embedded.values import MARK, take_values
from brain_pipeline.dream.embedded.words import DATA, any_of, listed, specifics, stem, terms, tokens

_CUES = {
    name: re.compile(rf"(?i)\b{any_of(frozenset(word.replace('_', ' ') for word in words.split()))}\b(?!')")
    for name, words in tomllib.loads((DATA / "cues.toml").read_text("utf-8")).items()
}
# These cues say that something is different now. The others say that it may not be.
_CHANGE = frozenset({"replaces", "updates", "ends"})
_DENIED = re.compile(
    r"(?i)(?:\b(?:not|never|no longer|quit|stopped|g[ai]ven? up|gone off|sold|cancell?ed|ditched|got rid of|left|"
    r"(?:switched|moved|migrated) (?:away )?(?:from|off)|instead of)|n't) "
    r"(?P<what>(?:(?!(?:and|but|because|since|after all|last|when|so)\b)[\w'-]+\b ?){1,6})"
)
_HAPPENED = re.compile(
    r"(?i)\b(?:\w+[^e\W]ed|found|was|were|had|did|went|got|met|took|saw|made|ran|bought|spent|paid|won|lost|wrote|read)\b"
)
_HOLDS = re.compile(r"(?i)\b(?:is|are|am|due|deadline|scheduled|planned|set|booked|budget)\b|\w'(?:s|re|m) ")
_PERSON = re.compile(r"(?i)\b(?:(?P<speaker>i|we|im|ive)|(?P<theirs>my|our)|(?P<other>he|she|his|her|their))\b")
_OWNER = re.compile(r"\b\w+(?='s [a-z])")
_STEM = 6


@dataclass(frozen=True, slots=True)
class Stance:
    # Values by holder and attribute.
    attributes: dict[tuple[str, str], frozenset[str]]
    # Values by kind, such as "money" or "date".
    values: dict[str, frozenset[str]]
    # Its telling words, without its values.
    words: frozenset[str]
    names: frozenset[str]
    # The words that it opens with, unless it opens with "I" or "we".
    subject: frozenset[str]
    # Whom its first pronoun stands for: the "speaker", something of "theirs", an "other" or "nobody".
    person: str
    # For each word, the telling words that stand just before it, as "history" does in "history essay".
    modifiers: dict[str, set[str]]
    # The relatives and colleagues that it speaks of.
    people: frozenset[str]
    # The words before an "'s".
    owners: frozenset[str]
    # What it says is not so, or has been given up.
    denied: frozenset[str]
    # The lists in `data/cues.toml` that have a word of it.
    cues: frozenset[str]
    # It tells of something that happened, which stays true.
    is_past: bool

    @property
    def updates(self) -> bool:
        return bool(self.cues & _CHANGE)

    @property
    def hedges(self) -> bool:
        return bool(self.cues - _CHANGE)


# A statement is compared with many others.
@lru_cache(maxsize=20_000)
def stance(text: str, said_on: str | None) -> Stance:
    text = text.replace("’", "'")
    values, rest = take_values(text, date.fromisoformat(said_on) if said_on else None)
    things = _CUES["ends"].sub(MARK, rest)
    modifiers = defaultdict(set)
    for before, word in pairwise(things.lower().split()):
        if before.isalpha() and _telling(before) and terms(word):
            modifiers[stem(word.strip(".,!"))[:_STEM]].add(stem(before)[:_STEM])
    person = _PERSON.search(text)
    return Stance(
        attributes={(holder, name): value for holder, name, value in attributes(text)},
        values={kind: frozenset(value for each, value in values if each == kind) for kind, _ in values},
        words=_telling(things),
        names=_telling(" ".join(rest[start:end] for start, end in capitalised(rest))),
        subject=_subject(rest.partition(MARK)[0]),
        person=(person and person.lastgroup) or "nobody",
        modifiers=dict(modifiers),
        people=frozenset(others_in(text)),
        owners=_telling(" ".join(_OWNER.findall(rest))),
        denied=_telling(" ".join(match["what"] for match in _DENIED.finditer(rest))),
        cues=frozenset(name for name, pattern in _CUES.items() if pattern.search(text)),
        is_past=bool(_HAPPENED.search(text)) and not _HOLDS.search(text),
    )


def _subject(text: str) -> frozenset[str]:
    """It ends at the first verb or word of grammar, so "Sold the car" has none."""
    opening = dropwhile(lambda word: word in ("my", "our", "the"), tokens(text))
    nouns = takewhile(lambda word: terms(word) and not _HAPPENED.match(word) and not _CUES["ends"].match(word), opening)
    return _telling(" ".join(islice(nouns, 3)))


def _telling(text: str) -> frozenset[str]:
    """Cut short, so that "indent" meets "indentation"."""
    return frozenset(word[:_STEM] for word in (specifics(text) - _linking()) | (terms(text) & _things()))


@cache
def _linking() -> frozenset[str]:
    return frozenset(terms(" ".join(listed("linking") | listed("calendar"))))


@cache
def _things() -> frozenset[str]:
    return frozenset(map(stem, listed("things")))
