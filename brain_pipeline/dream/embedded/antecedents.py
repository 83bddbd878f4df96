"""What a terse remark to an assistant leaves unsaid, and where the speaker had said it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brain_pipeline.dream.embedded.clauses import is_question
from brain_pipeline.dream.embedded.names import KIN, ROLES, UNSURE, Name, capitalised, find_names, with_relatives
from brain_pipeline.dream.embedded.reference import is_clear_anyway, points_back
from brain_pipeline.dream.embedded.selection import Passage
from brain_pipeline.dream.embedded.words import any_of, listed, specifics
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.model import Turn
from brain_pipeline.sessions.sentences import sentence_spans

_HE_OR_SHE = re.compile(r"(?i)\b(?:(he|him|his)|she|her)\b")
_SOMEONE = re.compile(rf"(?i)\b(?:{any_of(ROLES)}|an?|the|my|our|some(?:one|body))\b")
_OWN_TIE = re.compile(rf"(?i)\b(?:my|our) (?:\w+ )??({any_of(ROLES)})\b")
# The object of a clause is never its subject: "Hospital checked him", "Col says ignore it".
_BARE_OBJECT = re.compile(
    r"[A-Z][\w'’]+(?: (?!(?:an?|the|my|our|his|her|and|but|so|if|when|because|\w{3,}s)\b)[a-z'’]+| says){1,3}"
    r" (?:him|them|it)\b(?! (?:is|was|has|to|that|easy|hard|clear)\b|['’]s)"
)
# A verb with its time and nothing else: "Went for the first time", "Start on 11 May".
_BARE_VERB = re.compile(
    r"(?i)(?:went|go|goes|going|came|(?:start|finish|end|open|arriv|begin)(?:e?s|ed|ing)?) "
    rf"(?:for the \w+ time|again|yesterday|today|tomorrow|last|next"
    rf"|(?:on|at|in) (?:\d+|{any_of(listed('calendar'))}))\b"
)
# It does not matter who: "They made me team lead".
_DONE_TO_ME = re.compile(r"(?i)\bthey(?:['’]ve)? \w+ (?:me|us)\b")
_MEN = frozenset(("father", "brother", "son", "uncle", "nephew", "grandfather", "husband", "boyfriend"))
_WOMEN = frozenset(("mother", "sister", "daughter", "aunt", "niece", "grandmother", "wife", "girlfriend"))
_TURNS_BACK = 3
# A longer turn was written or pasted, and its people are not simply to hand.
_LONGEST_TURN = 1000
_LONGEST_QUESTION = 100


def opens_with_person(text: str) -> bool:
    return bool(_HE_OR_SHE.match(text))


def lacks_person(text: str) -> bool:
    """It has a "he" or "her" with nobody before it who could be meant."""
    pronoun = _HE_OR_SHE.search(text)
    return bool(pronoun and not mentions_someone(text[: pronoun.start()]))


def mentions_someone(text: str) -> bool:
    return bool(_SOMEONE.search(text) or any(capitalised(text)))


def is_elliptical(text: str) -> bool:
    return bool(_BARE_VERB.match(text))


def lacks_antecedent(text: str) -> bool:
    if is_clear_anyway(text) or _DONE_TO_ME.search(text):
        return False
    return points_back(text) or lacks_person(text) or is_elliptical(text) or bool(_BARE_OBJECT.match(text))


def own_question_before(passage: Passage) -> Passage | None:
    """The speaker's short question that names the subject: "Is aqua fit hard? Went for the first time today"."""
    offset = max(0, passage.start - 2 * _LONGEST_QUESTION)
    before = passage.turn.text[offset : passage.start]
    for start, end in sentence_spans(before, code=False)[-1:]:
        text = before[start:end]
        if is_question(text) and len(text) <= _LONGEST_QUESTION and specifics(text):
            return replace(passage, start=offset + start, end=offset + end, text=text, vector=None)
    return None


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
