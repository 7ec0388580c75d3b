"""The views of nodes that the graph does not have, from the stored embedding and its fitted transforms."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from labelcover.features.duplicates import BLANK
from labelcover.features.embedding import STEPS, Embedding, log_sizes
from labelcover.features.scaling import BLOCK, lengths, unit
from labelcover.graph.core import Features


def nearest_nodes(embedding: Embedding, features: Features, count: int) -> list[np.ndarray]:
    """For each row of features, the nodes whose own view is most like it. None for a row of zeros."""
    assert embedding.projection is not None
    own, blank = embedding.view("own"), embedding.duplicate_of == BLANK
    if embedding.described is not None:  # A new item is of that kind.
        blank |= ~np.isin(np.arange(len(own)), embedding.described)
    queries, count = embedding.projection.apply(features), min(count, int((~blank).sum()))
    step, found = max(1, 512 * BLOCK // len(own)), []
    for start in range(0, len(queries), step):
        likeness = queries[start : start + step] @ own.T
        likeness[:, blank] = -np.inf
        nearest = np.argpartition(-likeness, max(count - 1, 0), axis=1)[:, :count]
        found += list(nearest.copy())  # A view would keep the whole block.
    sizes = log_sizes(features, np.zeros(len(queries), int))[:, 0]
    return [nodes if size else nodes[:0] for nodes, size in zip(found, sizes, strict=True)]


def links(neighbours: Sequence[np.ndarray], n: int) -> sparse.csr_array:
    """(new nodes, n): the adjacency of new nodes to the graph's."""
    indptr = np.cumsum([0, *map(len, neighbours)])
    indices = np.concatenate([np.empty(0, np.int64), *neighbours], dtype=np.int64)
    made = sparse.csr_array((np.ones(len(indices), np.float32), indices, indptr), (len(neighbours), n))
    made.sum_duplicates()
    made.data[:] = 1
    return made


def _mean(around: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
    """The mean over each new node's neighbours, of `rows`, which has one row for each link."""
    degrees = np.diff(around.indptr)
    shares = np.repeat(1 / np.maximum(degrees, 1), degrees).astype(np.float32)
    return sparse.csr_array((shares, np.arange(len(rows)), around.indptr), (len(degrees), len(rows))) @ rows


def place(
    embedding: Embedding, features: Features | None, around: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """Give new nodes with those `links` rows like the embedding's, and their `reach`. Others stay fixed.

    PageRank's row is then the fixed point of g = keep * (g + the neighbours' sum) / (d + 1) + restart * R',
    with R' = R / sqrt(d + 1). A neighbour's row is its stored direction times its `reach`.
    """
    if not embedding.reads_edges:
        around = sparse.csr_array(around.shape, dtype=np.float32)
    if embedding.projection is None or features is None:
        own = unit(_mean(around, embedding.view("own")[around.indices]))
    else:
        own = embedding.projection.apply(features)
    degrees = np.diff(around.indptr)
    half, _, quarter = embedding.widths[:3].tolist()
    theirs, reach = embedding.rows[around.indices], embedding.reach[around.indices, None]
    closed, keep = (degrees + 1).astype(np.float32)[:, None], 1 - 1 / STEPS
    smoothed = keep * _mean(around, reach * embedding.view("smoothed", theirs)) * (closed - 1) / closed
    smoothed += (1 - keep) * own[:, :half] / np.sqrt(closed)
    smoothed /= 1 - keep / closed

    reach, rows = lengths(smoothed), np.zeros((len(own), embedding.rows.shape[1]), np.float32)
    sizes = log_sizes(features if embedding.projection else None, degrees)
    if features is None:
        sizes[:, 0] = embedding.size_centre[0]
    embedding.write(rows, smoothed, _mean(around, unit(embedding.view("own", theirs)[:, :quarter])), sizes)
    community = _mean(around, embedding.view("community", theirs))
    start = min(quarter, community.shape[1])
    community[degrees == 0, :start] = unit(own[degrees == 0, :start])
    embedding.view("community", rows)[:] = unit(community - embedding.community_centre)
    embedding.view("own", rows)[:] = unit(own)
    return rows, reach
