"""The people, places, organisations and pieces of work that a statement names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from brain_pipeline.dream.embedded import linear
from brain_pipeline.dream.embedded.themes import is_theme_word
from brain_pipeline.dream.embedded.words import any_of, is_foreign, listed, specifics, table
from brain_pipeline.models.embeddings import Embedder

KIN = {word: relation for relation, words in table("kin").items() for word in words}
ROLES = frozenset(KIN) | listed("colleagues") | listed("friends") | listed("pets")

# Amid English, a word in a script without capitals is taken as if it had one: Hebrew, Arabic, kana, Han and Hangul.
_INITIAL = r"[A-ZÀ-ÖØ-ÞĀ-Ž\u0391-\u03a9\u0400-\u042f\u05d0-\u05ea\u0620-\u06d3\u3041-\u9fff\uac00-\ud7a3]"
_WORD = rf"{_INITIAL}(?:\w|[-'.&](?=[A-Z])|-(?=[a-z]{{2,4}}\b)|\.js)*"
_RUN = re.compile(
    rf"(?<![\w@`/#.-])(?:(?:Dr|Mrs?|Ms|Prof|St)\. )?{_WORD}(?: (?:(?:&|de|van|von|da|al) )?{_WORD}){{0,4}}"
)
_ROLE_BEFORE = re.compile(rf"(?i)\b({any_of(ROLES)})(?:'s name is|,| is| named| called)? $")
_ROLE_AFTER = re.compile(rf"(?i)(?:,| is|'s)(?: who(?:'s| is))? (?:my|our) (?:[\w-]+ ){{0,2}}({any_of(ROLES)})\b(?!')")
# In a statement that is not in English, only a title or a word for a tie shows where a name is.
_FOREIGN_NAME = re.compile(
    r"(?<![\u4e00-\u9fff])(?!皆|奥|息子|娘|母|父|兄|姉|客|医者)"
    r"([\u4e00-\u9fff]{1,4}|[\u30a1-\u30fc]{2,10})(?:さん|先生|くん|ちゃん)"
    r"|(?:朋友|同事|老板|经理|妻子|丈夫|女儿|儿子|[姐妹哥弟]{2})叫?+(?![们的是在和说有要也都今明昨下])"
    r"([\u4e00-\u9fff]{2,3}?)(?=[是在住说的下今明昨，。])"
    r"|\b(?:صديقي|صديقتي|زميلي|زميلتي|أخي|أختي|زوجي|زوجتي|ابني|ابنتي|مديري) "
    r"(?!ال|[يت]\w{3})(\w{3,})"
)
_RELATIVE = re.compile(
    r"(?<!\b[Hh]is )(?<!\b[Hh]er )(?<!heir )(?<!['’]s )(?<!\b[Tt]he )(?<!\ba )"
    r"\b(?:Dad(?:dy)?|M[uoa]m(?:my)?|Mama|Papa|Nan(?:n?a)?|Gran(?:ny|d?dad|dma|dpa)?)\b(?! (?!I\b)[A-Z])"
)
_NAMING = re.compile(r"(?i)\b(?:calls? (?:her|him|them)|goes by|known as|nicknamed) $")
# Words before and after a name that hint at its kind, and how much each hint adds to the classifier's probability.
_HINTS = [
    ("person", r"(?:met|told|asked|ask|named|(?:agreed|meeting|call|talked|spoke) (?:with|to)) $", "", 0.4),
    ("person", "", r",? (?:who|s?he)\b|'s (?:advice|feedback|birthday|wife|husband)| and I\b", 0.7),
    ("person", "", r" (?:\w+ly |just )?(?:said|says|told|thinks|wants|asked|lives|loves|likes|prefers|wrote)\b", 0.5),
    ("person", "", r" (?:suggested|recommended|helped|agreed|owns|works at|is going to)\b", 0.4),
    ("place", r"(?:in|near|visit\w*|(?:trip|moved?|fly|flew|went|back) to) $", "", 0.5),
    ("organisation", r"(?:at|joined|work\w* for|employer is) $", "", 0.4),
    ("organisation", "the $", r" (?:members|team|staff|board|office)\b", 0.9),
    ("product", r"(?:us(?:e|es|ed|ing)|via|(?:install|download)\w*|my|my new) $", "", 0.6),
    ("product", r"(?:the|an?|on|through) $", "", 0.35),
    ("product", "", r" (?:app|series|account|subscription)\b", 0.9),
    # The author of a book is not someone whom the speaker knows.
    ("other", r"(?:[\"”]|series|books?|novels?|narrated|written|directed) by $", "", 2.0),
    ("other", "", r"(?:'s (?:\w+ )?(?:stories|novels?|books|poems|songs|albums?|films|movies)| writes| sings)\b", 1.5),
    ("product", r"(?<!\w)[\"“](?:The |An? )?$", r",?[\"”]", 1.2),
    ("product", "", r" v?\d+\.\d", 0.9),
]
# A name's kind is left open below this, for its other mentions to settle.
_SURE = 0.72
UNSURE = "entity"
_WORK_BEFORE = re.compile(
    r"(?i)\b(?:(?:calling|call|named|renamed) it|project(?: is)?(?: called| named)?|codenamed?) $"
)
# Whoever an idea is named after is not someone whom the speaker knows.
_NAMED_AFTER = re.compile(rf"(?:'s(?: \w+)??)? (?i:{any_of(listed('ideas'))})\b")
_WORK_AFTER = re.compile(r" (?:project|migration|rollout|launch|initiative|budget|report|roadmap)\b")
_MAKING = re.compile(r"(?i)\b(?:writ(?:e|ing)|wrote|build|built|develop|design|publish|launch|draft|working on)")
_SAME_WORK = {"biz": "business", "site": "website", "shop": "store", "programme": "program"}
_UNDERTAKING = re.compile(
    r"(?i)\b(?:(my|our)|the|(?:on|building|writing|developing|launch\w*|open\w*|start\w*|planning) an?) "
    rf"((?:[\w-]+ ){{0,4}}?){any_of(listed('undertakings'))}\b(?: {any_of(listed('undertakings'))}\b)?(?!-)"
)


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    # person, place, organisation, project, product or UNSURE.
    kind: str
    # What the speaker calls a person: "sister", "manager".
    role: str | None = None
    # It is given as another name for someone named before it.
    is_nickname: bool = False
    # It is given as the name of a piece of work.
    is_christened: bool = False


def find_names(text: str, embedder: Embedder | None) -> list[Name]:
    text = text.replace("’", "'")
    found = (_typed(text, start, end, embedder) for start, end in capitalised(text))
    names = {name.text: name for name in found if name}
    ideas = [name for name in names if "'s " in name]
    return [name for text, name in names.items() if text in ideas or not any(text in idea for idea in ideas)]


def gives_name(text: str) -> bool:
    """Such as "We're calling it Tidelines" or "Everyone calls her Mina"."""
    before = (text[max(0, start - 40) : start] for start, _ in capitalised(text))
    return any(_WORK_BEFORE.search(each) or _NAMING.search(each) for each in before)


def with_relatives(text: str, names: list[Name]) -> list[Name]:
    """The names and any "Dad" or "Nan" that is used as one, in the order in which `text` has them."""
    relatives = [Name(word, "person") for word in dict.fromkeys(_RELATIVE.findall(text))]
    if not relatives:
        return names
    return sorted({name.text: name for name in names + relatives}.values(), key=lambda name: text.find(name.text))


def find_foreign_names(text: str) -> list[Name]:
    return [Name(name, "person") for name in dict.fromkeys(map("".join, _FOREIGN_NAME.findall(text)))]


def capitalised(text: str) -> Iterator[tuple[int, int]]:
    """Runs of capitalised words, without the dates and the ordinary first word of a sentence that they may hold."""
    for run in _RUN.finditer(text):
        start, words = run.start(), run[0].split(" ")
        while words and (_is_no_name(words[0]) or (start == run.start() and _is_plain_opening(text, start, words))):
            start += len(words.pop(0)) + 1
        words = words[: next((at for at, word in enumerate(words) if _ends_name(word, at)), None)]
        if words:
            yield start, start + len(" ".join(words))


def _ends_name(word: str, place: int) -> bool:
    return word[0].isupper() and (_is_no_name(word) or (place > 0 and word in listed("titles")))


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
    if (len(name) < 3 and name.isupper()) or re.fullmatch(r"\w\d*", name):
        return None
    if idea := _NAMED_AFTER.match(after):
        return Name(name + idea[0], "product")
    if words[-1] in listed("organisations") or (len(words) > 2 and set(words) & listed("organisations")):
        return Name(name, "organisation") if len(words) > 1 else None
    if words[-1] in listed("places"):
        return Name(name, "place") if len(words) > 1 else None
    if _WORK_BEFORE.search(before) or (words[0] == "Project" and len(words) == 2):
        return Name(name, "project", is_christened=True)
    if words[0].rstrip(".") in listed("titles") or words[0].lower() in ROLES:
        return Name(" ".join(words[1:]), "person") if len(words) > 1 else None
    if _NAMING.search(before):
        return Name(name, "person", is_nickname=True)
    # The classifier knows only names in the Latin script.
    odds = {"other": 0.0, "person": _SURE / 2} if is_foreign(name) else dict(_odds(name, embedder))
    role = _ROLE_BEFORE.search(before) or _ROLE_AFTER.match(after)
    if role and len(words) <= 3 and not name.isupper() and (odds.get("product", 0) < 0.6 or role[1] in listed("pets")):
        return Name(name, "person", role[1].lower())
    kind = _likeliest(name, before, after, odds, _SURE if embedder else _SURE / 2)
    if kind == UNSURE and _WORK_AFTER.match(after) and before.lower().endswith("the "):
        return Name(name, "project")
    if kind == UNSURE and len(words) > 1 and before.lower().endswith(("the ", "my ")):
        return Name(name, "product")
    return Name(name, kind) if kind != "other" else None


def _likeliest(name: str, before: str, after: str, odds: dict[str, float], sure: float) -> str:
    for kind, hint_before, hint_after, weight in _HINTS:
        if re.match(hint_after, after) and re.search(rf"(?i)(?:^|\b|(?=\W)){hint_before}", before):
            odds[kind] = odds.get(kind, 0.0) + weight
    if " " in name and any(map(is_theme_word, name.split())):
        odds["product"] = odds.get("product", 0.0) + odds.pop("person", 0.0) + odds.pop("organisation", 0.0)
    if before.lower().endswith(("the ", "a ", "an ")) or name.isupper() or re.search(r"\d|[a-z][A-Z]\w+[A-Z]", name):
        odds["person"] = 0.0
    # Many makes and models sound like a person's full name.
    odds["person"] = odds.get("person", 0.0) - 0.15 * (" " in name)
    kind = max(odds, key=odds.__getitem__)
    return kind if odds[kind] >= sure else UNSURE


@lru_cache(maxsize=4096)
def _odds(name: str, embedder: Embedder | None) -> dict[str, float]:
    return linear.load("names").odds(["<bias>"], embedder.embed([name])[0]) if embedder else {"other": 0.0}


def find_undertakings(text: str) -> Iterator[tuple[str, bool]]:
    """Such as "budget tracker" or "thesis", and whether the speaker calls it their own."""
    for match in _UNDERTAKING.finditer(text):
        before = match[2].removeprefix("own ").split()
        if any(word.lower() in listed("function") or word.lower() in ROLES for word in before):
            continue
        head = " ".join(_SAME_WORK.get(word, word) for word in text[match.end(2) : match.end()].lower().split())
        modifiers = [word for word in before[-2:] if word.islower() and word.isalpha() and specifics(word)]
        if head.split()[-1] in listed("pastimes") and not _MAKING.search(text):
            continue
        if modifiers or " " in head or head not in listed("vague_undertakings"):
            yield " ".join([*modifiers, head]), not match[0].lower().startswith("the ")
