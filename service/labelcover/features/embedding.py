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

Other descriptions of the nodes are embedded apart, since one matrix of them all is worse than its best part:

    words        the TF-IDF of texts that an encoder has read
    columns      the features that stand beside texts
    edges        what the direction and the columns of a node's edges say of it
    spectrum     the graph's leading eigenvectors, where it has no features, or only a table's columns
    structure    beside such columns, the views that the graph would have without them
"""

from dataclasses import dataclass, field, fields, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from labelcover.features.descriptions import descriptions, has_structure_apart, spectrum
from labelcover.features.duplicates import BLANK, first_duplicates
from labelcover.features.filling import Filling, given_rows
from labelcover.features.projection import Projection, principal, sample
from labelcover.features.propagation import diffuse, neighbour_sums, personalised_pagerank
from labelcover.features.scaling import BLOCK, Scaling, lengths, unit
from labelcover.graph.core import Features, Graph
from labelcover.graph.shrink import Removal
from labelcover.graph.soundness import are_below, require
from labelcover.graph.threads import over_blocks, single_threaded_blas
from labelcover.runtime.progress import Progress, part, silent

VERSION = 5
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
SHARES = {"smoothed": 0.7, "own": 0.12, "community": 0.15, "size": 0.03}
"""Of squared distances, before any label. The other views count only if the labels ask for them."""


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
    others: dict[str, "Embedding"] = field(default_factory=dict)
    """The embeddings of the nodes' other descriptions, by name. They have no view `community`."""

    @property
    def spans(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise([0, *np.cumsum(self.widths).tolist()])]

    @property
    def reads_edges(self) -> bool:
        return bool(self.widths[VIEWS.index("neighbours")])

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

    def checked(self, n: int) -> "Embedding":
        """Raise `ValueError` unless it fits a graph of `n` nodes."""
        for one in (self, *self.others.values()):
            fits = one.rows.shape == (n, one.widths.sum()) and one.reach.shape == (n,)
            require(fits and one.rows.dtype == np.float32, "an embedding does not fit its graph")
            require(one.described is None or are_below(one.described, n), "an embedding lists other nodes")
        require(
            self.duplicate_of.shape == (n,) and are_below(self.duplicate_of, n, BLANK),
            "an embedding has other twins",
        )
        return self

    def without(self, removal: Removal) -> "Embedding":
        """Drop some nodes' rows. The other rows, and all that was fitted, stay as they are."""
        twins = self.duplicate_of
        if len(twins):
            _, first, groups = np.unique(twins[removal.kept], return_index=True, return_inverse=True)
            twins = np.where(twins[removal.kept] == BLANK, BLANK, first[groups]).astype(np.int32)
        return replace(
            self,
            rows=self.rows[removal.kept],
            reach=self.reach[removal.kept],
            duplicate_of=twins,
            described=None if self.described is None else removal.moved(self.described),
            others={name: other.without(removal) for name, other in self.others.items()},
        )

    def as_arrays(self) -> dict[str, np.ndarray]:
        parts = [self, self.projection, self.projection.scaling] if self.projection else [self]
        values = {_stored_name(name): value for one in parts for name, value in vars(one).items()}
        for source, other in self.others.items():
            values |= {f"{source}.{name}": array for name, array in other.as_arrays().items()}
        return {name: value for name, value in values.items() if hasattr(value, "dtype")}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Embedding":
        def of(kind: type) -> dict:
            stored = {one.name: _stored_name(one.name) for one in fields(kind)}
            return {name: arrays[key] for name, key in stored.items() if key in arrays}

        projection = Projection(Scaling(**of(Scaling)), **of(Projection)) if "basis" in arrays else None
        others = {source: cls.from_arrays(own) for source, own in by_prefix(arrays).items() if source}
        return cls(**of(cls), projection=projection, others=others)


def by_prefix(arrays: dict[str, np.ndarray]) -> dict[str, dict[str, np.ndarray]]:
    """Group arrays by what their names have before a dot, and drop that from the names."""
    groups: dict[str, dict[str, np.ndarray]] = {}
    for name, array in arrays.items():
        prefix, _, rest = name.rpartition(".")
        groups.setdefault(prefix, {})[rest] = array
    return groups


def _stored_name(field: str) -> str:
    return "twins" if field == "duplicate_of" else field


@single_threaded_blas()
def embed(graph: Graph, progress: Progress = silent) -> Embedding:
    """Make the views of a graph's nodes. The same graph always gets the same."""
    projection = None if graph.features is None else _projection(graph, graph.extra_features is not None)
    main = _views(graph, projection, part(progress, 0, 0.7), with_community=True)
    others = embed_apart(graph, descriptions(graph))
    if has_structure_apart(graph, projection is not None):
        bare = replace(graph, features=None, featureless=None)
        others |= embed_apart(bare, {"spectrum": spectrum(graph, WIDTH // 2)})
        if projection:
            others["structure"] = _views(bare, None, silent, with_community=False)
    progress(1.0)
    duplicate_of = first_duplicates(
        graph.traits if projection else None, graph.degrees, main.view("smoothed")
    )
    return replace(main, duplicate_of=duplicate_of, others=others)


def embed_apart(graph: Graph, described: dict[str, Features]) -> dict[str, Embedding]:
    """Embed each description of the graph's nodes, unless it never varies."""
    embeddings = {}
    if graph.sent_edges is not None:  # Our links follow the features, and would blur what those fail to see.
        graph = replace(graph, indptr=np.zeros_like(graph.indptr), indices=graph.indices[:0])
    for name, features in described.items():
        own = replace(graph, features=features, featureless=None if name == "edges" else graph.featureless)
        if projection := _projection(own, is_table=True):
            embeddings[name] = _views(own, projection, silent, with_community=False)
    return embeddings


def _projection(graph: Graph, is_table: bool) -> Projection | None:
    return Projection.fit(given_rows(graph), WIDTH, is_table and isinstance(graph.features, np.ndarray))


def _views(
    graph: Graph, projection: Projection | None, progress: Progress, with_community: bool
) -> Embedding:
    rng, features = np.random.default_rng(0), graph.features
    some = sample(graph.n) if graph.described is None else graph.described[sample(len(graph.described))]
    own = _from_edges(graph, rng) if features is None or projection is None else projection.apply(features)
    varying = features if projection else None
    sizes = log_sizes(varying, graph.strengths)
    if projection and graph.featureless is not None:
        own = Filling(graph).apply(own)
        sizes[graph.featureless, 0] = np.delete(sizes[:, 0], graph.featureless).mean()
    half, quarter = (min(own.shape[1], WIDTH // parts) for parts in (2, 4))
    quarter *= with_community or graph.edge_count > 0
    progress(0.2)
    smoothed = personalised_pagerank(graph, own[:, :half], 1 / STEPS, STEPS)
    progress(0.6)
    around = neighbour_sums(graph, unit(own[:, :quarter].copy()))
    around /= np.maximum(graph.degrees, 1).astype(np.float32)[:, None]
    community, centre = (
        diffuse(graph, _padded(own, rng), STEPS) if with_community else (own[:, :0], own[0, :0])
    )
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
    return embedding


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
