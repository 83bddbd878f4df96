"""An episode: a statement that stands alone, and those that go on from it."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.footing import footing_of
from brain_pipeline.dream.embedded.selection import FOREIGN, Passage
from brain_pipeline.models.embeddings import Vectors
from brain_pipeline.sessions.dates import find_dates

MOST_WORDS = 100


@dataclass(eq=False)
class Episode:
    passages: list[Passage]

    @property
    def lead(self) -> Passage:
        return self.passages[0]

    @property
    def text(self) -> str:
        return " ".join(passage.text for passage in self.passages)

    @property
    def vector(self) -> Vectors | None:
        vectors = [passage.vector for passage in (self.lead, *self.passages) if passage.vector is not None]
        if not vectors:
            return None
        total: Vectors = np.sum(vectors, axis=0)
        total /= np.linalg.norm(total)
        return total


def joined(first: Passage, second: Passage) -> Passage:
    """A statement together with the sentence to which it points."""
    text, vector = f"{first.text} {second.text}", Episode([second, first]).vector
    return replace(
        second, start=first.start, text=text, vector=vector, footing=footing_of(text, vector), about=first.about
    )


def opens_topic(passage: Passage) -> bool:
    has_own_date = bool(find_dates(passage.text, date(2000, 1, 1)))
    return has_own_date or says_who(passage.text) or passage.label in ("instruction", "preference")


def same_voice(one: Passage, other: Passage) -> bool:
    is_same = (one.turn.role, one.turn.speaker) == (other.turn.role, other.turn.speaker)
    return is_same and FOREIGN not in (one.label, other.label)
