"""Freeing features of their units. What is fitted on a graph's rows can be applied to new ones."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from labelcover.graph.core import Features

MOSTLY_ZERO = 0.2
"""Features with fewer non-zero cells than this share are read as counts, however they are stored."""
CLIP = 4
"""Standard deviations."""
BLOCK = 16_384
"""Rows that are worked on at once, so that no step needs a second copy of a large table."""


@dataclass(frozen=True)
class Scaling:
    """Counts stay sparse. A flag's two values are 1 apart. Other columns are standardised and clipped."""

    columns: np.ndarray
    """Those that vary, in rising order. The others are dropped."""
    spread: np.ndarray
    """Each one's standard deviation, a flag's range or, for counts, the mean size of its non-zero cells."""
    centre: np.ndarray
    """Each one's mean. Empty for counts."""

    @classmethod
    def fit(cls, features: Features, is_table: bool = False) -> "Scaling":
        """A table's columns are never read as counts, however many of them are flags."""
        filled = np.count_nonzero(features.data if isinstance(features, sparse.csr_array) else features)
        if not is_table and filled < MOSTLY_ZERO * features.shape[0] * features.shape[1]:
            counts = _canonical(features)
            # Hashed features can have billions of columns, so nothing here is as long as the width.
            used, places = np.unique(counts.indices, return_inverse=True)
            cells, least, most = np.bincount(places), np.full(len(used), np.inf), np.full(len(used), -np.inf)
            values = counts.data.astype(np.float64)
            np.minimum.at(least, places, values)
            np.maximum.at(most, places, values)
            varies = (cells < counts.shape[0]) | (most > least)
            return cls(used[varies], (np.bincount(places, np.abs(values)) / cells)[varies], np.empty(0))
        table = _dense(features)
        least, most = table.min(axis=0), table.max(axis=0)
        varying, some = np.flatnonzero(most > least), table[:: 1 + len(table) // BLOCK]
        centre = table.mean(axis=0, dtype=np.float64)  # Doubles cannot overflow.
        blocks = (table[start : start + BLOCK] - centre for start in range(0, len(table), BLOCK))
        squares = np.sum([np.einsum("ij,ij->j", block, block) for block in blocks], axis=0)
        is_flag = ((some == least) | (some == most)).all(axis=0)
        is_flag &= is_table | (most % 1 == 0)  # A word of only one text has two weights too.
        spread = np.where(is_flag, most.astype(float) - least, np.sqrt(squares / len(table)))
        return cls(varying, spread[varying], centre[varying])

    @property
    def counts(self) -> bool:
        return len(self.centre) < len(self.columns)

    def only(self, places: np.ndarray) -> "Scaling":
        """The scaling of some of its columns of counts."""
        return Scaling(self.columns[places], self.spread[places], self.centre)

    def apply(self, features: Features) -> Features:
        """Float32 rows of `len(columns)` cells."""
        if self.counts:
            return self._counts(_canonical(features))
        table = _dense(features)
        every = len(self.columns) == table.shape[1]
        result = np.empty((len(table), len(self.columns)), np.float32)
        for start in range(0, len(table), BLOCK):
            block = table[start : start + BLOCK, slice(None) if every else self.columns] - self.centre
            block /= self.spread
            result[start : start + BLOCK] = block.clip(-CLIP, CLIP, out=block)
        return result

    def _counts(self, counts: sparse.csr_array) -> sparse.csr_array:
        places = np.searchsorted(self.columns, counts.indices).clip(max=len(self.columns) - 1)
        kept = self.columns[places] == counts.indices
        places, values = places[kept].astype(counts.indptr.dtype), counts.data[kept]
        values = np.copysign(np.log2(1 + np.abs(values) / self.spread[places]), values).astype(np.float32)
        indptr = np.r_[0, np.cumsum(kept)][counts.indptr].astype(counts.indptr.dtype)
        return sparse.csr_array((values, places, indptr), shape=(counts.shape[0], len(self.columns)))


def scaled(features: Features | None) -> Features | None:
    """A copy under its own `Scaling`. None if no column varies."""
    if features is None or not len((scaling := Scaling.fit(features)).columns):
        return None
    return scaling.apply(features)


def _canonical(features: Features) -> sparse.csr_array:
    counts = sparse.csr_array(features, dtype=np.float32, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts


def _dense(features: Features) -> np.ndarray:
    return features.toarray() if isinstance(features, sparse.csr_array) else features


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale rows to length 1, in place. Rows of zeros, or of rounding errors, stay next to nothing."""
    rows /= np.maximum(lengths(rows), 1e-4)[:, None]
    return rows
