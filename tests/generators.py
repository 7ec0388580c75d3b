"""Invented graphs, for tests and benchmarks: plain edges, and graphs whose true classes are known."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelcover.features.neighbours import nearest
from labelcover.graph.build import numbered
from labelcover.graph.core import Features, Graph


class Classified(NamedTuple):
    graph: Graph
    truth: np.ndarray


def power_law(n: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """5n edges, both ends drawn with weight (i + 10)^(-2/3), ids shuffled."""
    rng = np.random.default_rng(seed)
    weights = (np.arange(n) + 10.0) ** (-2 / 3)
    ends = np.repeat(rng.permutation(n).astype(np.int32), rng.multinomial(10 * n, weights / weights.sum()))
    rng.shuffle(ends)
    return ends[: 5 * n], ends[5 * n :]


def uniform(n: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """5n edges between uniformly random ends."""
    sources, targets = np.random.default_rng(seed).integers(n, size=(2, 5 * n), dtype=np.int32)
    return sources, targets


def grid(n: int) -> tuple[np.ndarray, np.ndarray]:
    """A square lattice, filled row by row."""
    nodes, width = np.arange(n, dtype=np.int32), round(n**0.5)
    left = nodes[:-1][nodes[1:] % width > 0]
    return np.concatenate([left, nodes[:-width]]), np.concatenate([left + 1, nodes[width:]])


def told_by_weights(n: int, ratio: float, seed: int = 0) -> tuple[list[tuple[int, int, float]], np.ndarray]:
    """Weighted edges, and each node's class out of four. The edges fall at random, 20 to a node.

    Weights are log-normal, and those inside a class are `ratio` times as large.
    """
    rng = np.random.default_rng(seed)
    classes, (sources, targets) = rng.integers(4, size=n), rng.integers(n, size=(2, 10 * n))
    weights = rng.lognormal(0, 0.5, 10 * n) * np.where(classes[sources] == classes[targets], ratio, 1)
    return list(zip(sources.tolist(), targets.tolist(), weights.round(3).tolist(), strict=True)), classes


def linked(features: Features) -> Graph:
    found = nearest(features, 10)
    return numbered(len(found), np.nonzero(found >= 0)[0], found[found >= 0], features)


def blob_table(
    sizes: list[int], width: int = 40, spread: float = 0.12
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows in a Gaussian blob for each class, their classes, and the blobs' centres."""
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    centres = rng.standard_normal((len(sizes), width)) / width**0.5
    return (centres[truth] + spread * rng.standard_normal((len(truth), width))).astype("f4"), truth, centres


def _groups(rng: np.random.Generator, n: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Classes of uneven sizes, each made of four uneven groups, as fields are made of topics."""
    sizes = np.repeat(np.arange(2, classes + 2) ** -0.7, 4) * rng.dirichlet(np.full(4, 2), classes).ravel()
    groups = rng.choice(4 * classes, n, p=sizes / sizes.sum())
    return groups // 4, groups


def _wire(
    rng: np.random.Generator, groups: np.ndarray, degree: int, homophily: float, features: Features | None
) -> Graph:
    """Skewed degrees. A share `homophily` of the edges stays in its class, half of those in their group."""
    n = len(groups)
    weights = rng.pareto(2.5, n) + 0.5
    sources, targets = rng.choice(n, (2, n * degree // 2), p=weights / weights.sum())
    draw = rng.random(len(sources))
    for blocks, share in ((groups // 4, homophily), (groups, homophily / 2)):
        for block in np.unique(blocks):
            members = np.flatnonzero(blocks == block)
            inside = (blocks[sources] == block) & (draw < share)
            targets[inside] = rng.choice(members, inside.sum(), p=weights[members] / weights[members].sum())
    return numbered(n, sources, targets, features)


def _words(rng: np.random.Generator, groups: np.ndarray, on_topic: float) -> sparse.csr_array:
    """30 words a node: a share from its class's or its group's vocabulary, the others by Zipf's law."""
    width, rows = 2000, np.repeat(np.arange(len(groups)), 30)
    common = 1 / (np.arange(width) + 10)
    words = rng.choice(width, len(rows), p=common / common.sum())
    draw = rng.random(len(rows))
    for blocks, share in ((groups // 4, on_topic), (groups, on_topic / 3)):
        vocabulary = rng.integers(width, size=(blocks.max() + 1, 60))
        own = draw < share
        words[own] = vocabulary[blocks[rows[own]], rng.integers(60, size=own.sum())]
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, words)), shape=(len(groups), width))


def many_classes(rng: np.random.Generator) -> Classified:
    truth, groups = _groups(rng, 5000, 25)
    return Classified(_wire(rng, groups, 8, 0.55, _words(rng, groups, 0.12)), truth)


def no_features(rng: np.random.Generator) -> Classified:
    truth, groups = _groups(rng, 4000, 10)
    return Classified(_wire(rng, groups, 10, 0.6, None), truth)


def weak_homophily(rng: np.random.Generator) -> Classified:
    truth, groups = _groups(rng, 3000, 5)
    return Classified(_wire(rng, groups, 10, 0.05, _words(rng, groups, 0.2)), truth)


def noise_features(rng: np.random.Generator) -> Classified:
    """Only the edges tell the classes."""
    truth, groups = _groups(rng, 3000, 6)
    return Classified(_wire(rng, groups, 8, 0.65, rng.standard_normal((len(truth), 32), np.float32)), truth)


def tabular(rng: np.random.Generator) -> Classified:
    """Twelve columns in units of their own: some tell the class, some are skewed, some are noise."""
    truth, groups = _groups(rng, 3000, 4)
    table = rng.standard_normal((len(truth), 12))
    table[:, :6] += 0.5 * rng.standard_normal((4, 6))[truth] + 0.3 * rng.standard_normal((16, 6))[groups]
    table[:, ::3] = np.exp(table[:, ::3])
    table = (table + rng.uniform(0, 5, 12)) * 10 ** rng.uniform(-2, 5, 12)
    return Classified(_wire(rng, groups, 6, 0.45, table.astype(np.float32)), truth)


def opposites(rng: np.random.Generator) -> Classified:
    """Neighbours are of the next class or the one before, and a node's own words say little."""
    truth, groups = _groups(rng, 3000, 5)
    sources = rng.integers(3000, size=15_000)
    members = [np.flatnonzero(truth == (label + 1) % 5) for label in range(5)]
    targets = np.array([rng.choice(members[label]) for label in truth[sources]])
    return Classified(numbered(3000, sources, targets, _words(rng, groups, 0.08)), truth)


def roles(rng: np.random.Generator) -> Classified:
    """No features and no communities. A class is a level of activity, as among airports."""
    truth = rng.integers(3, size=3000)
    sources, targets = rng.choice(3000, (2, 20_000), p=3.0**truth / (3.0**truth).sum())
    return Classified(numbered(3000, sources, targets), truth)


def digits(rng: np.random.Generator) -> Classified:
    """scikit-learn's handwritten digits (Alpaydin and Kaynak, UCI), each joined to its ten nearest."""
    from sklearn.datasets import load_digits
    from sklearn.neighbors import kneighbors_graph

    pixels, truth = load_digits(return_X_y=True)
    edges = kneighbors_graph(pixels, 10, metric="cosine").nonzero()
    return Classified(numbered(len(truth), *edges, pixels.astype(np.float32)), truth)


GENERATED: dict[str, Callable[[np.random.Generator], Classified]] = {
    make.__name__: make
    for make in (many_classes, no_features, weak_homophily, noise_features, tabular, opposites, roles, digits)
}


@cache
def generated(name: str) -> Classified:
    """One of `GENERATED`. Callers share it, so none may change it."""
    return GENERATED[name](np.random.default_rng(0))
