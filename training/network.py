"""The networks that judge each statement of a session. `brain_pipeline/dream/embedded/reader.py` runs them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from brain_pipeline.dream.embedded import reader
from brain_pipeline.dream.embedded.encoding import SHAPES, UNKNOWN, vocabulary
from brain_pipeline.dream.embedded.features import DIMENSIONS
from brain_pipeline.models.embeddings import Vectors

NEIGHBOURS, PAIRS = 6, 9

_SHARED_INPUTS = ("vectors", "hits", "marks", "traits", "neighbours", "pairs")
_MARKS, _TRAITS = 13, 9
_WIDTH, _HIDDEN, _LINK, _MATTER = 64, 128, 24, 48

Batch = dict[str, Tensor]


class Judge(nn.Module):
    """From `width` numbers for each unit, which a subclass provides, to the verdicts on all of a stretch."""

    inputs: tuple[str, ...]

    def __init__(self, width: int, centres: Vectors, dropout: float) -> None:
        super().__init__()
        self.unit = nn.Linear(width + _MARKS, _HIDDEN)
        self.alone = nn.Linear(_HIDDEN + _MARKS, 1)
        self.told = nn.Linear(_HIDDEN, 24)
        self.context = nn.Linear(_HIDDEN + 24 * NEIGHBOURS + 2 * NEIGHBOURS + _TRAITS, _HIDDEN)
        self.labels = nn.Linear(_HIDDEN, 3 + len(reader.KINDS) + 3)
        self.sides = nn.Linear(_HIDDEN, 2 * _LINK + 2)
        self.matter = nn.Linear(width, _MATTER)
        self.pair = nn.Linear(PAIRS + 4, _LINK)
        self.link = nn.Linear(_LINK, 1)
        self.centres = nn.Parameter(torch.from_numpy(centres), requires_grad=False)
        self.theme = nn.Linear(width, len(centres))
        nn.init.zeros_(self.theme.weight)
        self.mix = nn.Parameter(torch.tensor([0.5, 0.5, 0.6, 0.5, 0.6, 0.5, 1.0]))
        self.drop = nn.Dropout(dropout)

    def own(self, given: Batch) -> Tensor:
        raise NotImplementedError

    def scores(self, given: Batch, together: Tensor | None = None) -> tuple[Tensor, ...]:
        """`together` says which units of a batch are of one conversation."""
        own, vectors, neighbours, pairs = self.own(given), given["vectors"], given["neighbours"], given["pairs"]
        own = self.drop(own)
        x = functional.relu(self.unit(torch.cat([own, given["marks"]], 1)))
        # Whether a statement is clear alone is judged before its neighbours are consulted.
        alone = self.alone(torch.cat([self.drop(x), given["marks"]], 1))
        around = (neighbours @ self.told(self.drop(x))).transpose(0, 1).flatten(1)
        likeness = [(neighbours * pairs[:, :, feature]).sum(2).T for feature in (0, 2)]
        context = torch.cat([x, self.drop(around), *likeness, given["traits"]], 1)
        x = self.drop(x + functional.relu(self.context(context)))
        grades, kinds, needs = self.labels(x).split([3, len(reader.KINDS), 3], 1)
        later, earlier, opens, weight = self.sides(x).split([_LINK, _LINK, 1, 1], 1)
        # Without the embedding model the words are all there is to go by.
        trust = 1 + 3 * self.mix[6] * (vectors == 0).float().amin(1, keepdim=True)
        learned = self.theme(own)
        own_themes = learned + 12 * self.mix[0] * vectors @ self.centres.T + trust * self.mix[1] * given["hits"]
        links = self._links(later, earlier, opens, self._likeness(own, own_themes, pairs))
        # A unit's theme is that of its matter, which the units linked to it show better than it does.
        shares = links.detach().sigmoid() ** 2 * weight.sigmoid().T
        shares = shares if together is None else shares * together
        themes = (
            self.mix[3] * own_themes
            + self.mix[4] * (shares @ learned) / (shares.sum(1, keepdim=True) + 0.3)
            + 12 * self.mix[2] * functional.normalize(shares @ vectors + 0.2 * vectors, dim=1) @ self.centres.T
            + trust * self.mix[5] * (shares @ given["hits"]).log1p()
        )
        return grades, kinds, torch.cat([alone, needs.log_softmax(1)], 1), themes, links, opens[:, 0], own_themes

    def forward(self, *given: Tensor) -> tuple[Tensor, ...]:
        *choices, links, _, _ = self.scores(dict(zip(self.inputs, given, strict=True)))
        return *(each.softmax(1) for each in choices), links.sigmoid()

    def _likeness(self, own: Tensor, themes: Tensor, pairs: Tensor) -> Tensor:
        matter, odds = functional.normalize(self.matter(own), dim=1), themes.detach().softmax(1).sqrt()
        return torch.cat([pairs, torch.stack([2 * odds @ odds.T, 3 * matter @ matter.T], 2)], 2)

    def _links(self, later: Tensor, earlier: Tensor, opens: Tensor, pairs: Tensor) -> Tensor:
        """Two units are less likely on one matter for each between them that seems to open another."""
        openings = opens.sigmoid().cumsum(0)
        between = (openings - openings.T).abs().unsqueeze(2)
        hidden = self.pair(torch.cat([pairs, (-between).exp(), between.clamp(max=4) / 2], 2))
        scores = self.link(functional.relu(hidden + later.unsqueeze(1) + earlier.unsqueeze(0)))[:, :, 0]
        scores = scores + pairs[:, :, -1]
        return scores.tril() + scores.tril(-1).T


class Reader(Judge):
    """It is given what the tuned model made of each unit."""

    inputs = ("read", *_SHARED_INPUTS)

    def __init__(self, centres: Vectors) -> None:
        super().__init__(2 * DIMENSIONS, centres, 0.15)

    def own(self, given: Batch) -> Tensor:
        return given["read"]


class Skimmer(Judge):
    """It goes by the spelling and shape of each word and its neighbours, and by the embedding if there is one."""

    inputs = ("ids", "shapes", "rows", *_SHARED_INPUTS)

    def __init__(self, centres: Vectors) -> None:
        super().__init__(3 * _WIDTH + 48, centres, 0.2)
        self.spelling = nn.Embedding(len(vocabulary()), 32)
        nn.init.normal_(self.spelling.weight, std=0.1)
        self.word = nn.Linear(32 + SHAPES, _WIDTH)
        self.windows = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(2))
        self.meaning = nn.Linear(DIMENSIONS, 48)

    def own(self, given: Batch) -> Tensor:
        ids, rows = given["ids"], given["rows"]
        if self.training:
            ids = ids.masked_fill(torch.rand(ids.shape) < 0.08, UNKNOWN)
        x = self.word(torch.cat([4 * self.spelling(ids), given["shapes"]], 1))
        for window in self.windows:
            edged = functional.pad(self.drop(x), (0, 0, 1, 1))
            x = x + functional.relu(window(torch.cat([edged[:-2], edged[1:-1], edged[2:]], 1)))
        words, present = functional.embedding(rows.clamp(min=0), x), (rows >= 0).unsqueeze(2).float()
        largest, mean = (words + 50 * (present - 1)).amax(1), (words * present).sum(1) / present.sum(1)
        return torch.cat([largest, mean, words[:, 0], self.meaning(self.drop(5 * given["vectors"]))], 1)
