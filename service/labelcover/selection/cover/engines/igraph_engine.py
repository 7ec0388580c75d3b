"""Lazy greedy on igraph's BFS balls: the plain engine, and the reference for the compiled one."""

import heapq

import numpy as np

from labelcover.graph.core import Graph
from labelcover.runtime.progress import Progress
from labelcover.selection.cover.picking import Picking, finished, record, share_done
from labelcover.selection.ties import heap_key

ENTRIES_AT_ONCE = 5_000_000
"""igraph returns balls as Python lists, so they are asked for a few at a time, and not kept."""


def pick(graph: Graph, r: int, uncovered: np.ndarray, picking: Picking, progress: Progress) -> np.ndarray:
    """Pick until done, and return the mask of what stays uncovered."""
    view = graph.as_igraph()
    uncovered = uncovered.copy()
    heap = []
    nodes = np.flatnonzero(picking.eligible).tolist()
    step = max(1, ENTRIES_AT_ONCE // graph.n)
    for first in range(0, len(nodes), step):
        some = nodes[first : first + step]
        for v, ball in zip(some, view.neighborhood(some, order=r), strict=True):
            heap.append((heap_key(np.count_nonzero(uncovered[ball]), v, picking.salt), v))
        progress(first / len(nodes) / 2)
    heapq.heapify(heap)

    while heap and not finished(picking):
        key, v = heapq.heappop(heap)
        ball = view.neighborhood(v, order=r)
        gain = int(np.count_nonzero(uncovered[ball]))
        if gain == 0:
            continue
        # Gains only fall, so a key that is still true beats every other node's.
        if (current := heap_key(gain, v, picking.salt)) == key:
            record(picking, v, gain)
            uncovered[ball] = False
            progress(0.5 + share_done(picking) / 2)
        else:
            heapq.heappush(heap, (current, v))
    return uncovered
