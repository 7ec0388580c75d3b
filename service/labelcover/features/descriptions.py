"""What describes nodes beside their features. Each description gets an embedding of its own."""

import numpy as np

from labelcover.features.edges import edge_profile
from labelcover.features.projection import orthonormal, principal_axes
from labelcover.features.propagation import neighbour_sums
from labelcover.graph.core import Features, Graph, Traits

MOST_SPECTRAL_NODES = 250_000
"""A few dozen eigenvectors say little of a larger graph, and would double the time of its embedding."""


def of_traits(traits: Traits | None) -> dict[str, Features]:
    """Give the descriptions that new items have too."""
    if traits is None:
        return {}
    _, words, columns = traits
    found = {"words": words, "columns": None if _is_only_table(traits) else columns}
    return {name: rows for name, rows in found.items() if rows is not None}


def _is_only_table(traits: Traits) -> bool:
    return traits.extra_features is not None and traits.extra_features.shape[1] == traits.features.shape[1]


def descriptions(graph: Graph) -> dict[str, Features]:
    profile = edge_profile(graph)
    return of_traits(graph.traits) | ({} if profile is None else {"edges": profile})


def has_structure_apart(graph: Graph, has_features: bool) -> bool:
    """Tell whether the edges alone get embeddings. A few columns beside them may say nothing."""
    if not graph.edge_count or graph.sent_edges is not None or graph.n > MOST_SPECTRAL_NODES:
        return False
    return not (has_features and graph.traits) or _is_only_table(graph.traits)


def spectrum(graph: Graph, width: int, passes: int = 9) -> np.ndarray:
    """Give the leading eigenvectors of the regularised adjacency (Qin and Rohe 2013), by subspace iteration.

    They are scaled by their values, and each row to length 1. On dense graphs they tell apart communities
    that diffusion merges.
    """
    scale = ((graph.degrees + 1 + graph.degrees.mean()) ** -0.5).astype(np.float32)[:, None]
    rows = np.random.default_rng(0).standard_normal((graph.n, min(graph.n, width + 16)), np.float32)
    for _ in range(passes + 1):
        rows = scale * orthonormal(rows)
        rows = scale * (rows + neighbour_sums(graph, rows))
    rows = rows @ principal_axes(rows)[1][:, :width].astype(np.float32)
    rows[graph.degrees == 0] = 0
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-20)
