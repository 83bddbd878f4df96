"""Whom a "he" or "she" means, from what the speaker had said before."""

import re
from collections.abc import Sequence

from brain_pipeline.dream.embedded.names import KIN, ROLES, UNSURE, Name, capitalised, find_names, with_relatives
from brain_pipeline.dream.embedded.words import any_of
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.model import Turn

_HE_OR_SHE = re.compile(r"(?i)\b(?:(he|him|his)|she|her)\b")
_SOMEONE = re.compile(rf"(?i)\b(?:{any_of(ROLES)}|an?|the|my|our|some(?:one|body))\b")
_OWN_TIE = re.compile(rf"(?i)\b(?:my|our) (?:\w+ )??({any_of(ROLES)})\b")
_MEN = frozenset(("father", "brother", "son", "uncle", "nephew", "grandfather", "husband", "boyfriend"))
_WOMEN = frozenset(("mother", "sister", "daughter", "aunt", "niece", "grandmother", "wife", "girlfriend"))
_TURNS_BACK = 3
# A longer turn was written or pasted, and its people are not simply to hand.
_LONGEST_TURN = 1000


def lacks_person(text: str) -> bool:
    """It has a "he" or "her" with nobody before it who could be meant."""
    pronoun = _HE_OR_SHE.search(text)
    return bool(pronoun and not mentions_someone(text[: pronoun.start()]))


def mentions_someone(text: str) -> bool:
    return bool(_SOMEONE.search(text) or any(capitalised(text)))


def person_meant(text: str, earlier: Sequence[Turn], embedder: Embedder | None) -> Name | None:
    """Whom its "he" or "she" means: the one person in the latest of the speaker's turns that has any."""
    pronoun = _HE_OR_SHE.search(text)
    if not pronoun:
        return None
    others = _WOMEN if pronoun[1] else _MEN
    for turn in reversed(earlier[-_TURNS_BACK:]):
        if len(turn.text) > _LONGEST_TURN:
            return None
        if people := _people(turn.text, embedder):
            tie = people[0].role or people[0].text.lower()
            is_clear = len(people) == 1 and people[0].kind != UNSURE and not others & {tie, KIN.get(tie)}
            return people[0] if is_clear else None
    return None


def _people(text: str, embedder: Embedder | None) -> list[Name]:
    """Those it names, and those it knows only by a tie, whose kind is left empty: "my daughter"."""
    names = with_relatives(text, find_names(text, embedder))
    named = [name for name in names if name.kind == "person" or _may_be_person(name, text)]
    ties = {name.role or name.text.lower() for name in named}
    unnamed = {found[1].lower(): found[0].lower() for found in _OWN_TIE.finditer(text)}
    return named + [Name(wording, "", tie) for tie, wording in unnamed.items() if tie not in ties]


def _may_be_person(name: Name, text: str) -> bool:
    """Its kind is open, and it is neither a place to be "at" nor merely the first word of a sentence."""
    word = re.escape(name.text)
    return name.kind == UNSURE and bool(re.search(rf"[a-z,] (?<! at )(?<! in )(?<!the ){word}|{word}['’]s", text))
