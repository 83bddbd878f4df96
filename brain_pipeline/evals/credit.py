"""What a context is credited with. One rule serves every arm, and it sees only the text that a reader would."""

import re
from collections import defaultdict

from brain_pipeline.evals.questions import Question
from brain_pipeline.recall.search.terms import keywords
from brain_pipeline.sessions.uri import parse_uri

# A session and a turn.
Place = tuple[str, str]

_ADDRESS = re.compile(r"brain://sessions/[\w%.~#-]+")
_WORDS_OF_TURN = 4
_WORDS_OF_ANSWER = 3


class Shown:
    """The words in a context, and those on the lines that give each turn's address."""

    def __init__(self, context: str) -> None:
        self._words: set[int] = set()
        self._beside: dict[tuple[str, str | None] | None, set[int]] = defaultdict(set)
        for line in context.split("\n"):
            words = keywords(_ADDRESS.sub("", line))
            self._words.update(words)
            for address in _ADDRESS.findall(line):
                self._beside[parse_uri(address)].update(words)

    def holds(self, question: Question, place: Place, turn: str) -> bool:
        """Whether half of the turn's words, or enough, stand by its address, and so for those it has of the answer."""
        said = set(keywords(_ADDRESS.sub("", turn)))
        shown, telling = said & self._beside.get(place, set()), said & _answer_words(question)
        return (
            bool(shown)
            and len(shown) >= min(len(said) / 2, _WORDS_OF_TURN)
            and len(shown & telling) >= min(len(telling) / 2, _WORDS_OF_ANSWER)
        )

    def share_of_answer(self, question: Question) -> float | None:
        wanted = _answer_words(question)
        return len(wanted & self._words) / len(wanted) if wanted else None


def _answer_words(question: Question) -> set[int]:
    return set(keywords(question.answer or "")) - set(keywords(question.question))
