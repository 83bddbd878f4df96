"""The people, places, organisations and pieces of work that a statement names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.themes import is_theme_word
from brain_pipeline.dream.embedded.words import any_of, listed, specifics, table
from brain_pipeline.models.embeddings import Embedder

KIN = {word: relation for relation, words in table("kin").items() for word in words}
ROLES = frozenset(KIN) | listed("colleagues") | listed("friends") | listed("pets")

_WORD = r"[A-ZÀ-ÖØ-ÞĀ-Ž](?:\w|[-'.&](?=[A-Z])|-(?=[a-z]{2,4}\b)|\.js)*"
_RUN = re.compile(
    rf"(?<![\w@`/#.-])(?:(?:Dr|Mrs?|Ms|Prof|St)\. )?{_WORD}(?: (?:(?:&|de|van|von|da|al) )?{_WORD}){{0,4}}"
)
_ROLE_BEFORE = re.compile(rf"(?i)\b({any_of(ROLES)})(?:'s name is|,| is| named| called)? $")
_ROLE_AFTER = re.compile(rf"(?i)(?:,| is|'s)(?: who(?:'s| is))? (?:my|our) (?:[\w-]+ ){{0,2}}({any_of(ROLES)})\b(?!')")
_NAMING = re.compile(r"(?i)\b(?:calls? (?:her|him|them)|goes by|known as|nicknamed) $")
# Words around a name that hint at its kind: before it, after it, and how much they count.
_HINTS = {
    "person": (
        re.compile(r"(?i)\b(?:met|told|asked|ask|named|(?:agreed|meeting|call|talked|spoke) (?:with|to)) $"),
        re.compile(
            r",? (?:who|s?he)\b| and I\b| (?:\w+ly )?(?:said|says|told|suggest|recommend|thinks|wants|asked|lives|"
            r"works at|loves|likes|prefers|helped|agreed|wrote|owns)|'s (?:advice|feedback|birthday|wife|husband)"
        ),
    ),
    "place": (re.compile(r"(?i)\b(?:in|near|visit\w*|(?:trip|moved?|fly|flew|went|back) to) $"), None),
    "organisation": (re.compile(r"(?i)\b(?:at|joined|work\w* for|employer is) $"), None),
    "product": (re.compile(r"(?i)\b(?:us(?:e|es|ed|ing)|via|install\w*|my|my new) $"), re.compile(r" v?\d")),
}
_HINT_WEIGHT = 0.45
_WORK_BEFORE = re.compile(
    r"(?i)\b(?:(?:calling|call|named|renamed) it|project(?: is)?(?: called| named)?|codenamed?) $"
)
_WORK_AFTER = re.compile(r" (?:project|migration|rollout|launch|initiative|budget|report|roadmap)\b")
_UNDERTAKING = re.compile(
    r"(?i)\b(?:(my|our)|the|(?:on|building|writing|developing|launch\w*|open\w*|start\w*|planning) an?) "
    rf"((?:[\w-]+ ){{0,4}}?){any_of(listed('undertakings'))}\b(?: {any_of(listed('undertakings'))}\b)?(?!-)"
)


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    # person, place, organisation, project, product or other.
    kind: str
    # What the speaker calls a person: "sister", "manager".
    role: str | None = None
    # It is given as another name for someone named before it.
    is_nickname: bool = False


def find_names(text: str, embedder: Embedder | None) -> list[Name]:
    text = text.replace("’", "'")
    found = (_typed(text, start, end, embedder) for start, end in capitalised(text))
    return list({name.text: name for name in found if name}.values())


def capitalised(text: str) -> Iterator[tuple[int, int]]:
    """Runs of capitalised words, without the dates and the ordinary first word of a sentence that they may hold."""
    for run in _RUN.finditer(text):
        start, words = run.start(), run[0].split(" ")
        while words and (_is_no_name(words[0]) or (start == run.start() and _is_plain_opening(text, start, words))):
            start += len(words.pop(0)) + 1
        words = words[: next((at for at, word in enumerate(words) if _is_no_name(word) and word[0].isupper()), None)]
        if words:
            yield start, start + len(" ".join(words))


def _is_no_name(word: str) -> bool:
    return word.lower() in listed("calendar") or (word.lower() in listed("function") and not word[1:].isupper())


def _opens_sentence(text: str, start: int) -> bool:
    return text[max(0, start - 3) : start].rstrip(' "“')[-1:] in ("", ".", "!", "?", ":")


def _is_plain_opening(text: str, start: int, words: list[str]) -> bool:
    word = words[0]
    is_common = not specifics(word) or word.lower() in listed("orders") or (len(words) == 1 and is_theme_word(word))
    return _opens_sentence(text, start) and (is_common or (len(word) > 5 and word.endswith(("ing", "ed"))))


def _typed(text: str, start: int, end: int, embedder: Embedder | None) -> Name | None:
    name, before, after = text[start:end], text[max(0, start - 40) : start], text[end : end + 50]
    words = name.split()
    role = _ROLE_BEFORE.search(before) or _ROLE_AFTER.match(after)
    if words[-1] in listed("organisations") or (len(words) > 2 and set(words) & listed("organisations")):
        return Name(name, "organisation") if len(words) > 1 else None
    if words[-1] in listed("places"):
        return Name(name, "place") if len(words) > 1 else None
    if _WORK_BEFORE.search(before) or (words[0] == "Project" and len(words) == 2):
        return Name(name, "project")
    odds = dict(_odds(name, embedder))
    if words[0].rstrip(".") in listed("titles"):
        return Name(name, "person") if len(words) > 1 else None
    if role and len(words) <= 3 and not name.isupper() and (odds.get("product", 0) < 0.6 or role[1] in listed("pets")):
        return Name(name, "person", role[1].lower())
    if _NAMING.search(before):
        return Name(name, "person", is_nickname=True)
    for kind, (hint_before, hint_after) in _HINTS.items():
        if hint_before.search(before) or (hint_after and hint_after.match(after)):
            odds[kind] = odds.get(kind, 0.0) + _HINT_WEIGHT
    if before.lower().endswith(("the ", "a ", "an ")) or name.isupper() or any(map(str.isdigit, name)):
        odds["person"] = 0.0
    kind = max(odds, key=odds.__getitem__)
    if _WORK_AFTER.match(after) and before.lower().endswith("the ") and odds[kind] < 0.8:
        return Name(name, "project")
    if _opens_sentence(text, start) and len(words) == 1 and (kind == "other" or odds[kind] < _HINT_WEIGHT):
        return None
    return Name(name, kind if odds[kind] >= _HINT_WEIGHT else "other")


@lru_cache(maxsize=4096)
def _odds(name: str, embedder: Embedder | None) -> dict[str, float]:
    return linear.load("names").odds(["<bias>"], embedder.embed([name])[0]) if embedder else {"other": 0.0}


def find_undertakings(text: str) -> Iterator[tuple[str, bool]]:
    """Such as "budget tracker" or "thesis", and whether the speaker calls it their own."""
    for match in _UNDERTAKING.finditer(text):
        before = match[2].split()
        if any(word.lower() in listed("function") or word.lower() in ROLES for word in before):
            continue
        head = text[match.end(2) : match.end()].lower()
        modifiers = [word for word in before[-2:] if word.islower() and word.isalpha() and specifics(word)]
        if modifiers or " " in head or head not in listed("vague_undertakings"):
            yield " ".join([*modifiers, head]), not match[0].lower().startswith("the ")
