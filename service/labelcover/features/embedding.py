"""Several views of each node, made without labels. Which of them shows the classes is left to the labels.

With R the principal components of the features, and rows of length 1 in the first four views:

    smoothed     R under personalised PageRank. Components on which neighbours agree grow up to tenfold,
                 and where neighbours disagree it stays close to R
    own          R
    neighbours   the mean of the neighbours' R, which tells the class even where they are of another one
    community    R diffused until each community agrees on one vector
    size         one column: how many features the node has, which unit rows forget
    degree       one column: how many neighbours it has

A graph without features is given diffused random vectors as its R. Where only some nodes lack features, they
take their R from their neighbours.
"""

from dataclasses import dataclass, field, fields, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from labelcover.features.duplicates import first_duplicates
from labelcover.features.filling import Filling, given_rows
from labelcover.features.projection import Projection, principal, sample
from labelcover.features.propagation import diffuse, neighbour_sums, personalised_pagerank
from labelcover.features.scaling import BLOCK, Scaling, lengths, unit
from labelcover.graph.core import Features, Graph
from labelcover.graph.threads import over_blocks, single_threaded_blas
from labelcover.runtime.progress import Progress, silent

VERSION = 4
"""Raise it with any change to what `embed` returns: stored embeddings are keyed on it."""

VIEWS = ("smoothed", "own", "neighbours", "community", "size", "degree")
WIDTH = 128
"""Of `own`. `smoothed` takes the first half of its components, and the next two views a quarter."""
STEPS = 10
"""Of PageRank, whose chance of a restart is 1 / STEPS, and of the diffusion."""
FEATURELESS_STEPS = 30
"""Of the diffusion that stands in for features."""
TAILS = 2
"""Standard deviations at which a column is squashed, so that a tight niche is more than its niche."""
LEAST_SPREAD = 0.4
"""Sizes whose logarithms vary less than this are not blown up to unit variance."""
SHARES = {"smoothed": 0.68, "own": 0.12, "community": 0.15, "neighbours": 0.02, "size": 0.03}
"""Of squared distances, before any label. `degree` counts only if the labels ask for it."""


def usual_shares() -> np.ndarray:
    return np.array([SHARES.get(name, 0) for name in VIEWS])


@dataclass(frozen=True)
class Embedding:
    """The views of a graph's nodes, with all that was fitted to make them."""

    rows: np.ndarray
    """(nodes, columns) float32: the views side by side, unweighted."""
    widths: np.ndarray
    """The columns of each of `VIEWS`."""
    duplicate_of: np.ndarray
    """For each node, the first that is the same item: usually itself. -1 if nothing describes it."""
    reach: np.ndarray
    """The length of each node's PageRank row, before it became a unit row."""
    tails: np.ndarray
    """Where each column of `smoothed` is squashed."""
    neighbours_centre: np.ndarray
    community_centre: np.ndarray
    size_centre: np.ndarray
    size_spread: np.ndarray
    updated: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    """One number: how many rows `updating` has redone since the whole was made."""
    projection: Projection | None = None
    """None for a graph whose features are missing, or never vary."""
    described: np.ndarray | None = None
    """The graph's own: the one kind of node that is to be predicted, where it has two."""

    @property
    def spans(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise([0, *np.cumsum(self.widths).tolist()])]

    def view(self, name: str, rows: np.ndarray | None = None) -> np.ndarray:
        """The columns of one view, in the graph's rows or in others. Not a copy."""
        return (self.rows if rows is None else rows)[:, self.spans[VIEWS.index(name)]]

    def scales(self, shares: np.ndarray) -> np.ndarray:
        """What to multiply each column by, for each view to have its share of squared distances."""
        return np.repeat(np.sqrt(shares), self.widths).astype(np.float32)

    def write(self, rows: np.ndarray, smoothed: np.ndarray, around: np.ndarray, sizes: np.ndarray) -> None:
        """Fill in four views of `rows`, from PageRank rows, neighbours' means and `log_sizes`."""
        self.view("smoothed", rows)[:] = unit(np.tanh(unit(smoothed) / self.tails) * self.tails)
        linked = around.any(axis=1, keepdims=True)
        self.view("neighbours", rows)[:] = unit(around - self.neighbours_centre) * linked
        standard = (sizes - self.size_centre) / self.size_spread
        rows[:, -2:] = np.tanh(standard / TAILS) * TAILS

    def as_arrays(self) -> dict[str, np.ndarray]:
        parts = [self, self.projection, self.projection.scaling] if self.projection else [self]
        values = {_stored_name(name): value for part in parts for name, value in vars(part).items()}
        return {name: value for name, value in values.items() if hasattr(value, "dtype")}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Embedding":
        def of(kind: type) -> dict:
            stored = {one.name: _stored_name(one.name) for one in fields(kind)}
            return {name: arrays[key] for name, key in stored.items() if key in arrays}

        projection = Projection(Scaling(**of(Scaling)), **of(Projection)) if "basis" in arrays else None
        return cls(**of(cls), projection=projection)


def _stored_name(field: str) -> str:
    return "twins" if field == "duplicate_of" else field


@single_threaded_blas()
def embed(graph: Graph, progress: Progress = silent) -> Embedding:
    """Make the views of a graph's nodes. The same graph always gets the same."""
    rng, features = np.random.default_rng(0), graph.features
    some = sample(graph.n) if graph.described is None else graph.described[sample(len(graph.described))]
    projection = None if features is None else Projection.fit(given_rows(graph), WIDTH)
    own = _from_edges(graph, rng) if features is None or projection is None else projection.apply(features)
    varying = features if projection else None
    sizes = log_sizes(varying, graph.strengths)
    if projection and graph.featureless is not None:
        own = Filling(graph).apply(own)
        sizes[graph.featureless, 0] = np.delete(sizes[:, 0], graph.featureless).mean()
    half, quarter = (min(own.shape[1], WIDTH // parts) for parts in (2, 4))
    progress(0.2)
    smoothed = personalised_pagerank(graph, own[:, :half], 1 / STEPS, STEPS)
    progress(0.6)
    around = neighbour_sums(graph, unit(own[:, :quarter].copy()))
    around /= np.maximum(graph.degrees, 1).astype(np.float32)[:, None]
    community, centre = diffuse(graph, _padded(own, rng), STEPS)
    progress(0.9)

    widths = np.array([half, own.shape[1], quarter, community.shape[1], 1, 1])
    embedding = Embedding(
        rows=np.empty((graph.n, widths.sum()), np.float32),
        widths=widths,
        duplicate_of=np.empty(0, np.int32),
        reach=lengths(smoothed),
        tails=TAILS * np.sqrt(np.square(unit(smoothed[some])).mean(axis=0)) + np.float32(1e-9),
        neighbours_centre=around[some].mean(axis=0),
        community_centre=centre,
        size_centre=sizes[some].mean(axis=0),
        size_spread=np.maximum(sizes[some].std(axis=0), LEAST_SPREAD),
        projection=projection,
        described=graph.described,
    )

    def fill(block: slice) -> None:
        embedding.write(embedding.rows[block], smoothed[block], around[block], sizes[block])
        embedding.view("own")[block] = unit(own[block])
        embedding.view("community")[block] = community[block]

    over_blocks(fill, graph.n, BLOCK // 8)  # Blocks that fit the cache.
    duplicate_of = first_duplicates(varying, graph.degrees, embedding.view("smoothed"))
    progress(1.0)
    return replace(embedding, duplicate_of=duplicate_of)


def log_sizes(features: Features | None, degrees: np.ndarray) -> np.ndarray:
    """(nodes, 2): the logarithms of each node's count of non-zero features, and of its degree."""
    if features is None:
        filled = np.zeros_like(degrees)
    elif isinstance(features, sparse.csr_array):
        filled = np.diff(np.r_[0, np.cumsum(features.data != 0)][features.indptr])
    else:
        filled = np.count_nonzero(features, axis=1)
    return np.log1p(np.column_stack([filled, degrees]), dtype=np.float32)


def _from_edges(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    noise = unit(rng.standard_normal((graph.n, WIDTH // 2), np.float32))
    rows = diffuse(graph, noise, FEATURELESS_STEPS)[0]
    basis, mean = principal(rows[sample(graph.n)], WIDTH // 2)
    rows = rows @ basis
    rows -= mean
    rows[graph.degrees == 0] = 0
    return rows


def _padded(own: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where diffusion starts. A few columns could tell few communities apart, so random ones are added."""
    start = own[:, : WIDTH // 4]
    noise = rng.standard_normal((len(own), WIDTH // 4 - start.shape[1]), np.float32)
    return unit(np.hstack([start, noise / np.float32(WIDTH // 4) ** 0.5]))
