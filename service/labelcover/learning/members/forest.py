"""A random forest (Breiman 2001) on a table's columns, for thresholds and interactions that distances blur.

Its thresholds are drawn at random, as in extremely randomised trees (Geurts et al. 2006). The trees are plain
arrays, which are quick to make in a new process and are stored without a pickle.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelcover.graph.core import Traits
from labelcover.graph.jit import kernel
from labelcover.learning.items import MAIN, Items
from labelcover.learning.member import Candidate, Member, Task

TREES = 100
LEAF = 5
"""The fewest labels in a leaf."""
MOST_COLUMNS = 300
"""Of features that came ready-made. Wider ones are embeddings or counts, where one column says little."""
MOST_CELLS = 200_000
"""Labels times classes, which the trees' memory grows with."""
DRAWS = 6
"""The thresholds that a split tries, in each of as many columns as the root of their number."""


@dataclass(frozen=True)
class Forest(Member):
    """The nodes of all trees, of which the first `TREES` are the roots."""

    columns: np.ndarray
    thresholds: np.ndarray
    lefts: np.ndarray
    """Each node's left child, which the right one follows. A leaf has itself, and an infinite threshold."""
    shares: np.ndarray
    """(nodes, classes): of the labels that came to each."""

    def scores(self, items: Items, source: str) -> np.ndarray | None:
        if (table := _table(items.traits)) is None:
            return None
        return _logits(self.votes(table, np.ones((TREES, len(table)), bool)))

    def votes(self, table: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """Give the mean of the shares in each row's leaves, over the trees that are `counted` for it."""
        if table.shape[1] < self._width:
            raise ValueError("The trees split on columns that the rows lack.")
        sums = np.zeros((len(table), self.shares.shape[1]), np.float32)
        arrays = (
            np.require(array, requirements="W")
            for array in (self.columns, self.thresholds, self.lefts, self.shares)
        )
        _vote(*arrays, table, counted, sums)
        return sums / np.maximum(counted.sum(axis=0, dtype=np.float32), 1)[:, None]

    @cached_property
    def _width(self) -> int:
        """The columns that it reads. Trees may come from a user's file, and the kernel checks no index."""
        own = np.arange(len(self.shares))
        is_leaf = (self.lefts == own) & (self.thresholds == np.inf)
        leads_on = (own < self.lefts) & (self.lefts < len(own) - 1)
        is_typed = self.columns.dtype == self.lefts.dtype == np.uint32
        is_even = self.columns.shape == self.thresholds.shape == self.lefts.shape == own.shape
        if not (is_typed and is_even and len(own) >= TREES and (is_leaf | leads_on).all()):
            raise ValueError("These are no trees.")
        return int(self.columns.max()) + 1


def _logits(shares: np.ndarray) -> np.ndarray:
    """A class without a vote in any tree is taken to have a part of one."""
    return np.log(shares + np.float32(2 / TREES / shares.shape[1]))


def _table(traits: Traits | None) -> np.ndarray | None:
    if traits is None:
        return None
    table = traits.features if traits.extra_features is None else traits.extra_features
    is_table = traits.extra_features is not None and isinstance(table, np.ndarray)
    if table.shape[1] > MOST_COLUMNS and not is_table:
        return None
    return np.array(table if isinstance(table, np.ndarray) else table.toarray(), np.float32, order="C")


def fit(task: Task) -> Iterator[tuple[str, Candidate]]:
    table, targets = _table(task.labelled.traits), task.targets
    held = task.rare_first[: min(task.most_centres, MOST_CELLS // targets.shape[1])]
    if table is None or len(held) < 2 * LEAF or task.among.graph.featureless is not None:
        return
    rng = np.random.default_rng(task.seed)
    bags = held[rng.integers(len(held), size=(TREES, len(held)))]
    is_left_out = np.ones((TREES, len(table)), bool)
    is_left_out[np.arange(TREES)[:, None], bags] = False
    most = TREES * 2 * (len(held) // LEAF + 1)
    columns, thresholds, lefts = (
        np.zeros(most, np.uint32),
        np.zeros(most, np.float32),
        np.zeros(most, np.uint32),
    )
    shares = np.zeros((most, targets.shape[1]), np.float32)
    tries = DRAWS * int(np.ceil(table.shape[1] ** 0.5))
    count = _grow(
        np.ascontiguousarray(table.T),
        targets,
        bags.ravel(),
        TREES,
        LEAF,
        tries,
        DRAWS,
        task.seed % 2**32,
        columns,
        thresholds,
        lefts,
        shares,
    )
    forest = Forest(*(array[:count].copy() for array in (columns, thresholds, lefts, shares)))
    yield MAIN, Candidate(forest, _logits(forest.votes(table, is_left_out)), task.late_prior)


@kernel
def _grow(
    cells: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    trees: int,
    leaf: int,
    tries: int,
    draws: int,
    seed: int,
    columns: np.ndarray,
    thresholds: np.ndarray,
    lefts: np.ndarray,
    shares: np.ndarray,
) -> int:
    """Fill in the last four arrays, and give the count of nodes. `cells` is (columns, labels).

    `rows` has each tree's labels in turn, and is reordered so that each node's lie together.
    """
    np.random.seed(seed)
    classes, count = targets.shape[1], trees
    starts, ends = np.empty(len(lefts), np.int64), np.empty(len(lefts), np.int64)
    for tree in range(trees):
        starts[tree], ends[tree] = tree * len(rows) // trees, (tree + 1) * len(rows) // trees
    below = np.empty(classes, np.float32)
    for node in range(len(lefts)):
        if node == count:
            break
        first, last, best = starts[node], ends[node], 1e-6
        size = last - first
        for at in range(first, last):
            for label in range(classes):
                shares[node, label] += targets[rows[at], label]
        is_pure = True
        for label in range(classes):
            is_pure &= shares[node, label] == 0 or shares[node, label] == size
            shares[node, label] /= size
        tried = column = 0
        for _ in range(0 if is_pure or size < 2 * leaf else 4 * tries):
            if tried % draws == 0:
                column = np.random.randint(len(cells))
            one, other = np.random.randint(first, last), np.random.randint(size)
            low = high = cells[column, rows[one]]
            for step in range(size):  # A column that is mostly one value gets its turn too.
                high = cells[column, rows[first + (other + step) % size]]
                if high != low:
                    break
            if low == high:
                continue
            threshold, fewer = np.float32(low / 2 + high / 2), 0
            below[:] = 0
            for at in range(first, last):
                if cells[column, rows[at]] <= threshold:
                    fewer += 1
                    for label in range(classes):
                        below[label] += targets[rows[at], label]
            if leaf <= fewer <= size - leaf:
                gain = 0.0  # The fall in Gini's impurity, up to a factor that all of the node's splits share.
                for label in range(classes):
                    gain += (below[label] - fewer * shares[node, label]) ** 2 / (fewer * (size - fewer))
                if gain > best:
                    best, columns[node], thresholds[node], lefts[node] = gain, column, threshold, count
            tried += 1
            if tried == tries:
                break
        if not lefts[node]:
            lefts[node], thresholds[node] = node, np.inf
        else:
            middle = first
            for at in range(first, last):
                if cells[columns[node], rows[at]] <= thresholds[node]:
                    rows[at], rows[middle] = rows[middle], rows[at]
                    middle += 1
            starts[count], ends[count], starts[count + 1], ends[count + 1] = first, middle, middle, last
            count += 2
    return count


@kernel
def _vote(
    columns: np.ndarray,
    thresholds: np.ndarray,
    lefts: np.ndarray,
    shares: np.ndarray,
    table: np.ndarray,
    counted: np.ndarray,
    sums: np.ndarray,
) -> None:
    # Some rows go down a tree in step and with no branch, since a wrongly guessed one costs several steps.
    nodes, classes = np.empty(32, np.uint32), np.uint64(sums.shape[1])
    for first in range(0, len(table), len(nodes)):
        start, count = np.uint64(first), np.uint64(min(len(nodes), len(table) - first))
        for tree in range(len(counted)):
            nodes[:], moved = tree, True
            while moved:
                moved = False
                for at in range(count):
                    node = nodes[at]
                    child = np.uint32(lefts[node] + (table[start + at, columns[node]] > thresholds[node]))
                    nodes[at] = child
                    moved |= child != node
            for at in range(count):
                if counted[tree, start + at]:
                    leaf = nodes[at]
                    for label in range(classes):
                        sums[start + at, label] += shares[leaf, label]
