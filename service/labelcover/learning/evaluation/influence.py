"""Which labels a prediction leans on.

In a GCN of k layers the influence of u on v follows the k-step random walk from v (Xu et al. 2018), where
a step goes to a neighbour or stays put, each as likely as the others, or as its weight says.
"""

import numpy as np

from labelcover.graph.core import Graph


def influence(
    graph: Graph, node: int, labelled: np.ndarray, steps: int, most: int = 10, edges_per_step: int = 500_000
) -> list[tuple[int, float]]:
    """The labelled nodes where a walk from `node` most likely ends, each with that chance, likeliest first.

    It reads only the edges that the walk reaches. Past `edges_per_step`, a step drops the nodes that send
    least along each edge, so chances become lower bounds.
    """
    nodes = np.array([node])
    chances: np.ndarray = np.ones(1)
    for _ in range(steps):
        degrees = graph.indptr[nodes + 1] - graph.indptr[nodes]
        shares = chances / (degrees + 1)
        if degrees.sum() > edges_per_step:
            order = np.argsort(-shares, kind="stable")
            kept = order[: 1 + np.searchsorted(np.cumsum(degrees[order]), edges_per_step)]
            nodes, degrees, shares = nodes[kept], degrees[kept], shares[kept]
        offsets = np.repeat(graph.indptr[nodes] - (np.cumsum(degrees) - degrees), degrees)
        edges, sent = offsets + np.arange(len(offsets)), np.repeat(shares, degrees)
        if graph.shares is not None:
            sent *= graph.shares[edges]
        reached = np.concatenate([nodes, graph.indices[edges]])
        nodes, places = np.unique(reached, return_inverse=True)
        chances = np.bincount(places, np.concatenate([shares, sent]))
    found = np.flatnonzero(np.isin(nodes, labelled))
    best = found[np.argsort(-chances[found], kind="stable")[:most]]
    return list(zip(nodes[best].tolist(), chances[best].tolist(), strict=True))
