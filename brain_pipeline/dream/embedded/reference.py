"""Signs that a sentence cannot be understood without the one before it. The reader learns how far to trust each."""

import re

from brain_pipeline.dream.embedded.themes import theme_words
from brain_pipeline.dream.embedded.words import any_of, listed, specifics

_TIMES = r"morning|afternoon|evening|week|weekend|month|year|summer|winter|spring|past|\w*days?|repo|project|codebase"
_OPENS_WITH_PRONOUN = re.compile(
    r"(?i)(?!(?-i:IT)\b)(?:it|its|thats|they|their|he|his|she|her|both|which"
    rf"|(?:that|this|these|those)(?! (?:{_TIMES}|\w+ I )))\b"
    r"(?!'s been (?:a|my) dream| (?:feels like|turns out|took me|reminds me of))"
)
_POINTS_AT_NOUN = re.compile(r"(?i)(?:this|that|these|those) (?!(?:is|was|are|were|has|one|way|\w+ed|\w+s)\b)")
_PRONOUN = re.compile(
    r"(?i)\b(?!(?-i:IT)\b)(?:it|them|they|him|his|he|she|ones|(?<!^)there(?!'s| is| are| was| were)"
    r"|(?:this|that|these|those|her)"
    r"(?= (?:one|is|was|to|for|in|on|at|with|and|when|because|last|after)\b|'s|\W*$|,| (?-i:[A-Z])\w+\W*$))\b"
)
_DID_IT = re.compile(r"(?i)(?:I|we|an? \w+|my \w+)(?:'ve|'ll)? (?:just |also |\w+ly )?\w+ (?:it|them|him)\b")
# A noun to which a later pronoun could point.
_NOUN = re.compile(r"\b(?i:an?|the|my|our|some|this|that|his|her) \w|\w [A-Z][a-z]|^(?!I\b|We\b)[A-Z]\w+ [A-Z]")
_NAMED_SUBJECT = re.compile(
    r"(?!I\b|We\b|\w+(?:s|ed|ing) )[A-Z]\w+(?:'s)? (?:\w+(?:s|ed)|said|told|found|made|sent|took|wrote|gave|got)\b"
)
_FRAGMENT = re.compile(
    r"(?i)(?:back from|mainly|mostly|not only|like|such as|with|for|nothing|lots|a (?:bit|few|lot)|take a look"
    r"|just (?!\w+ed|call|use|got|had|did|took|went|made)|some(?=(?: \S+){1,7}$)"
    r"|\w+ and (?-i:[A-Z])\w+|\w+ (?:on|at|in|by) (?:the )?\d\w*)\b"
)
_NEVER_ALONE = re.compile(r"(?i)(?:especially|because|since(?=[^,]*$)|check|here's|here is)\b")
_CLAUSE = re.compile(r"(?i)\b(?:i|we|is|are|was|were|has|have|had|\w{3,}ed)\b")
_LEANS = re.compile(r"(?i)(?:we(?! (?:use|have|are|live|need))|the|there|everyone|\w+ing|i (?:also|even|felt))\b")
_ANCHOR = re.compile(
    r"\d|[a-z,] [A-Z][a-z]|\b(?i:yesterday|ago|tomorrow|(?:last|next) (?:week|month|year|night)|"
    r"three|four|five|six|seven|eight|nine|ten|twelve)\b"
)
_OWN = re.compile(r"(?i)\b(?:i|im|ive|my|we|our|me|us)\b")
# People leave out the "I" of "Been baking" and "Took a trip".
_OWN_UNSAID = re.compile(r"(?:Just |Finally |Still )?(?i:been|gonna|got|had|took|went|made|met|[a-z]{3,}ed) ")
_YOU = re.compile(r"(?i)\b(?:you|your|y'all)\b")
_TO_LISTENER = re.compile(
    r"(?i)(?:let['’]s|we (?:should|can|could|must)|don['’]t|keep|stay|make sure|use|try|remember|have|good luck|"
    r"i (?:could|can) help|i (?:totally |completely )?agree|i bet|bet|hope|congrat\w+|nice|great|what an?|love th\w+|"
    r"thanks|sorry|glad|sounds|i can imagine)\b"
    r"|(?!I\b|We\b|My\b)(?:[\w'’-]+ ){1,5}(?:sounds?|looks?|must (?:be|have))\b"
)
_POINTS_AROUND = re.compile(
    rf"(?i)\b(?:like th(?:at|is)|out there|(?<!use )here(?!')|(?:this|these|those)(?! (?:{_TIMES}|one I))|"
    r"(?:at|from|in|of|on|about) that)\b"
)
_HEDGES = re.compile(
    r"(?i)(?:\S+ ){0,3}"
    r"(?:should|could|would|might|maybe|probably|wish|hope|guess|heard|tempted|off to|feel like|\w+['’](?:ll|d))\b"
)
_BARE_VERB = re.compile(
    r"(?i)(?:went|go|goes|going|came|(?:start|finish|end|open|arriv|begin)(?:e?s|ed|ing)?) "
    rf"(?:for the \w+ time|again|yesterday|today|tomorrow|last|next"
    rf"|(?:on|at|in) (?:\d+|{any_of(listed('calendar'))}))\b"
)
_MUSES = re.compile(
    r"(?i)(?:let's|i'll|i will|i think|if i|i've heard|i might|maybe|we (?:can|could|should)|when \w+ are"
    r"|i(?:'d| would)? (?:also )?(?:want|like|don't want) to"
    r"|i (?:can )?(?:see|follow|understand) (?:how|why)|i'm following along)\b"
    r"|(?!I\b|We\b|My\b)[^,]{2,80}? (?:sounds?|seems?|could be|would be|makes? it(?= (?:\w+ )?clear)) \w"
)
_SHOWS_PICTURE = re.compile(
    r"(?i)\b(?:pic|picture|photo|snap)s?\b|^(?:check (?:out|this|it)|(?:take a )?look at|this (?:is|was))\b"
)
_RULE = re.compile(r"(?i)^(?:please |I )?(?:always|never)\b|\bfrom now on\b")
_SETS_UP = re.compile(r"(?i)i'm (?:\w+ )?(?:trying|having|looking)\b|i need (?:to|help)\b")
_SETTLES = re.compile(r"(?i)\b(?:decided|chose|agreed|because|always|never|(?:go|going|stick) with)\b")
_DATE = re.compile(rf"(?i)\b{any_of(listed('calendar'))} \d+(?:, \d{{4}})?")
_FIRST_WORDS = 7


def points_back(text: str) -> bool:
    """It has a pronoun before any noun: "I painted it last year"."""
    text = text.replace("’", "'")
    if _OPENS_WITH_PRONOUN.match(text):
        return not (_POINTS_AT_NOUN.match(text) and is_own(text) and len(specifics(text)) >= 4)
    if _DID_IT.match(text):
        return True
    pronoun = _PRONOUN.search(text)
    before = text[: pronoun.start()] if pronoun else ""
    is_named = pronoun and pronoun[0].lower() in ("he", "she", "him", "his", "her") and _NAMED_SUBJECT.match(text)
    is_early = len(before.split()) <= _FIRST_WORDS and len(specifics(before)) <= 1 and not theme_words(before)
    return bool(pronoun) and is_early and not _NOUN.search(before) and not is_named


def is_fragment(text: str) -> bool:
    """It has no clause of its own, as in "Mainly the roads", or only shows a picture."""
    text = text.replace("’", "'")
    if re.search(r"\b(?:of|at|out) (?:my|our) ", text) and len(theme_words(text)) > 1:
        return False
    if len(text.split()) <= 4 and not is_own(text) and not any(map(str.isalpha, specifics(text) - listed("calendar"))):
        return True
    return bool(_NEVER_ALONE.match(text) or (_FRAGMENT.match(text) and not _CLAUSE.search(text)))


def is_elliptical(text: str) -> bool:
    """A verb with its time and nothing else: "Went for the first time", "Start on 11 May"."""
    return bool(_BARE_VERB.match(text))


def dangles(text: str) -> bool:
    """Somewhere it points at a thing that it never names: "I celebrated by making this", "talking about it"."""
    text = text.replace("’", "'")
    if _POINTS_AROUND.search(text):
        return True
    pronoun = _PRONOUN.search(text)
    before = text[: pronoun.start()] if pronoun else ""
    # In "I took up judo and it helps", the pronoun has a whole clause to point to.
    has_clause = re.search(r"[,–—-] | (?:and|but|so|because|when) ", before) and specifics(before)
    return bool(pronoun) and not (has_clause or _NOUN.search(before) or _NAMED_SUBJECT.match(text))


def leans(text: str) -> bool:
    """It probably goes on with a story: "We hiked and swam", "The view was worth it"."""
    return bool(_LEANS.match(text))


def is_anchored(text: str) -> bool:
    """It has a name, a figure or a date."""
    return bool(_ANCHOR.search(text))


def is_particular(text: str) -> bool:
    """The speaker says a good deal in it, with a figure that is no date."""
    has_figure = any(map(str.isdigit, _DATE.sub("", text)))
    return text.startswith(("I", "My ", "We", "Our ")) and has_figure and len(specifics(text)) >= 6


def is_own(text: str) -> bool:
    return bool(_OWN.search(text) or _OWN_UNSAID.match(text))


def hedges(text: str) -> bool:
    return bool(_HEDGES.match(text))


def muses(text: str) -> bool:
    """How people weigh an assistant's advice, take it in or take it up, short of settling anything."""
    return bool(_MUSES.match(text.replace("’", "'"))) and not _SETTLES.search(text)


def shows_picture(text: str) -> bool:
    return bool(_SHOWS_PICTURE.search(text))


def is_rule(text: str) -> bool:
    """What is always or never so is worth having even with a loose "this" in it."""
    return bool(_RULE.search(text))


def sets_up(text: str) -> bool:
    """How people lead up to a request."""
    return bool(_SETS_UP.match(text.replace("’", "'")))


def is_about_listener(text: str) -> bool:
    you, own = _YOU.search(text), _OWN.search(text)
    is_early = you and (not own or you.start() < own.start() or len(text[own.start() : you.start()].split()) <= 4)
    return bool(is_early or _TO_LISTENER.match(text))


SIGNS = (points_back, is_fragment, dangles, leans, is_anchored, is_own, hedges, is_about_listener)
