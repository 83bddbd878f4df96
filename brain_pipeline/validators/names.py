"""Names in a claim that its evidence does not have."""

import re
from collections.abc import Callable, Iterator

from brain_pipeline.sessions.phrases import folded
from brain_pipeline.validators.grounds import Grounds

_WORD = re.compile(r"[^\W\d_]+")
_OPENS = re.compile(r"""(?:^|(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)[.!?:;(|"“‘«—–*]|\s['-])\s*$""")
_NOT_NAMES = frozenset(
    "i mr mrs ms dr prof am pm user assistant the a an this that these those it he she they we you her his their its "
    "my our your there both each every all some no not one other another in on at by for from with after before "
    "since until as if when while because also now then currently still always never only most "
    "bought built chose found gave got had kept left lost made met paid ran read saw sent sold spent took went won "
    "wrote".split()
)
# A capital says nothing at the start of a sentence, so a word counts there when it acts as the subject.
_CERTAINLY_SUBJECT = re.compile(r"['’]s\b| (?:is|was|has|will)\b|, an? | [a-z]+s (?:the|her|his|their) ")
_PROBABLY_SUBJECT = re.compile(r" (?:[a-z]+(?:[^s\W]s|ed)|had|can|did) ")
_GERMAN = frozenset("und ich nicht ist das ein eine mit für auf wir dem sich mein meine".split())


def unfound_names(statement: str, grounds: Grounds, is_page_name: Callable[[str], bool]) -> Iterator[str]:
    """A short form stands for a full name that the wiki knows: "Aiko" is evidence for the page's "Aiko Tanaka"."""
    for name in _names(statement, grounds, is_page_name):
        words = _WORD.findall(folded(name))
        missing = set(words)
        for text in grounds.naming():
            known = set(_WORD.findall(folded(text)))
            missing = {word for word in missing - known if not _has_form(word, known, grounds.is_english)}
            if not missing:
                break
        if missing and not (len(missing) < len(words) and is_page_name(name)):
            yield name


def _names(statement: str, grounds: Grounds, is_page_name: Callable[[str], bool]) -> Iterator[str]:
    """Each run of capitalised words."""
    runs: list[list[int]] = []
    for word in _WORD.finditer(statement):
        if not word[0][0].isupper() or len(word[0]) < 2 or word[0].lower() in _NOT_NAMES:
            continue
        opens = _OPENS.search(statement[max(word.start() - 6, 0) : word.start()])
        if opens and not (is_page_name(word[0]) or (grounds.is_english and _is_subject(word))):
            continue
        if runs and statement[runs[-1][1] : word.start()] in (" ", "-"):
            runs[-1][1] = word.end()
        else:
            runs.append([word.start(), word.end()])
    # German gives every noun a capital.
    is_german = runs and len(_GERMAN.intersection(_WORD.findall(f"{statement} {grounds.nearby}".lower()))) >= 2
    names = (statement[start:end] for start, end in runs)
    return (name for name in names if not is_german or is_page_name(name))


def _is_subject(word: re.Match[str]) -> bool:
    if _CERTAINLY_SUBJECT.match(word.string, word.end()):
        return not word[0].endswith("ing")
    return not word[0].endswith(("s", "ed", "ing", "ly")) and bool(_PROBABLY_SUBJECT.match(word.string, word.end()))


def _has_form(word: str, known: set[str], is_english: bool) -> bool:
    """Japan and Japanese are one name. So are Kraków and Krakowie, in a language that inflects names."""
    if is_english:
        return (
            any(
                min(len(word), len(other)) >= 4 and (word.startswith(other) or other.startswith(word))
                for other in known
            )
            or word.removesuffix("s") in known
        )
    stem = word[: max(3, len(word) - 4)]
    return any(other.startswith(stem) or word in other for other in known)
