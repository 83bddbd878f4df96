"""Whether a statement earns a claim of its own. The classifier's judgement is weighed against how much it says."""

import re
from dataclasses import dataclass

from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.labels import is_decision, is_lesson, is_preference, is_rule
from brain_pipeline.dream.embedded.matters import value_odds
from brain_pipeline.dream.embedded.reference import (
    dangles,
    depends,
    is_anchored,
    is_clear_anyway,
    is_fragment,
    is_own,
    leans,
)
from brain_pipeline.dream.embedded.selection import KEEP, Passage
from brain_pipeline.dream.embedded.stance import announces_change
from brain_pipeline.dream.embedded.words import listed, specifics
from brain_pipeline.sessions.phrases import Phrases

# The worth that is enough where something else speaks for a statement, and the worth that needs nothing else.
POSSIBLE = 0.28
CERTAIN = 0.75

_BEYOND_DOUBT = 0.9
# The odds of giving a value that are enough, by the number of other things that speak for a statement.
_VALUE = (0.65, 0.45, 0.22, 0.1)
_VALUE_WORDS = range(4, 17)
# The least probability that a statement stands alone. A third of it does for one with a name or a figure.
_ALONE = 0.45
_CHATTER = 0.6
_STANDING = ("identity", "preference", "instruction", "relation")
_GIVES_VALUE = re.compile(r"(?:My|Our) (?:\w+ ){1,3}(?:is|are|runs|uses|costs)\b")
_PRACTICE = re.compile(r"We (?:use|deploy|host|track)\b")
# How a person sets up a request, or takes up the advice that it got.
_SETS_UP = re.compile(
    r"(?i)I'm (?:also |still |just |kinda |really )?(?:trying|having|getting|looking|feeling|stuck|worried|concerned)\b"
    r"|I(?:'d| would)? (?:also )?(?:want|need|like|don't want) to\b|I think\b|Here's\b"
    r"|I(?:'ve| have) (?:also |already )?(?:tried|checked|used|defined|written|read|been trying)\b"
)
_TAKES_UP = re.compile(r"(?i)(?:I think )?(?:I'll|I will|Let's|Looking forward|We (?:could|can|should))\b")
_PASSING = re.compile(
    r"(?i)I(?:'ve| have) (?:also )?heard\b|I'm (?:also |still )?(?:having (?:some )?(?:trouble|issues)|encountering)\b"
    r"|I'm (?:still )?getting (?:an?|this|the) |I need help\b|I might\b|I'll (?:probably|also)\b"
    r"|(?!I\b|We\b|My\b)[^,]{2,80}? (?:sounds?|seems?) \w|The [^,\d]{3,80} (?:would|can be|will be \w+ing) "
)
_SETTLES = re.compile(
    r"(?i)\b(?:decided|chose|chosen|agreed|completed|finished|because|didn['’]t (?:work|help)|failed|"
    r"(?:go|going|stick) with|my (?:first|own))\b"
)
_THANKS = re.compile(
    r"(?i)(?:\b(?:is|are)|['’]s) (?:exactly|just) what (?:I|we) (?:need|wanted|w\w+ (?:looking|hoping))"
)
_LOST_QUESTION = re.compile(r"(?:Does|Is|Are|Should|Would|Could) (?!I\b)[A-Z][a-z]+ ")
_FIGURE = re.compile(r"\d")
_SUBJECT = re.compile(
    r"(?:I|We|My|Our|The)\b|(?:[\w'’-]+,? ){1,7}?"
    r"(?:is|are|was|has|have|[a-z]{3,}ed|[a-z]{2,}s (?:at|on|in|through|against))\b"
)
_SUPPOSES = re.compile(r"(?i)\b(?:if|say|would|could|might|maybe|think|guess)\b|[=≡^×]")
_PROPER_NAME = re.compile(r"[a-z,] [A-Z][a-z]")


@dataclass(frozen=True, slots=True)
class Setting:
    # Topics that the owner wants remembered.
    favoured: Phrases
    is_note: bool


def is_wanted(passage: Passage, setting: Setting) -> bool:
    text, worth = passage.text, passage.worth
    substance = len(specifics(text)) + is_anchored(text)
    if text.isupper():
        return False
    if setting.favoured.found_in(text):
        return worth >= POSSIBLE / 2
    if setting.is_note or says_who(text) or _is_worded_to_last(text):
        return worth >= POSSIBLE and substance > 0
    if is_of_the_task(passage) or _is_idle(passage):
        return False
    if _gives_value(text):
        return worth >= POSSIBLE * 0.7
    least = 1 if passage.label in _STANDING and worth > CERTAIN else 2
    return worth >= KEEP and substance >= least + (leans(text) and not is_anchored(text))


def gives_plain_value(passage: Passage) -> bool:
    """A value that is left out would leave the one before it standing, so it is kept however it is worded."""
    text = passage.text
    if len(text.split()) not in _VALUE_WORDS or not specifics(text) or text.isupper() or is_of_the_task(passage):
        return False
    odds = value_odds(text, passage.vector)
    if odds < _BEYOND_DOUBT and (text.split()[0].lower() in listed("orders") or text.endswith("please.")):
        return False
    if passage.worth < _VALUE[-1] or (odds < _BEYOND_DOUBT and passage.worth < KEEP and _is_idle(passage)):
        return False
    signs = announces_change(text) + (is_own(text) or is_anchored(text)) + (passage.worth >= 0.5)
    return odds >= _VALUE[signs] and (signs > 1 or not is_fragment(text))


def states_nothing(text: str) -> bool:
    """Thanks for an answer, or a question without its mark."""
    return bool(_THANKS.search(text) or _LOST_QUESTION.match(text))


def is_vague(passage: Passage) -> bool:
    """Whether it points at something unnamed, and says too little besides."""
    text = passage.text
    is_exempt = passage.label in ("instruction", "preference") or says_who(text) or is_clear_anyway(text)
    return dangles(text) and len(specifics(text)) + 2 * is_anchored(text) < 5 and not is_exempt


def is_of_the_task(passage: Passage) -> bool:
    """Whether it only sets up what is being asked: "I'm trying to centre a div", with no figure and no outcome."""
    text = passage.text.replace("’", "'")
    if _SETTLES.search(text) and not text.startswith("I'll probably"):
        return False
    if _PASSING.match(text):
        return not re.search(r"[%$£€]", text)
    if _TAKES_UP.match(text):
        return len(specifics(re.sub(r"\d", "", text))) < 5 or not is_anchored(text)
    if _FIGURE.search(text):
        return False
    if "```" in passage.turn.text:
        return passage.worth < CERTAIN or bool(_SETS_UP.match(text)) or text.startswith(("I've", "I also"))
    return bool(_SETS_UP.match(text)) and passage.worth < (CERTAIN if _PROPER_NAME.search(text) else _BEYOND_DOUBT)


def _is_idle(passage: Passage) -> bool:
    """Whether it is chatter or a loose end, and neither settles nor changes anything."""
    text = passage.text
    least = _ALONE / 3 if is_anchored(text) else _ALONE
    is_loose = passage.footing.chatter > _CHATTER or (passage.footing.alone < least and not depends(text))
    return is_loose and not (_SETTLES.search(text) or announces_change(text) or is_lesson(text))


def _gives_value(text: str) -> bool:
    """A full clause that gives something a figure or a name, or says that it has changed."""
    has_subject = (
        bool(_SUBJECT.match(text) or is_own(text)) and len(text.split()) >= 3 and bool(specifics(_FIGURE.sub("", text)))
    )
    return has_subject and (is_anchored(text) or announces_change(text)) and not _SUPPOSES.search(text)


def _is_worded_to_last(text: str) -> bool:
    """A rule, a choice with its reason, a liking, or a value given to something of the speaker's own."""
    gives_value = bool(_PRACTICE.match(text) or (_GIVES_VALUE.match(text) and is_anchored(text)))
    return is_rule(text) or is_decision(text) or gives_value or (is_preference(text) and len(specifics(text)) > 1)
