"""The graph of pages and sessions, laid out here so that the browser only has to draw it."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from brain_pipeline.server.viewer.snapshot import Snapshot

WIDTH, HEIGHT = 1200, 760

# Of each kind. More than this cannot be read, and the layout's cost grows with the square.
_MOST_NODES = 80
_STEPS = 250
_MARGIN = (110, 40)


@dataclass(frozen=True)
class Node:
    kind: Literal["page", "session"]
    # A page's path or a session's id.
    id: str
    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Edge:
    kind: Literal["context", "evidence"]
    # Places in the list of nodes.
    source: int
    target: int


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    left_out: int


@lru_cache(32)
def build_graph(wiki: Snapshot, around: str | None) -> Graph:
    """The best connected pages and their sessions; or one page, its neighbours and its own sessions."""
    links = sorted({(min(a, b), max(a, b)) for a, targets in wiki.links.items() for b in targets})
    weight = Counter(path for link in links for path in link) + Counter(path for path, _ in wiki.evidence)
    near = {around, *(path for link in links if around in link for path in link)}
    candidates = [path for path in wiki.entries if around is None or path in near]
    pages = sorted(candidates, key=lambda path: (path != around, -weight[path]))[:_MOST_NODES]
    place = {path: at for at, path in enumerate(pages)}
    cited = Counter(session for path, session in wiki.evidence if path in place and around in (None, path))
    sessions = {session: len(pages) + at for at, (session, _) in enumerate(cited.most_common(_MOST_NODES))}

    edges = [Edge("evidence", place[p], sessions[s]) for p, s in wiki.evidence if p in place and s in sessions]
    edges += [Edge("context", place[a], place[b]) for a, b in links if a in place and b in place]
    x, y = _lay_out(len(pages), len(pages) + len(sessions), edges).T.round().tolist()
    heaviest = max(weight.values(), default=1)
    nodes = [Node("page", p, x[at], y[at], 6 + 12 * (weight[p] / heaviest) ** 0.5) for p, at in place.items()]
    nodes += [Node("session", session, x[at], y[at], 4) for session, at in sessions.items()]
    return Graph(nodes, edges, len(candidates) + len(cited) - len(nodes))


def _lay_out(pages: int, count: int, edges: list[Edge]) -> NDArray[np.float32]:
    """Nodes repel, edges pull, and gravity keeps what is unconnected near. The same graph gives the same picture."""
    size = np.array([WIDTH, HEIGHT], np.float32)
    if count < 2:
        return np.tile(size / 2, (count, 1))
    springs = np.zeros((count, count), np.float32)
    for edge in edges:
        springs[edge.source, edge.target] = springs[edge.target, edge.source] = 1
    # Otherwise a hub would crush its neighbours together.
    degree = np.maximum(springs.sum(axis=1), 1)
    springs /= np.sqrt(np.multiply.outer(degree, degree))
    # Pages need more room than sessions, for their labels.
    charge = np.where(np.arange(count) < pages, 1.6, 0.7).astype(np.float32)
    charges = np.multiply.outer(charge, charge)
    x, y = (np.random.default_rng(0).normal(size=(2, count)) * count**0.5 / 2).astype(np.float32)
    for heat in np.geomspace(count**0.5 / 3, 0.01, _STEPS).tolist():
        dx, dy = np.subtract.outer(x, x), np.subtract.outer(y, y)
        squared = dx * dx + dy * dy + 0.01
        push = charges / squared - 1.5 * springs
        fx, fy = (dx * push).sum(axis=1) - 0.3 * charge * x, (dy * push).sum(axis=1) - 0.5 * charge * y
        step = heat / np.maximum(np.hypot(fx, fy), heat * 10)
        x, y = x + fx * step, y + fy * step
    points = np.stack([x, y], axis=1)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = np.minimum((size - 2 * np.array(_MARGIN)) / np.maximum(high - low, 1e-6), 140)
    return np.asarray((points - (low + high) / 2) * scale + size / 2, np.float32)
