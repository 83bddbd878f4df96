"""Erasing turns from the store, and working out which words went with them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from brain_pipeline.control.selection import Held, Request, Selection, held_sessions
from brain_pipeline.gate.scrub import Traces
from brain_pipeline.sessions import intake
from brain_pipeline.sessions.deletions import Deletions
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import Phrases, telling_words, words
from brain_pipeline.sessions.store import Store

# How many erased turns are looked for afterwards, and by how much of their text.
_SAMPLES = 40
_SAMPLE = re.compile(r"[\w ,]{24,60}")


@dataclass(frozen=True)
class Erased:
    traces: Traces
    samples: list[str]

    @property
    def needles(self) -> list[str]:
        """What no file may hold afterwards."""
        return [*filter(None, [self.traces.phrase]), *self.samples]


def erase_turns(store: Store, request: Request, selection: Selection) -> Erased:
    """Log the deletion, then put every stored session through that log, just as a new import of it would be.

    Call it inside a transaction.
    """
    deletions = Deletions(store.db)
    deletions.add(selection.keys, len(selection.turns), *request.days)
    phrases = Phrases([request.phrase or ""], partial=request.partial)
    lost_texts: list[str] = []
    lost_in_session: dict[str, frozenset[str]] = {}
    kept_words: set[str] = set()
    for held in held_sessions(store):
        session = held.session
        left = deletions.admit(session)
        kept = set(_texts(left)) if left else set()
        session_words = words(" ".join(kept))
        if left and session.project and not left.project:
            # The path goes for one name in it. Its other folders still name the project's pages.
            folders = re.split(r"[/\\]", session.project)
            session_words |= words(" ".join(folder for folder in folders if not phrases.found_in(folder)))
        kept_words |= session_words
        if left != session:
            lost = [text for text in _texts(session) if text not in kept]
            lost_texts += lost
            names = [session.id, *store.earlier_ids(session.id)]
            lost_in_session |= dict.fromkeys(names, frozenset(telling_words(" ".join(lost)) - session_words))
            _cut(store, held, left)
    intake.refresh(store, [])
    lost_text = "\n".join(lost_texts)
    lost_words = frozenset(telling_words(lost_text) - kept_words)
    lost_names = frozenset(_names(lost_text) - kept_words)
    traces = Traces(request.needle, request.partial, lost_words, lost_names, lost_in_session, request.everything)
    samples = (match[0].strip() for text in lost_texts for match in _SAMPLE.finditer(text))
    return Erased(traces, [sample for sample in samples if words(sample) & lost_words][:_SAMPLES])


def _texts(session: Session) -> Iterator[str]:
    spoken = (text for turn in session.turns for text in (turn.text, turn.speaker))
    return filter(None, (session.title, session.project, *spoken))


def _names(text: str) -> set[str]:
    """Long numbers, words of scripts without case, and words that are never written in lower case."""
    tokens = set(re.findall(r"[^\W_]+", text))
    lower_case = words(" ".join(token for token in tokens if token.islower() and token.isalpha()))
    return {word for word in words(text) - lower_case if len(word) > 2 or not word.isascii()}


def _cut(store: Store, held: Held, left: Session | None) -> None:
    if left is None:
        intake.remove(store, held.session.id)
        return
    kept = set(left.turns)
    intake.cut(
        store, left, {key for key, turn in zip(held.digests, held.session.turns, strict=True) if turn not in kept}
    )
