"""From a row of features to its leading principal components: latent semantic analysis, for counts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelcover.features.scaling import BLOCK, Scaling
from labelcover.graph.core import Features
from labelcover.graph.threads import over_blocks

IDF_POWER = 0.7
"""Softens the inverse document frequency."""
LENGTH_POWER = 0.5
"""A row of counts is divided by this power of its length."""
MOST_COLUMNS = 50_000
"""The commonest counts are kept. Each column costs a dense row of the basis, however rare it is."""
SAMPLE = 50_000
"""The rows that statistics are fitted on."""


@dataclass(frozen=True)
class Projection:
    scaling: Scaling
    rarity: np.ndarray
    """The weight of each column of counts. Empty for a table."""
    basis: np.ndarray
    """(scaled columns, components), with the component of most variance first."""
    mean: np.ndarray
    """What is taken from every projected row, to centre them."""

    @classmethod
    def fit(
        cls, features: Features, width: int, is_table: bool = False, most_columns: int = MOST_COLUMNS
    ) -> "Projection | None":
        """At most `width` components, scaled to a mean square length of 1. None if nothing varies."""
        scaling, rarity = Scaling.fit(features, is_table), np.empty(0, np.float32)
        if not len(scaling.columns):
            return None
        rows = scaling.apply(features[sample(features.shape[0])])
        if isinstance(rows, sparse.csr_array):
            frequency = np.bincount(rows.indices, minlength=rows.shape[1])
            kept = np.sort(np.argsort(-frequency, kind="stable")[:most_columns])
            rarity = np.log((rows.shape[0] + 1) / np.maximum(frequency[kept], 1)) ** IDF_POWER
            scaling, rarity = scaling.only(kept), rarity.astype(np.float32)
            rows = _weighted(rows[:, kept], rarity)
        return cls(scaling, rarity, *principal(rows, width))

    def scaled(self, features: Features) -> Features:
        """Give the rows as they are before they are projected."""
        rows = self.scaling.apply(features)
        return _weighted(rows, self.rarity) if isinstance(rows, sparse.csr_array) else rows

    def apply(self, features: Features, rows_at_once: int = BLOCK // 4) -> np.ndarray:
        """(rows, components), as float32."""
        result = np.empty((features.shape[0], len(self.mean)), np.float32)

        def project(block: slice) -> None:
            np.subtract(self.scaled(features[block]) @ self.basis, self.mean, out=result[block])

        over_blocks(project, len(result), rows_at_once)
        return result


def sample(n: int) -> np.ndarray:
    """At most `SAMPLE` of n rows, in rising order, and always the same."""
    if n <= SAMPLE:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, SAMPLE, replace=False))


def _weighted(counts: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    """A mild TF-IDF, in place: rare columns count for more, and long rows for less."""
    counts.data *= rarity[counts.indices]
    divisors = counts.power(2).sum(axis=1) ** (LENGTH_POWER / 2) + 1e-12
    counts.data /= np.repeat(divisors, np.diff(counts.indptr))
    return counts


def principal(rows: Features, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A basis and a mean, such that `rows @ basis - mean` are principal components.

    Wide rows are first narrowed by subspace iteration (Halko, Martinsson and Tropp 2011), with their usual
    few extra columns and few passes.
    """
    if rows.shape[1] > width + 16:
        basis = np.random.default_rng(0).standard_normal((rows.shape[1], width + 16), np.float32)
        for _ in range(5):
            narrow = rows @ basis
            basis = orthonormal(rows.T @ (narrow - narrow.mean(axis=0)))
    else:
        basis = np.eye(rows.shape[1], dtype=np.float32)
    narrow = rows @ basis
    mean = narrow.mean(axis=0, dtype=np.float64)
    moments, axes = principal_axes(narrow - mean)
    axes = axes[:, :width] / max(np.sqrt(moments[:width].sum() / len(narrow)), 1e-6)
    return (basis @ axes).astype(np.float32), (mean @ axes).astype(np.float32)


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """Give the orthonormal columns that are nearest to these."""
    moments, axes = principal_axes(columns)
    return columns @ ((axes * moments**-0.5) @ axes.T).astype(np.float32)


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sums of squares along the principal axes, largest first, and those axes."""
    rows = rows.astype(np.float64, copy=False)
    values, axes = np.linalg.eigh(rows.T @ rows)
    # LAPACK's signs are arbitrary. Fixed ones make the columns the same on every machine.
    axes *= np.where(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))] < 0, -1, 1)
    return np.maximum(values[::-1], values[-1] * 1e-10 + 1e-20), axes[:, ::-1]
