"""Finding the nodes that are one item several times, and those that nothing describes."""

import numpy as np
from scipy import sparse

from labelcover.features.scaling import BLOCK, lengths
from labelcover.graph.core import Features, Traits
from labelcover.graph.threads import over_blocks

ALIKE = 0.9
"""Nodes with the same features are one item if the mean of their unit contexts is at least this long."""
BLANK = -1


def first_duplicates(traits: Traits | None, degrees: np.ndarray, context: np.ndarray) -> np.ndarray:
    """For each node, the first that is the same item, or `BLANK` if it has neither edges nor features.

    Equal features are not enough: with a few flags for features, nodes all over the graph share a row.
    """
    duplicate_of = np.arange(len(degrees), dtype=np.int32)
    if traits is None:
        return np.where(degrees > 0, duplicate_of, BLANK)
    digests = row_digests(traits.features)
    if traits.words is not None:  # An encoder gives one vector to all the texts that it cannot read.
        digests += row_digests(traits.words)
    ordered = np.sort(digests)
    repeats = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(repeats := repeats[repeats != 0]):
        groups = np.searchsorted(repeats, digests).clip(max=len(repeats) - 1)
        nodes = np.flatnonzero(repeats[groups] == digests)
        _, first, groups, sizes = np.unique(groups[nodes], True, True, True)
        members = sparse.csr_array((np.ones(len(nodes), np.float32), (groups, np.arange(len(nodes)))))
        same = (lengths(members @ context[nodes]) >= ALIKE * sizes)[groups]
        duplicate_of[nodes[same]] = nodes[first[groups[same]]]
    duplicate_of[(digests == 0) & (degrees == 0)] = BLANK
    return duplicate_of


def row_digests(features: Features) -> np.ndarray:
    """A 64-bit hash of each row, which is 0 for a row of zeros, and the same however it is stored."""
    if isinstance(features, sparse.csr_array):
        terms = _bits(features.data) * _multipliers(features.indices)
        return np.diff(np.r_[np.uint64(0), np.cumsum(terms)][features.indptr])
    multipliers = _multipliers(np.arange(features.shape[1]))
    step = max(1, 8 * BLOCK // features.shape[1])

    def digests(block: slice) -> np.ndarray:
        return np.einsum("ij,j->i", _bits(features[block]), multipliers)

    return np.concatenate(over_blocks(digests, len(features), step))


def _bits(values: np.ndarray) -> np.ndarray:
    return (values + np.float32(0)).view(np.uint32).astype(np.uint64)  # Adding 0 turns -0.0 into 0.0.


def _multipliers(columns: np.ndarray) -> np.ndarray:
    """An odd number for each column, by SplitMix64's mixing."""
    mixed = (columns.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ mixed >> np.uint64(27) | np.uint64(1)
