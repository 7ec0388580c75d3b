"""Rows for `neighbours.nearest`, where the cosines of the features themselves would mislead."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from labelcover.features.columns import scale_of
from labelcover.features.projection import principal, sample
from labelcover.features.scaling import CLIP, lengths, unit
from labelcover.graph.core import Features
from labelcover.graph.threads import single_threaded_blas

_LARGE = 5
"""A column is large if its cells are so many times those of the median column."""
_MOST_POWER = 0.8
"""The share of all squares from which large columns decide the cosines."""
_COMPONENTS = 128
_SAMPLE = 5000


def by_distance(rows: np.ndarray) -> np.ndarray:
    """Lift a table's rows far from the origin, where the smallest angles are the shortest distances.

    A little noise breaks ties, or all equal rows would be linked to the first few of them.
    """
    lifted = np.empty((len(rows), rows.shape[1] + 4), np.float32)
    centred = np.subtract(rows, rows.mean(axis=0, dtype=float), out=lifted[:, 4:])
    radius = np.sqrt(np.square(lengths(centred)).mean(dtype=float)) or 1
    lifted[:, 0] = 4 * radius
    lifted[:, 1:4] = np.random.default_rng(0).normal(0, radius / 50, (len(rows), 3))
    return lifted


def closest(rows: np.ndarray, queries: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """Give the `count` rows at the shortest distance from each query."""
    halves, count, step = lengths(rows) ** 2 / 2, min(count, len(rows)), 2**23 // len(rows) + 1
    for start in range(0, len(queries), step):
        gaps = halves - queries[start : start + step] @ rows.T
        yield from np.argpartition(gaps, count - 1, axis=1)[:, :count].copy()  # A view would keep the block.


def evened(features: Features) -> Features:
    """Free raw columns of their units, if a few would decide alone. An embedding stays as it is."""
    some = sparse.csr_array(features[:: features.shape[0] // _SAMPLE + 1])
    some.eliminate_zeros()
    if not some.nnz:
        return features
    used, places = np.unique(some.indices, return_inverse=True)
    values = some.data.astype(float)
    cells, signs, power = (np.bincount(places, weights) for weights in (None, np.sign(values), values**2))
    sizes = np.sqrt(power / cells)
    usual = np.quantile(sizes, 0.5, method="lower")
    is_centred = np.abs(signs) < cells / 2  # As principal components are, whose sizes fall on purpose.
    is_large = sizes > usual * np.where(is_centred, _LARGE**3, _LARGE)
    if power[is_large].sum() < _MOST_POWER * power.sum():
        return features
    if isinstance(features, np.ndarray):
        centre, spread = np.array([scale_of(column) for column in features.T], np.float32).T
        return by_distance(((features - centre) / spread).clip(-CLIP, CLIP))
    shrunk = features.copy()
    at = np.searchsorted(used, shrunk.indices).clip(max=len(used) - 1)
    shrunk.data /= np.where(is_large[at] & (used[at] == shrunk.indices), sizes[at] / usual, 1)
    return shrunk


@single_threaded_blas()
def narrowed(counts: sparse.csr_array) -> np.ndarray:
    """Give sparse rows as their leading components, with the lengths that they had."""
    used, places = np.unique(counts.indices, return_inverse=True)
    rows = sparse.csr_array((counts.data, places, counts.indptr), (counts.shape[0], max(len(used), 1)))
    basis, _ = principal(rows[sample(rows.shape[0])], _COMPONENTS)
    return unit(rows @ basis) * sparse.linalg.norm(rows, axis=1)[:, None]
