"""The weights of a graph's edges: those that came with this version, and else the earlier one's."""

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.weights import laid
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.linking import Earlier
from labelcover.runtime.errors import BadInput


def weights_of(graph: Graph, sent: Parsed, position: np.ndarray, earlier: Earlier | None) -> np.ndarray:
    """`position` has the place in `graph` of each of `sent.ids`."""
    weights = np.full(len(graph.indices), np.nan)
    if sent.weights is not None:
        weights = laid(graph, position[sent.sources], position[sent.targets], sent.weights)
    if earlier and (old := earlier.graph).weights is not None:
        owners = np.repeat(earlier.position, old.degrees)
        kept = laid(graph, owners, earlier.position[old.indices], old.weights)
        weights = np.where(np.isnan(weights), kept, weights)
    if len(lacking := np.flatnonzero(np.isnan(weights))):
        ends = np.array([np.searchsorted(graph.indptr, lacking[0], "right") - 1, graph.indices[lacking[0]]])
        raise BadInput("edges_without_weights", count=len(lacking) // 2, ends=graph.names(ends))
    if len(weights) and not weights.any():
        raise BadInput("weights_all_zero")
    return weights
