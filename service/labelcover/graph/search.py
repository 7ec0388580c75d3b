"""Breadth-first search: one node's ball, and distances to a set."""

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.jit import kernel

Csr = tuple[np.ndarray, np.ndarray]

UNREACHABLE = np.iinfo(np.int32).max
WIDE_FRONTIER = 12
"""Once a frontier has one node in this many, a pass over all nodes costs less than jumping between rows."""


def distances(graph: Graph, nodes: np.ndarray, r: int = UNREACHABLE - 1) -> np.ndarray:
    """Hops from each node to the nearest of `nodes`, or `UNREACHABLE` where none is within `r`."""
    return _distances(graph.csr, np.array(nodes, np.uint32), r)


@kernel
def _distances(csr: Csr, nodes: np.ndarray, r: int) -> np.ndarray:
    indptr, indices = csr
    hops = np.full(len(indptr) - 1, UNREACHABLE, np.int32)
    queue = np.empty(len(hops), np.uint32)
    head = tail = 0
    for v in nodes:
        if hops[v]:
            hops[v] = 0
            queue[tail] = v
            tail += 1
    while head < tail and hops[queue[head]] < r:
        v = queue[head]
        head += 1
        for edge in range(indptr[v], indptr[v + 1]):
            w = indices[edge]
            if hops[w] == UNREACHABLE:
                hops[w] = hops[v] + 1
                queue[tail] = w
                tail += 1
    return hops


@kernel
def scratch(n: int) -> tuple[np.ndarray, np.ndarray]:
    """The marks and the queue that `ball` works in."""
    return np.zeros(n, np.uint8), np.empty(n + 1, np.uint32)


@kernel
def ball(csr: Csr, centre: int, r: int, marks: np.ndarray, queue: np.ndarray) -> np.ndarray:
    """The nodes within `r` hops of `centre`, nearest first, as a view of `queue`. Leaves `marks` clear."""
    indptr, indices = csr
    queue[0] = centre
    marks[centre] = 1
    head, tail = 0, 1
    for _ in range(r):
        frontier = queue[head:tail]
        if len(frontier) == 0:
            break
        head = tail
        if len(frontier) * WIDE_FRONTIER > len(marks):
            _sort(frontier, marks)
        for v in frontier:
            for edge in range(indptr[v], indptr[v + 1]):
                # Always write, and advance only for a new node: a branch here is mispredicted often.
                w = indices[edge]
                queue[np.uint32(tail)] = w
                tail += 1 - marks[w]
                marks[w] = 1
    for v in queue[:tail]:
        marks[v] = 0
    return queue[:tail]


@kernel
def _sort(frontier: np.ndarray, marks: np.ndarray) -> None:
    """Sort marked nodes in one pass over the marks."""
    for v in frontier:
        marks[v] = 2
    place = 0
    for v in range(len(marks)):
        if marks[v] == 2:
            marks[v] = 1
            frontier[place] = v
            place += 1
