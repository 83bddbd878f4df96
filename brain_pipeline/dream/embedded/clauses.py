"""The statements in a turn, cut free of the greetings, requests and pasted text around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from brain_pipeline.dream.embedded.words import any_of, listed, specifics
from brain_pipeline.sessions.sentences import Span, sentence_spans

# Past these, text was pasted and not typed.
_LONGEST_SENTENCE = 900
_MOST_SENTENCES = 200
_LONGEST_ALLUSION = 10

_I = r"(?:i|we|my|our|im|ive)\b"
_QUESTION = (
    r"(?:(?:can|could|would|will|should|shall|do|does|did|is|are|was|were|am|have|has)(?:n't)? "
    r"(?:you|u|i|we|it|that|this|there|they|he|she|the|my|these|someone|anyone)\b"
    r"|(?:can't (?:we|you)|what|how|why)(?:'?s|'re|'d)?\b(?! (?:i|we)\b)"
    r"|(?:where|who|when|which \w+|which) (?:should|would|do|can) (?:i|we|you)\b"
    r"|any (?:good|(?:\w+ )?(?:tips|ideas?|advice|thoughts|suggest|recommend)))"
)
_ORDER = rf"{any_of(listed('orders'))} (?:me|us|it|that|this|the|an?|my|him|her|them|you|if|some|out|\w+ me)\b"
_GIVEN = (
    r"(?:especially )?(?:considering|given|since|because|seeing as|now that|as)(?: that)? "
    rf"(?={_I}|(?-i:[A-Z][a-z]+) [a-z]+ed )"
)
_BOUNDARY = re.compile(
    rf",? (?=(?:and|but|so|or)(?: then| also| now)?,? (?:(?:i|we|im|you|here's)\b|{_QUESTION}|please))"
    rf"|, (?=(?:and|so)(?: also)? (?:{_ORDER}|no |if ))"
    rf"|, (?=(?:(?:and|but|so) )?(?:{_I}|(?:it|they|he|she|this|that's|here's|here is|you|let's|please|thanks)\b"
    rf"|{_QUESTION}|{_ORDER}|{_GIVEN})|which (?:is|was) (?:so |really |a )?\w+\W*$|right\?|like this)"
    rf"| (?={_GIVEN})| [-–—]+ |[—;] ?|(?<=[a-z])[-–] |: (?=\D)",
    re.IGNORECASE,
)
_JOINER = re.compile(r"(?:(?:and|but|so(?! far| much| many)|or|then|also|like|maybe),? )*", re.IGNORECASE)
_ASKS = re.compile(
    rf"{_QUESTION}|you know\W*$|right\?"
    r"|(?:does|is|are|should|would|could) (?-i:[A-Z][a-z][\w-]*) "
    r"|.*(?:\bis|\bare|'s) (?:exactly|just) what (?:i|we) (?:need|wanted|w\w+ (?:looking|hoping))"
    r"|(?:recommend|suggest|find|show) (?:me|us) (?:an?|some)\b"
    r"|i (?:also )?need an? (?:\w+ )?(?:sentence|letter|message|list|template|script)\b"
    r"|here(?:'s| is| are) (?:what|how|(?:\w+ ){1,3}(?:code|example|snippet|implementation|point|function))"
    r"|here's (?:my|the) (?:\w+ ){0,2}(?:config|setup|query|error|output|schema)"
    r"|i(?:'m| am| was) (?:\w+ )?wondering (?:if|how|wh)|i'd (?:love|like) to see",
    re.IGNORECASE,
)
# After a statement these begin a request. By themselves they may be a standing instruction.
_ORDERS = re.compile(rf"{_ORDER}|please\b|no \w+.* please|here's|if .*(?:let me know|please)", re.IGNORECASE)
# Before a statement these are a request, and never a standing instruction.
_ERRAND = re.compile(r"(?i)(?:please )?(?:draft|write (?:an?|to)|tell (?!me)|help me|redo|update (?:my|the)) ?")
_STANDING = re.compile(r"(?i)\b(?:always|never|from (?:now|here) on|in future|going forward|every time|whenever)\b")
# A request in the form of a statement.
_WONDERS = re.compile(
    r"(?:i(?:'m|'d|'ve been| am| was)?|im) (?:(?:just|still|also|now|kinda|sorta|really|a bit|a little) )*"
    r"(?:not (?:\w+ )?sure|unsure|wonder|curious|stuck|hoping you|don't know (?:how|if|wh)"
    r"|(?:want|wanna|need|like|love|trying)(?: to)? (?:make sure|know|ensure|understand|figure|see|check|confirm)"
    r"|(?:need|want|looking for|could use|appreciate) (?:some |your |a )?(?:help|advice|guidance|tips|suggestions)"
    r"|having (?:some )?trouble (?:underst|figur|wrapp|getting))",
    re.IGNORECASE,
)
_FRETS = re.compile(r"(?i)i(?:'m| am) (?:\w+ ){0,2}(?:worried|concerned|hoping|struggling|stressed|anxious)\b")
_GIVENS = re.compile(_GIVEN, re.IGNORECASE)
_ALLUDES = re.compile(r"(?i)(?:my|our) (?!.*(?:[$£€¥%]|\b(?:is|are|was|were|has|have|had|\w{3,}ed)\b))")
_DEPENDENT = re.compile(r"(?i)(?:when|whenever|if|unless|while|although|after|before|once|since|as|because|even)\b")
_OWN = re.compile(rf"(?i)\b(?:{_I}|me\b|us\b)")
_OWN_CLAUSE = re.compile(r"(?i)(?:i|we|im|ive)\b|(?:my|our) (?:\w+ ){1,3}(?:is|are|was|has|have)\b")
_SUPPOSES = re.compile(r"(?i)\b(?:if|whether)\b[^,;—–]* $")
_YOU = re.compile(r"(?i)\b(?:you|your|y'all)\b")
# "…but I turned it down" is made of small words, and undoes what came before it.
_REVERSES = re.compile(
    r"(?i)\b(?:not|no|against|down|anymore|failed|instead|too|as well|change of|correction|this once)\b|n't\b"
)
_PARTICULAR = re.compile(r"[$£€¥%]|[a-z,] [A-Z][a-z]")
_OPENER = any_of(listed("openers"))
# These need no comma after them.
_PLAIN_OPENER = r"(?:and|but|so(?! far| much| many)|also|oh|yeah|yep|btw|fyi|ok|okay|anyway|plus|hey|wow|meanwhile)\b"
_FRAME = (
    r"(?:i )?(?:just )?wanted to (?:let you know|tell you|share|mention)(?: that)?(?= (?:i|we|my)\b)"
    r"|(?:please )?(?:remember|note|add|don't (?:let me )?forget)(?: that| (?=the |my |i |we ))|as i (?:said|mentioned)"
    r"|(?:[\w' ]{0,40} )?since (?:we (?:last )?(?:spoke|talked|chatted)(?: last)?"
    r"|(?:our|the) last (?:chat|talk|call|convo\w*))(?:,| ?[-–—]| (?=i))"
    r"|just wanted to [\w' ]{5,60}[-–—:] ?(?=i)|(?:hope|glad) [^,.!-]{3,30}[,-]|mention [\w ]{3,20},|i mean,?(?= i)"
    r"|speaking of which|in (?:other|better) news|given that(?= i)|for background,"
)
_OPENING = re.compile(
    rf"(?:(?:{_OPENER}(?:,? (?-i:[A-Z][a-z]+))?(?:[,!:.…]+| ?[-–—])|{_PLAIN_OPENER}|{_FRAME})[, ]*"
    r"|[^\w\"“'`($£€¥#@./]){0,12}",
    re.IGNORECASE,
)
_ATTACHMENT = re.compile(r"\[(?:image|photo|file|attachment|video|audio|pasted)\b[^\]\n]{0,500}\]", re.IGNORECASE)
_PICTURE = re.compile(r"(?i)\[(?:image|photo): [^\]\n]{10,150}\]")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?(?= ?[A-Z]|$)")
# What follows one of these is somebody else's words, or make-believe.
_HANDS_OVER = re.compile(
    r"(?i)\b(?:translate|proofread|rewrite|reword|rephrase|shorten|summari[sz]e|paraphrase|reply to|respond to|"
    r"(?:edit|correct|improve|polish|check|review|read|fix) (?:this|the following)|wrote|sent(?: me)?(?: this)?|"
    r"(?:this|following|an?|the|his|her|their) (?:e-?mail|message|article|text|post|letter|passage|review))\b"
    r"[^:\n]{0,80}:(?:\s|$)"
    r"|\b(?:draft|message|e-?mail|letter)\b[^\n]{0,80}\n+\W*(?:hi|hey|hello|dear) \w+[,!]|: \"(?:hi|hey|hello|dear) "
    r"|(?:^|[.!?,] )(?:let's |please )?(?:pretend|suppose|imagine (?:that|you|i|we)|role-?play|act as|you are an?)\b"
)
_NOT_PROSE = re.compile(r"[{}]|;$|=>|==|^\s*[>$|<]|^\W*\d\d:\d\d:\d\d|^\d{4}-\d\d-\d\d[ T]\d|\):$|^\S+ = |[∂∫∬∭∑].*=")


@dataclass(frozen=True, slots=True)
class Sentence:
    span: Span
    # None in a question, a request or a greeting.
    statements: list[Span]


def typed_sentences(text: str, listeners: Sequence[str] = ()) -> Iterator[Sentence]:
    """`listeners` are the names by which others in the session may be addressed."""
    # Every change keeps the length, so that places in the copy are places in the text.
    plain = without_attachments(text).replace("’", "'")
    plain = _EMOJI.sub(lambda match: "\n" * len(match[0]), plain)
    if handed := _HANDS_OVER.search(plain):
        plain = plain[: handed.start()]
    for start, end in sentence_spans(plain, code=False)[:_MOST_SENTENCES]:
        if end - start <= _LONGEST_SENTENCE and not _NOT_PROSE.search(plain[start:end]):
            yield Sentence(
                (start, end), list(_runs(plain, *_unaddressed(plain, start, end, listeners), bool(listeners)))
            )


def caption(text: str) -> Span | None:
    """Where a turn describes the one picture that it shows."""
    found = list(_PICTURE.finditer(text))
    return found[0].span() if len(found) == 1 else None


def without_attachments(text: str) -> str:
    """A caption such as "[image: a dog]" is not the person's words."""
    return _ATTACHMENT.sub(lambda match: "\n" * len(match[0]), text)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”*!) ").endswith(("?", "？", "؟"))


def _past(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    return match.end() if (match := pattern.match(text, start, end)) else start


def _unaddressed(text: str, start: int, end: int, listeners: Sequence[str]) -> Span:
    """A sentence without its "Thanks, Mel," or its ", Mel!"."""
    start = _past(_OPENING, text, start, end)
    for name in listeners:
        if text.startswith((f"{name},", f"{name} -", f"{name}!"), start, end):
            start = _past(_OPENING, text, start + len(name), end)
        if (bare := text[start:end].rstrip(".!")).endswith(f", {name}"):
            end = start + len(bare) - len(name) - 2
    return start, end


def _clauses(text: str, start: int, end: int) -> Iterator[Span]:
    for boundary in _BOUNDARY.finditer(text, start, end):
        before = text[start : boundary.start()]
        inside = before.count("(") > before.count(")") or before.count('"') % 2 or before.count("`") % 2
        if before and not inside:
            yield start, boundary.start()
            start = boundary.end()
    if start < end:
        yield start, end


def _runs(text: str, start: int, end: int, to_friend: bool) -> Iterator[Span]:
    """Each run of clauses that state something. To a friend, a hope or a worry is news and not a request."""
    run: list[Span] = []
    asking = False
    for first, last in _clauses(text, start, end):
        bare = _past(_JOINER, text, first, last)
        clause = text[bare:last]
        is_last_question = last == end and is_question(clause)
        if _asks(clause, closes_question=is_last_question) or (not to_friend and _requests(clause, follows=bool(run))):
            # In "Tea and a film, is that your idea of fun?" the first words are part of the question.
            if not to_friend or (run and _OWN.search(text, run[0][0], run[-1][1])) or not is_question(text[start:end]):
                yield from _trimmed(text, run, cut=True)
            run, asking = [], True
        elif run:
            run.append((first, last))
        elif not asking:
            run = [(bare, last)]
        elif _is_given(clause) or _resumes(text[start:first], clause):
            run = [(_past(_GIVENS, text, bare, last), last)]
    yield from _trimmed(text, run, cut=False)


def _is_given(clause: str) -> bool:
    """Whether a request's grounds state something, which "given my current pace" and "as Ann said" do not."""
    given = _GIVENS.match(clause)
    if not given or len(clause.split()) > _LONGEST_ALLUSION:
        return bool(given)
    return not given[0].lower().startswith("as ") and not _ALLUDES.match(clause, given.end())


def _resumes(before: str, clause: str) -> bool:
    """Whether a clause after a request states something. In "what if it rains and we lose the day" it does not."""
    return bool(_OWN_CLAUSE.match(clause)) and not is_question(clause) and not _SUPPOSES.search(before)


def _asks(clause: str, *, closes_question: bool) -> bool:
    return bool(_ASKS.match(clause)) or (closes_question and not _GIVENS.match(clause) and not _OWN.match(clause))


def _requests(clause: str, *, follows: bool) -> bool:
    if _WONDERS.match(clause):
        return follows or not _PARTICULAR.search(clause)
    if _FRETS.match(clause):
        return follows and not _PARTICULAR.search(clause)
    return follows and bool(_ORDERS.match(clause)) and not _STANDING.search(clause)


def _trimmed(text: str, run: list[Span], *, cut: bool) -> Iterator[Span]:
    """A run without the clauses at either end that say nothing, such as "it was great"."""

    def is_idle(span: Span) -> bool:
        clause = text[_past(_JOINER, text, *span) : span[1]]
        if _DEPENDENT.match(clause) or _STANDING.search(clause) or _REVERSES.search(clause):
            return False
        return not specifics(clause) or bool(_YOU.match(clause) and not _OWN.search(clause))

    # In "…, and since Ann is away, can you", the reason belongs to the request.
    if cut and len(run) > 1 and re.match(r"(?i)(?:and|but|so) (?:since|as|given|considering)\b", text[slice(*run[-1])]):
        run.pop()
    while len(run) > 1 and is_idle(run[-1]) and not _DEPENDENT.match(text, *run[-2]):
        run.pop()
    while len(run) > 1 and _OWN.match(text, _past(_JOINER, text, *run[1])):
        if not is_idle(run[0]) and not _ERRAND.match(text, *run[0]):
            break
        run[:2] = [(_past(_JOINER, text, *run[1]), run[1][1])]
    if not run:
        return
    start, end = run[0][0], run[-1][1]
    if cut and len(run) == 1:
        start = _past(_GIVENS, text, start, end)
        if _DEPENDENT.match(text, start, end):
            return
    yield start, start + len(text[start:end].rstrip(",;:?-–— "))
