"""Attributes that have one value at a time, such as where someone lives, and whose they are."""

import re
from collections.abc import Iterator
from functools import lru_cache

from brain_pipeline.dream.embedded.names import KIN, ROLES
from brain_pipeline.dream.embedded.words import any_of, listed, specifics, terms

# The holder of the speaker's own attributes.
SELF = ""

_NAME = r"(?:the )?(?P<value>(?-i:[A-ZÀ-Þ][\w'&-]*(?:,? (?:& )?[A-ZÀ-Þ][\w'&-]+){0,4}))"
_TRADE = r"(?P<value>(?:[\w/-]+ ){0,3}?[\w/-]+)(?= (?:at|in|on|for|with|now|as|and|who|these)\b|[,.!]|$)"
_DWELLING = r"(?:an? |the )?(?:\w+ )?(?:flat|apartment|house|studio|place|room|home)"
# What follows a subject such as "I", "Noor" or "my sister".
_PREDICATES = {
    "home": r"(?:(?:lives?|living|based|settled|(?<=ve )lived) in|settled into|"
    r"(?:moved|relocated|ended up moving)(?: back| house)?"
    rf"(?: from (?:\w+ ){{1,3}}?)? ?to|(?:rents?|bought|moved into) {_DWELLING} in) {_NAME}",
    "employer": rf"(?:(?:works?|working|teach(?:es)?(?: \w+)??|employed)(?: as [\w -]{{3,40}}?)? (?:at|for|by)|"
    r"joined(?![\w ]{1,40} (?:club|gym|choir|team|society|association|group)\b)|"
    rf"started(?: work(?:ing)?| a (?:new )?job| my new job)? at|(?<='m |am |is )an? [\w -]{{3,40}}? at) {_NAME}",
    "job": rf"(?:(?:works?|working) as (?:an? |the )?|promoted to |(?:(?<='m |am |im )|(?<=now ))an? ){_TRADE}",
    "diet": r"(?:(?<='m |am |im |is )|(?:gone|went|become|became) )(?:an? )?(?:\w+ly )?"
    r"(?P<value>vegan|vegetarian|pescatarian)",
    "car": rf"drives? an? (?:\w+ )??{_NAME}",
    "manager": rf"reports? to {_NAME}",
    "age": r"(?:(?<='m |am |im )|turned )(?P<value>[1-9]\d)(?= years old|[,.!](?!\d)| and| now|$)",
}
# Whole phrases, about the speaker.
_PHRASES = {
    "home": rf"\b(?:(?:my|our) (?:new )?(?:flat|apartment|house|home) is(?: now)? in|^home is(?: now)?) {_NAME}",
    "address": r"\b(?:my|our) (?:new )?address\b[^\d.]{1,20}(?P<value>\d[\w ]{3,40})",
    "employer": rf"\bmy (?:new )?(?:employer is(?: now)?|job at) {_NAME}",
    "manager": rf"\bmy (?:new )?(?:manager|boss) is(?: now)? {_NAME}",
    "favourite": r"\bmy favou?rite (?P<of>\w+(?: \w+)?) is (?:now )?(?P<value>[\w' -]{2,40})",
    "name": rf"(?:\bcall me|\bmy name is|\bI go by) {_NAME}",
}
_PREDICATE_PATTERNS = {name: re.compile(rf"\b{pattern}", re.IGNORECASE) for name, pattern in _PREDICATES.items()}
_PHRASE_PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _PHRASES.items()}
_AUXILIARIES = re.compile(
    r"(?i)(?:'(?:m|ve|s|re)|\b(?:am|is|are|has|have|been|got|now|just|still|finally|currently|recently|actually|"
    r"officially|(?:quit|left|resigned)(?: \w+){0,2} and)|[ ,])*$"
)
_TRADE_ENDING = re.compile(r"(?:er|or|ist|ian|ant|ent|eur|ic|yst|ect|nurse|chef|barista|coach|pilot|lead|gp|vet)$")
_NO_TRADE = frozenset(
    "beginner believer lover member owner parent mother father runner swimmer reader gamer supporter sucker drinker "
    "smoker learner sleeper eater riser perfectionist optimist volunteer survivor cyclist hiker climber walker".split()
)
_SOMEONE = re.compile(rf"(?i)\b{any_of(ROLES)}s?\b")
_INTRODUCTION = re.compile(
    r"(?:^|, )(?:I'm|I am|Im) (?:[A-Z][a-z]+\b|allergic|\w+ intolerant|married|single|divorced|retired|"
    r"originally|from [A-Z]|an? \d\d-year)|^I (?:speak|was born|grew up)\b"
    r"|\b(?:I|[Ww]e)(?:'ve| have)? (?:\w+ ){0,2}(?:moved|moving|relocated) (?:house|to (?:the \w+ \w+ )?[A-Z])"
    r"|\bI(?:'ve| have)? (?:just )?(?:retired|resigned|got married)\b|\bI work as\b|\bmy (?:new )?employer\b"
    r"|\bI \w+ at [A-Z][\w ]+ now\b|\b(?:is|been) home (?:now|since)\b"
)
_ON_PROFILE = ("home", "address", "employer", "job", "diet", "age", "name")


def attributes(text: str) -> Iterator[tuple[str, str, frozenset[str]]]:
    """Each attribute that `text` gives a value: whose it is, its name, and the value's terms."""
    for name, pattern in _PREDICATE_PATTERNS.items():
        for match in pattern.finditer(text):
            holder = _holder(text[: match.start()])
            if holder is not None and (value := _value(name, match["value"])):
                yield holder, name, value
    for name, pattern in _PHRASE_PATTERNS.items():
        for match in pattern.finditer(text):
            if value := _value(name, match["value"]):
                yield SELF, " ".join(filter(None, [name, match.groupdict().get("of")])).lower(), value


@lru_cache(maxsize=512)
def says_who(text: str) -> bool:
    """Whether it says who the speaker is, and so belongs on their profile."""
    text = text.replace("’", "'")
    own = any(holder == SELF and name in _ON_PROFILE for holder, name, _ in attributes(text))
    return own or bool(_INTRODUCTION.search(text))


def others_in(text: str) -> set[str]:
    """The relatives and colleagues that `text` speaks of."""
    return {KIN.get(word.lower(), word.lower()) for word in _SOMEONE.findall(text)}


def _value(name: str, wording: str) -> frozenset[str]:
    if name == "job":
        last = wording.lower().split()[-1]
        is_trade = _TRADE_ENDING.search(last) and last not in _NO_TRADE and specifics(last)
        return frozenset(terms(wording) if is_trade and not wording.startswith(("bit ", "little ")) else ())
    return frozenset(terms(" ".join(word for word in wording.split() if word.lower() not in listed("calendar"))))


def _holder(before: str) -> str | None:
    """The subject that ends `before`. None if it is not a person."""
    tail = before[-80:]
    words = _AUXILIARIES.sub("", tail, count=1).split()
    if not words or words[-1].lower() in ("i", "we", "im", "ive") or words[-1][-1] in ".!":
        return SELF
    if words[-1].lower() == "and":
        return SELF if re.match(r"(?:I|We)\b", before) and not others_in(before) else None
    if words[-1].lower() in ROLES:
        return KIN.get(words[-1].lower(), words[-1].lower())
    if not words[-1].istitle() or not specifics(words[-1]):
        return None
    has_surname = len(words) > 1 and words[-2].istitle() and bool(specifics(words[-2]))
    return " ".join(words[-2:] if has_surname else words[-1:]).lower()
