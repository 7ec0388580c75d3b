"""Coverage as an explicit matrix of balls and weighted nodes, and what is asked of it."""

import time
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from labelcover.graph.jit import kernel
from labelcover.selection.cover.coverage import Coverage, search

_ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Instance:
    balls: sparse.csr_array
    """A row for each ball, with the columns that it covers, sorted."""
    centres: np.ndarray
    """The node of each row."""
    costs: np.ndarray
    """What each row costs."""
    weights: np.ndarray
    """What the nodes that each column stands for count for."""
    k: int | None
    need: int | None
    """Either spend `k` on rows that cover the most weight, or find the cheapest that cover `need`."""
    forced: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """Nodes that reductions have picked, on top of any rows."""
    forced_cost: int = 0
    grain: float = 1.0
    """What a usual node counts for. Tolerances and temperatures are in this unit."""

    @cached_property
    def coverers(self) -> sparse.csr_array:
        """A row for each column, with the balls that cover it."""
        return self.balls.T.tocsr()

    @property
    def needs_all(self) -> bool:
        return self.need == self.weights.sum()

    def keeping(self, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> "Instance":
        """A part, given by masks."""
        part = self
        if rows is not None and not rows.all():
            part = replace(part, balls=part.balls[rows], centres=part.centres[rows], costs=part.costs[rows])
        if columns is not None and not columns.all():
            part = replace(part, balls=part.balls[:, columns], weights=part.weights[columns])
        return part

    def covered_by(self, rows: np.ndarray) -> np.ndarray:
        """A mask of columns."""
        mask = np.zeros(len(self.weights), bool)
        mask[self.balls[rows].indices] = True
        return mask


def lists(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """A matrix as kernels take it."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.int32, copy=False).view(np.uint32)


def gather(state: Coverage, centres: np.ndarray, most_entries: int, deadline: float) -> sparse.csr_array:
    """The uncovered part of the balls of the first `centres`, as many as fit the size and the time."""
    n = len(state.uncovered)
    chunks, sizes = [np.empty(0, np.int32)], [np.zeros(1, np.int32)]
    done = entries = 0
    while done < len(centres) and entries < most_entries and time.monotonic() < deadline:
        members, lengths = _gather(state, centres[done:], min(_ENTRIES_AT_ONCE, most_entries - entries))
        chunks.append(members)
        sizes.append(lengths)
        done, entries = done + len(lengths), entries + len(members)
    indices, indptr = np.concatenate(chunks), np.cumsum(np.concatenate(sizes), dtype=np.int32)
    unsorted = sparse.csr_array((np.ones(entries, bool), indices, indptr), shape=(done, n))
    return unsorted.tocsc().tocsr()  # Two transposes sort every row in linear time.


@kernel
def _gather(state: Coverage, centres: np.ndarray, enough: int) -> tuple[np.ndarray, np.ndarray]:
    members = np.empty(enough + len(state.uncovered), np.int32)
    lengths = np.empty(len(centres), np.int32)
    done = entries = 0
    quota = state.work[0] + 20 * enough
    while done < len(centres) and entries < enough and state.work[0] < quota:
        found = state.found[: search(state, centres[done], np.bool_(False))]
        for place in range(len(found)):  # numba takes seconds to compile an assignment to a slice.
            members[entries + place] = found[place]
        lengths[done] = len(found)
        done, entries = done + 1, entries + len(found)
    return members[:entries].copy(), lengths[:done].copy()
