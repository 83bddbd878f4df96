"""The network that judges each statement of a session. `brain_pipeline/dream/embedded/reader.py` runs it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from brain_pipeline.dream.embedded import reader
from brain_pipeline.dream.embedded.encoding import SHAPES, UNKNOWN, vocabulary
from brain_pipeline.dream.embedded.reader import DIMENSIONS
from brain_pipeline.models.embeddings import Vectors

INPUTS = ("ids", "shapes", "rows", "vectors", "hits", "marks", "traits", "neighbours", "pairs")
NEIGHBOURS, PAIRS = 6, 9

_MARKS, _TRAITS = 13, 9
_OWN_THEME = 0.5
_WIDTH, _HIDDEN, _LINK = 64, 128, 24

Batch = dict[str, Tensor]


class Words(nn.Module):
    """A vector for each word, from its spelling, its shape and its neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.spelling = nn.Embedding(len(vocabulary()), 32)
        nn.init.normal_(self.spelling.weight, std=0.1)
        self.own = nn.Linear(32 + SHAPES, _WIDTH)
        self.windows = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(2))
        self.drop = nn.Dropout(0.2)

    def forward(self, ids: Tensor, shapes: Tensor) -> Tensor:
        if self.training:
            ids = ids.masked_fill(torch.rand(ids.shape) < 0.08, UNKNOWN)
        x = self.own(torch.cat([4 * self.spelling(ids), shapes], 1))
        for window in self.windows:
            edged = functional.pad(self.drop(x), (0, 0, 1, 1))
            x = x + functional.relu(window(torch.cat([edged[:-2], edged[1:-1], edged[2:]], 1)))
        return x


def _pooled(words: Tensor, present: Tensor) -> Tensor:
    """The largest and the mean of each row of words."""
    weights = present.unsqueeze(2).float()
    return torch.cat([(words + 50 * (weights - 1)).amax(1), (words * weights).sum(1) / weights.sum(1)], 1)


class Reader(nn.Module):
    def __init__(self, centres: Vectors) -> None:
        super().__init__()
        self.words = Words()
        self.meaning = nn.Linear(DIMENSIONS, 48)
        self.unit = nn.Linear(3 * _WIDTH + 48 + _MARKS, _HIDDEN)
        self.alone = nn.Linear(_HIDDEN + _MARKS, 1)
        self.told = nn.Linear(_HIDDEN, 24)
        self.context = nn.Linear(_HIDDEN + 24 * NEIGHBOURS + 2 * NEIGHBOURS + _TRAITS, _HIDDEN)
        self.labels = nn.Linear(_HIDDEN, 3 + len(reader.KINDS) + 3)
        self.sides = nn.Linear(_HIDDEN, 2 * _LINK + 2)
        self.pair = nn.Linear(PAIRS + 2, _LINK)
        self.link = nn.Linear(_LINK, 1)
        self.centres = nn.Parameter(torch.from_numpy(centres), requires_grad=False)
        self.theme = nn.Linear(DIMENSIONS, len(centres))
        nn.init.zeros_(self.theme.weight)
        self.mix = nn.Parameter(torch.tensor([0.4, 0.6, 0.0, 0.5, 0.5, 0.5, 1.0]))
        self.drop = nn.Dropout(0.25)

    def scores(self, given: Batch, together: Tensor | None = None) -> tuple[Tensor, ...]:
        """`together` says which units of a batch are of one conversation."""
        words = self.words(given["ids"], given["shapes"])
        rows, vectors, neighbours, pairs = given["rows"], given["vectors"], given["neighbours"], given["pairs"]
        own = functional.embedding(rows.clamp(min=0), words)
        parts = [_pooled(own, rows >= 0), own[:, 0], self.meaning(self.drop(5 * vectors))]
        x = functional.relu(self.unit(torch.cat([self.drop(torch.cat(parts, 1)), given["marks"]], 1)))
        # Whether a statement is clear alone is judged from the statement alone.
        alone = self.alone(torch.cat([self.drop(x), given["marks"]], 1))
        around = (neighbours @ self.told(self.drop(x))).transpose(0, 1).flatten(1)
        likeness = [(neighbours * pairs[:, :, feature]).sum(2).T for feature in (0, 2)]
        context = torch.cat([self.drop(x), self.drop(around), *likeness, given["traits"]], 1)
        x = self.drop(x + functional.relu(self.context(context)))
        grades, kinds, needs = self.labels(x).split([3, len(reader.KINDS), 3], 1)
        footings = torch.cat([alone, needs.log_softmax(1)], 1)
        later, earlier, opens, weight = self.sides(x).split([_LINK, _LINK, 1, 1], 1)
        links = self._links(later, earlier, opens, pairs)
        shares = links.detach().sigmoid() ** 2 * weight.sigmoid().T
        themes = self._themes(vectors, given["hits"], shares if together is None else shares * together)
        if not self.training:
            # A link can be wrong, so a statement that stands alone also speaks for itself.
            own = self._themes(vectors, given["hits"], shares.tril().triu())
            themes = torch.lerp(themes, own, _OWN_THEME * footings.softmax(1)[:, :1])
        return grades, kinds, footings, themes, links, opens[:, 0]

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        *choices, links, _ = self.scores(dict(zip(INPUTS, given, strict=True)))
        return *(each.softmax(1) for each in choices), links.sigmoid()

    def _links(self, later: Tensor, earlier: Tensor, opens: Tensor, pairs: Tensor) -> Tensor:
        """Two units are less likely on one matter for each between them that seems to open another."""
        openings = opens.sigmoid().cumsum(0)
        between = (openings - openings.T).abs().unsqueeze(2)
        hidden = self.pair(torch.cat([pairs, (-between).exp(), between.clamp(max=4) / 2], 2))
        scores = self.link(functional.relu(hidden + later.unsqueeze(1) + earlier.unsqueeze(0)))[:, :, 0]
        return scores.tril() + scores.tril(-1).T

    def _themes(self, vectors: Tensor, hits: Tensor, shares: Tensor) -> Tensor:
        """A unit's theme is that of its matter, which the units linked to it show better than it does."""
        matter = functional.normalize(shares @ vectors + self.mix[5] * vectors, dim=1)
        meaning = self.mix[0] * vectors + 2 * self.mix[1] * matter
        named = self.mix[3] * hits + 2 * self.mix[4] * (shares @ hits).log1p()
        # Without the embedding model the words are all there is to go by.
        named = named * (1 + 3 * self.mix[6] * (vectors == 0).float().amin(1, keepdim=True))
        return (12 + 10 * self.mix[2]) * meaning @ self.centres.T + self.theme(self.drop(3 * meaning)) + named
