"""What to tell someone who asks for `cover`, when another strategy would likely give a better model."""

import numpy as np
from scipy import sparse

from labelcover.graph.core import Features, Graph
from labelcover.messages import Message

SMALL = 200
"""Below this many nodes the strategies differ too little to mention."""
SMALL_WITHOUT_FEATURES = 1_000
EDGES = 400
COLUMNS = 256


def suitability_warnings(graph: Graph) -> list[Message]:
    """Judge whether `cover` suits the graph. It reads a few hundred rows, whatever the size of the graph."""
    if graph.features is None:
        is_large = graph.n >= SMALL_WITHOUT_FEATURES and graph.edge_count
        return [Message("cover_misses_communities")] if is_large else []
    if graph.n < SMALL:
        return []
    if graph.featureless is not None:  # Their rows of zeros would look unlike every neighbour's.
        return [Message("cover_misses_communities")]
    if not graph.edge_count:
        return [Message("cover_without_edges")]
    edges = np.random.default_rng(0).integers(len(graph.indices), size=EDGES, dtype=graph.indptr.dtype)
    sources = np.searchsorted(graph.indptr, edges, side="right") - 1
    rows = _rows(graph.features, np.concatenate([sources, graph.indices[edges]]))
    lengths = np.sqrt((rows * rows).sum(axis=1)) + 1e-30
    own, others = rows[:EDGES], EDGES + np.arange(EDGES)
    joined, apart = (
        (own * rows[ends]).sum(axis=1) / lengths[:EDGES] / lengths[ends]
        for ends in (others, np.roll(others, 1))
    )
    excess = joined - apart
    alike = excess.mean() > 3 * excess.std() / EDGES**0.5
    return [Message("cover_ignores_features") if alike else Message("neighbours_unalike")]


def _rows(features: Features, nodes: np.ndarray) -> Features:
    """Some rows, free of their columns' units."""
    if isinstance(features, sparse.csr_array):
        rows = features[nodes]
        rows.sum_duplicates()
        rows.data = np.sign(rows.data)
        if rows.nnz < len(nodes) * rows.shape[1] / 2:
            return rows
        features, nodes = features[nodes].toarray(), np.arange(len(nodes))
    table = features[nodes, :: -(-features.shape[1] // COLUMNS)].astype(np.float64)
    table -= table.mean(axis=0)
    return table / (table.std(axis=0) + 1e-30)
