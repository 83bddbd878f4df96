"""A claim that denies what its evidence affirms, or the reverse. English only, and only where it is plain."""

import re

_DENIES = r"(?:\b(?:not|never|no|cannot|dont|doesnt|didnt|cant|wont)|n't)"
# The word that is denied. "Not only" denies nothing, and ", not Tuesday" draws a contrast.
_DENIED = re.compile(
    rf"(?<!, ){_DENIES}(?! (?:only|just|sure|wait|believe|wonder|doubt|matter|objection|problem))"
    r"(?: (?:a|an|the|any|to|be|been|have|really|even|ever|yet|longer|actually|currently|very|going|my|her|his))*"
    r" ([a-z]{3,})"
)
# Anything by which a sentence can be negative, so that a paraphrase is left to the model.
_NEGATIVE = re.compile(
    rf"{_DENIES}\b|\b(?:no(?:ne|body|thing|where|pe|r|n)|neither|nah|without|instead|rather|than|over|only|off|out|"
    r"against|anymore|used to|yet|too|left|ex|former\w*|zero|free|(?:gave|giv\w+) up|"
    r"(?:stop|quit|avoid|cancel|drop|hat[ei]|refus|declin|reject|fail|lack|miss|skip|ban|forbid|prefer|allerg|replac|"
    r"switch|remov|exclud|abandon|ditch|scrap|postpon|den[iy]|los[et]|broke|wrong|stuck|struggl|imposs|"
    r"un(?!t|d|i)|dis(?!c[uo]|t))\w*)\b"
)


def wrong_negation(statement: str, evidence: str) -> str | None:
    statement, evidence = (text.lower().replace("’", "'") for text in (statement, evidence))
    if _DENIED.search(statement) and not _NEGATIVE.search(evidence):
        return "the claim denies something, and its evidence denies nothing"
    if _NEGATIVE.search(statement):
        return None
    affirmed = _stems(_DENIED.sub(" ", evidence))
    for word in _DENIED.findall(evidence):
        if _stems(word) <= _stems(statement) - affirmed:
            return f'the evidence denies "{word}", and the claim does not'
    return None


def _stems(text: str) -> set[str]:
    return {re.sub(r"(?<=\w{3})(?:ing|e?d|e?s|e)$", "", word) for word in re.findall("[a-z]+", text)}
