"""Numbers in a claim that its evidence does not have."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
# These show a number in evidence, but are too loose to be held against a claim.
_IMPLIED = {word: n for n, word in enumerate("first second third fourth fifth sixth seventh eighth".split(), 1)} | {
    **dict.fromkeys(["a", "an", "once"], 1),
    **dict.fromkeys(["both", "couple", "pair", "twice", "fortnight"], 2),
    **dict.fromkeys(["dozen", "noon", "midday"], 12),
    "hundred": 100,
    "thousand": 1000,
}
_SCALES = {"hundred": 100, "k": 1000, "thousand": 1000, "grand": 1000, "万": 10**4, "m": 10**6, "million": 10**6}
_NUMBER = re.compile(
    rf"(?:(?P<digits>\d{{1,30}}(?:[.,:]\d{{1,30}}| \d{{3}}(?!\d)){{0,8}})"
    rf"|\b(?P<word>{'|'.join(sorted(_VALUES, key=len, reverse=True))})(?:[ -](?P<unit>{'|'.join(_SMALL[1:10])}))?\b)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)}|pm)(?![a-z]))?"
)


def unfound_numbers(statement: str, evidence: str) -> Iterator[str]:
    """Spelling does not count: 14,000 is 14k and fourteen thousand, and 3pm is 15:00."""
    # "One" is more often a pronoun.
    claimed = [match for match in _NUMBER.finditer(_plain(statement)) if match[0] != "one"]
    known = numbers_in(evidence) if claimed else set()
    for match in claimed:
        # Digits after a space may be a number of their own.
        apart = (match["digits"] or "").split(" ")
        if not _forms(match) & known and not (len(apart) > 1 and known.issuperset(map(_canonical, apart))):
            yield match[0]


def numbers_in(text: str) -> set[str]:
    text = _plain(text)
    found = {str(_IMPLIED[word]) for word in _IMPLIED.keys() & set(re.findall("[a-z]+", text))}
    for match in _NUMBER.finditer(text):
        digits = match["digits"] or ""
        found |= _forms(match) | set(map(_canonical, digits.split(" ")))
        # The parts of a time, a version, a list or a date such as 3.5.2026.
        if not re.fullmatch(r"\d{1,3}(?:,\d{3})+", digits):
            found |= {*map(_canonical, re.split("[.,: ]", digits)), _canonical(".".join(digits.split(".")[:2]))}
    return found


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower()
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def _canonical(digits: str) -> str:
    number = re.sub("[,:]", ".", re.sub(r"(?<=\d)[., ](?=\d{3}(?!\d))", "", digits))
    return re.sub(r"^0+(?=\d)|\.0+$", "", number)


def _forms(match: re.Match[str]) -> set[str]:
    word = match["word"]
    number = str(_VALUES[word] + _VALUES.get(match["unit"], 0)) if word else _canonical(match["digits"])
    forms = {number}
    whole, point, rest = number.partition(".")
    if match["scale"] == "pm":
        forms.add(f"{int(whole) + 12}{point}{rest}")
    elif ":" in match[0] and 12 < int(whole) < 24:
        forms.add(f"{int(whole) - 12}{point}{rest}")
    elif match["scale"] and "." not in rest:
        forms.add(_canonical(f"{Decimal(number) * _SCALES[match['scale']]:.2f}"))
    return forms
