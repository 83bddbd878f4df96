"""An episode: a statement that stands alone, and those that go on from it."""

from dataclasses import dataclass

import numpy as np

from brain_pipeline.dream.embedded.selection import FOREIGN, Passage
from brain_pipeline.dream.embedded.themes import areas_named
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.dream.embedded.worth import news_value
from brain_pipeline.models.embeddings import Vectors

MOST_WORDS = 100
# How many episodes, or turns, a story can be taken up from.
RECENT = 12
# The likeness at which a statement is taken to stay on a topic, and to come back to one.
SAME_TOPIC = 0.18
SAME_TOPIC_LATER = 0.28
# The `news_value` at which a statement heads a claim, and at which it still may when nothing else can take it in.
_HEADLINE = 2.2
_MINOR_HEADLINE = 1.0


@dataclass
class Episode:
    passages: list[Passage]
    # How many turns had been read when it last grew.
    last_told: int = 0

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


def likeness(episode: Episode, passage: Passage) -> float:
    shared = SAME_TOPIC / 2 * min(3, len(specifics(episode.text) & specifics(passage.text)))
    vector = episode.vector
    return shared * 2 if vector is None or passage.vector is None else float(vector @ passage.vector) + shared / 2


def without_weak(found: list[Episode]) -> list[Episode]:
    """An episode that never gets to any news joins one that is much like it, or else stays only if it comes close."""
    weights = {id(each): max(map(news_value, each.passages)) for each in found}
    strong = [each for each in found if weights[id(each)] >= _HEADLINE]
    kept = []
    for episode in found:
        weight = weights[id(episode)]
        if weight < _HEADLINE and (host := _host(episode, strong)):
            host.passages += episode.passages
        elif weight >= _MINOR_HEADLINE:
            first = next(at for at, each in enumerate(episode.passages) if news_value(each) >= _MINOR_HEADLINE)
            episode.passages.insert(0, episode.passages.pop(first))
            kept.append(episode)
    return kept


def _host(weak: Episode, strong: list[Episode]) -> Episode | None:
    areas = areas_named(weak.text)
    hosts = [
        each
        for each in strong
        if abs(each.last_told - weak.last_told) <= RECENT
        and same_voice(each.lead, weak.lead)
        and (not areas or areas & areas_named(each.text))
        and len(f"{each.text} {weak.text}".split()) <= MOST_WORDS
    ]
    host = max(hosts, key=lambda each: likeness(each, weak.lead), default=None)
    return host if host and likeness(host, weak.lead) >= SAME_TOPIC else None


def same_voice(one: Passage, other: Passage) -> bool:
    is_same = (one.turn.role, one.turn.speaker) == (other.turn.role, other.turn.speaker)
    return is_same and FOREIGN not in (one.label, other.label)
