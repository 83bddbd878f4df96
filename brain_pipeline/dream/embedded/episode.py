"""An episode: a statement that stands alone, and those that go on from it. It becomes one claim."""

from dataclasses import dataclass, field

import numpy as np

from brain_pipeline.dream.embedded.selection import Passage
from brain_pipeline.models.embeddings import Vectors


@dataclass(eq=False)
class Episode:
    passages: list[Passage]
    # What else its first turn says on the same matter, kept or not, the nearest first.
    context: list[str] = field(default_factory=list)
    # It becomes a claim only if it changes one.
    is_tentative: bool = False

    @property
    def lead(self) -> Passage:
        return self.passages[0]

    @property
    def core(self) -> Passage:
        """The statement for whose sake it is kept, which may need the one before it."""
        return max(self.passages[:2], key=lambda each: each.worth + 0.3 * (each is self.lead))

    @property
    def text(self) -> str:
        return " ".join(passage.text for passage in self.passages)

    @property
    def opening(self) -> str:
        """What it is about is named in the turn that begins it."""
        return " ".join(each.text for each in self.passages if each.unit.place == self.lead.unit.place)

    @property
    def themes(self) -> Vectors:
        odds: Vectors = np.mean([each.themes for each in (self.core, *self.passages)], axis=0)
        return odds

    def link(self, passage: Passage) -> float:
        """The probability that a passage is on its matter. It is no higher for a story that drifts towards it."""
        links = [float(passage.links[each.at]) for each in self.passages]
        return (links[0] + sum(links) / len(links)) / 2
