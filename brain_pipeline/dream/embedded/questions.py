"""The question that a turn answers, which a short answer needs beside it."""

import re

from brain_pipeline.dream.embedded.clauses import is_question, without_attachments
from brain_pipeline.dream.embedded.selection import Question
from brain_pipeline.dream.embedded.themes import theme_words
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.sessions.model import Turn
from brain_pipeline.sessions.sentences import sentences

_LONGEST_QUESTION = 140


def question_before(before: Turn | None, turn: Turn) -> Question | None:
    """What the other side had just asked, with the sentence before it where the question alone is unclear."""
    if not before or before.role == "tool" or (before.role, before.speaker) == (turn.role, turn.speaker):
        return None
    closing = sentences(without_attachments(before.text[-900:]), code=False)[-4:]
    at = max((at for at, sentence in enumerate(closing) if is_question(sentence)), default=None)
    if at is not None:
        wordings = [closing[at], " ".join(closing[max(0, at - 1) : at + 1])]
    else:
        wordings = [sentence for sentence in reversed(closing) if before.role == "user" and theme_words(sentence)]
    is_bare = at is not None and is_bare_answer(turn.text)
    for asked in wordings:
        names_something = any(specifics(word) for word in asked.split() if before.role != "user" or not word.istitle())
        if (names_something or is_bare) and len(asked) <= _LONGEST_QUESTION and asked in before.text:
            return Question(before, asked)
    return None


def is_brief_question(text: str) -> bool:
    return is_question(text) and len(text) <= _LONGEST_QUESTION // 2


def is_bare_answer(text: str) -> bool:
    """Such as "£14,000, all in" or "Haruka Endo, their dispatcher"."""
    return len(text.split()) <= 10 and bool(re.match(r"[$£€¥]?\d|[A-Z]\w+ (?:and )?[A-Z]\w+(?:,|[.!]?$)", text))
