"""First version."""

import numpy as np
from scipy import sparse

from labelcover.graph.core import Graph
from labelcover.graph.smoothing import scaled, unit, walk

VERSION = 1


def embed(graph: Graph) -> np.ndarray:
    rng = np.random.default_rng(0)
    features, step = scaled(graph.features), walk(graph)
    if features is None:
        rows, fade, steps = rng.standard_normal((graph.n, 64), np.float32), 1.0, 60
    else:
        rows, fade, steps = features, 0.85, 10
        if features.shape[1] > 128:
            basis = rng.standard_normal((features.shape[1], 128), np.float32)
            for _ in range(4):
                basis = np.linalg.qr(features.T @ (step.T @ (step @ (features @ basis))))[0]
            rows = features @ basis
        rows = rows.toarray() if sparse.issparse(rows) else rows
    total = np.zeros_like(rows)
    for depth in range(steps):
        rows = unit(rows - rows.mean(axis=0))
        total += fade**depth * rows
        rows = step @ rows
    return unit(total - total.mean(axis=0))
