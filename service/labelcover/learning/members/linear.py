"""Ridge regression on all that describes a node, down to its rarest word and each of its neighbours.

The embedding keeps only principal components. What it drops starts to tell at some hundreds of labels.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from scipy import sparse
from scipy.special import softmax

from labelcover.features import descriptions
from labelcover.features.embedding import Embedding
from labelcover.features.projection import Projection
from labelcover.graph.core import Features
from labelcover.graph.shrink import Removal
from labelcover.learning.items import MAIN, Items
from labelcover.learning.member import MOST_WEIGHED, Candidate, Member, Task
from labelcover.learning.ridge import NOISES, SCALE, Ridge


@dataclass(frozen=True)
class Linear(Member):
    columns: np.ndarray
    """Those that a label has, counted through all of `blocks`."""
    weights: np.ndarray
    """(columns + 1, classes). The last row is zeros, and stands for every other column."""
    reads_links: np.ndarray

    def scores(self, items: Items, source: str) -> np.ndarray:
        scores = np.zeros((len(items), self.weights.shape[1]), np.float32)
        for start, rows in _blocks(items, bool(self.reads_links[0])):
            if isinstance(rows, np.ndarray):
                scores += (
                    rows @ self.weights[self._places.take(start + np.arange(rows.shape[1]), mode="clip")]
                )
            else:
                places = self._places.take(start + rows.indices, mode="clip")
                scores += (
                    sparse.csr_array((rows.data, places, rows.indptr), (len(items), len(self.weights)))
                    @ self.weights
                )
        return scores

    def without(self, removal: Removal, embeddings: dict[str, Embedding], source: str) -> "Linear":
        """Its last columns stand for the graph's nodes."""
        start = sum(len(projection.basis) for _, projection in _projections(embeddings))
        places = removal.places[np.maximum(self.columns - start, -1)]
        stays = (self.columns < start) | (places >= 0)
        columns = np.where(self.columns < start, self.columns, start + places)
        return replace(self, columns=columns[stays], weights=self.weights[np.append(stays, True)])

    @cached_property
    def _places(self) -> np.ndarray:
        """Each column's row of `weights`, up to one past the last of `columns`."""
        places = np.full(self.columns.max(initial=-1) + 2, len(self.columns), np.int32)
        places[self.columns] = np.arange(len(self.columns))
        return places


def _projections(embeddings: dict[str, Embedding]) -> Iterator[tuple[str, Projection]]:
    for name in (MAIN, "words", "columns"):
        if name in embeddings and (projection := embeddings[name].projection):
            yield name, projection


def _blocks(items: Items, with_links: bool) -> Iterator[tuple[int, Features]]:
    """Give each description's first column, and its rows at a length of about 1."""
    described = {MAIN: items.traits and items.traits.features, **descriptions.of_traits(items.traits)}
    start = 0
    for name, projection in _projections(items.embeddings):
        if (given := described.get(name)) is not None:
            rows = projection.scaled(given)
            is_dense = isinstance(rows, np.ndarray)
            yield start, rows / np.float32(rows.shape[1] ** 0.5) if is_dense else _unit(rows)
        start += len(projection.basis)
    if with_links:
        yield start, _unit(items.links)


def _unit(rows: sparse.csr_array) -> sparse.csr_array:
    counts = np.diff(rows.indptr)
    squares = np.diff(np.r_[0, np.cumsum(np.square(rows.data), dtype=float)][rows.indptr])
    data = rows.data * np.repeat(np.maximum(squares, 1e-12).astype(np.float32) ** -0.5, counts)
    return sparse.csr_array((data, rows.indices, rows.indptr), rows.shape)


def fit(task: Task) -> Iterator[tuple[str, Candidate]]:
    if not len(task.nodes):
        return
    held, rest = np.split(task.rare_first, [task.most_centres])
    # Links that we made only repeat the features.
    with_links = task.among.graph.sent_edges is None
    blocks = [*_blocks(task.among[task.nodes[held]], with_links)]
    gram = reduce(np.add, (_gram(rows) for _, rows in blocks)) / len(blocks)
    ridge = Ridge(gram, _noise(gram[:MOST_WEIGHED, :MOST_WEIGHED], task.wanted[held[:MOST_WEIGHED]]))
    duals = SCALE * ridge.solve(task.wanted[held])
    used = [
        np.arange(rows.shape[1]) if isinstance(rows, np.ndarray) else np.unique(rows.indices)
        for _, rows in blocks
    ]
    weights = [rows[:, own].T @ duals / len(blocks) for (_, rows), own in zip(blocks, used, strict=True)]
    columns = np.concatenate([start + own for (start, _), own in zip(blocks, used, strict=True)])
    member = Linear(
        columns,
        np.vstack([*weights, np.zeros_like(duals[:1])]),
        np.array([with_links], np.int8),
    )
    left_out = np.empty_like(task.targets)
    left_out[held] = SCALE * ridge.left_out(task.wanted[held])
    left_out[rest] = member.scores(task.among[task.nodes[rest]], MAIN)
    yield MAIN, Candidate(member, left_out, task.late_prior)


def _noise(gram: np.ndarray, wanted: np.ndarray) -> float:
    """Give its posterior mean, by the leave-one-out errors. The least of the kernel's is too little here."""
    errors = [np.square(Ridge(gram, noise).left_out(wanted) - wanted).sum() for noise in NOISES[1:]]
    return float(np.exp(softmax(-len(gram) * np.log(np.add(errors, 1e-9))) @ np.log(NOISES[1:])))


def _gram(rows: Features) -> np.ndarray:
    """The products of all pairs of rows. Common columns are quicker dense."""
    if isinstance(rows, np.ndarray):
        return rows @ rows.T
    is_common = np.bincount(rows.indices, minlength=rows.shape[1]) > rows.shape[0] / 20
    common, rare = rows[:, np.flatnonzero(is_common)].toarray(), rows[:, np.flatnonzero(~is_common)]
    return common @ common.T + (rare @ rare.T).toarray()
