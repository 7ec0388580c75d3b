"""Greedy for huge balls, which defeat the compiled engine's bounds. After SKIM (Cohen et al. 2014).

Uncovered nodes are sampled, and each gives a hit to every node in its ball. Once some node has enough
hits, the few with the most are searched, and the best is picked. Samples that it covers take their
hits back. When every uncovered node is a sample, hits are true gains and the picks are exact greedy's.
"""

import heapq

import numpy as np

from labelcover.graph.jit import kernel
from labelcover.graph.search import ball
from labelcover.progress import Progress
from labelcover.selection.coverage import Coverage, cover, newly_covered
from labelcover.selection.picking import Picking, finished, record, share_done
from labelcover.selection.ties import heap_key, heap_keys

ENOUGH_HITS = 400
"""The leader's gain is then known to about 5%."""
CLOSE_HITS = 330
FINALISTS = 16


def cost_per_pick(state: Coverage, salt: int) -> float:
    """An estimate of the entries that `pick` reads for one pick, from the balls of a few samples."""
    uncovered = np.flatnonzero(state.uncovered)
    samples = np.random.default_rng(salt).choice(uncovered, 16).tolist()
    size = np.mean([len(ball(state.csr, v, state.r, state.marks, state.inner)) for v in samples])
    return 2 * min(ENOUGH_HITS, len(uncovered)) * float(size)


def pick(state: Coverage, picking: Picking, progress: Progress) -> bool:
    """Pick until done. Returns whether every pick was exact."""
    waiting = np.random.default_rng(picking.salt).permutation(np.flatnonzero(state.uncovered))
    sampled = np.zeros(len(state.uncovered), np.bool_)
    # Ineligible nodes start so low that they never lead.
    hits = np.where(picking.eligible, 0, np.iinfo(np.int32).min).astype(np.int32)
    exact = True
    while not finished(picking):
        if hits.max() < ENOUGH_HITS:
            waiting = waiting[_sample(state, waiting, sampled, hits) :]
        if len(waiting) == 0:
            _finish_exactly(state, picking, sampled, hits)
            break
        close = np.flatnonzero(hits >= CLOSE_HITS)
        finalists = close[np.argsort(heap_keys(hits[close], close, picking.salt))[:FINALISTS]]
        best = max(finalists.tolist(), key=lambda v: len(newly_covered(state, v)))
        _take(state, picking, sampled, hits, best)
        exact = False
        progress(share_done(picking))
    return exact


@kernel
def _sample(state: Coverage, waiting: np.ndarray, sampled: np.ndarray, hits: np.ndarray) -> int:
    """Sample until some node has enough hits. Returns how many of `waiting` that used up."""
    for place, sample in enumerate(waiting):
        if state.uncovered[sample]:
            sampled[sample] = True
            most = 0
            for v in ball(state.csr, sample, state.r, state.marks, state.inner):
                hits[v] += 1
                most = max(most, hits[v])
            if most >= ENOUGH_HITS:
                return place + 1
    return len(waiting)


@kernel
def _take(state: Coverage, picking: Picking, sampled: np.ndarray, hits: np.ndarray, node: int) -> None:
    covered = cover(state, node)
    record(picking, node, len(covered))
    for sample in covered:
        if sampled[sample]:
            for v in ball(state.csr, np.int64(sample), state.r, state.marks, state.inner):
                hits[v] -= 1


@kernel
def _finish_exactly(state: Coverage, picking: Picking, sampled: np.ndarray, hits: np.ndarray) -> None:
    heap = [(heap_key(hits[v], v, picking.salt), v) for v in np.flatnonzero(hits > 0)]
    heapq.heapify(heap)
    while heap and not finished(picking):
        key, v = heapq.heappop(heap)
        if key == heap_key(hits[v], v, picking.salt):
            _take(state, picking, sampled, hits, v)
        elif hits[v] > 0:
            heapq.heappush(heap, (heap_key(hits[v], v, picking.salt), v))
