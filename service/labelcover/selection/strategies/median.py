"""Greedy k-median: each pick lowers the total distance from the targets to the labelled set the most.

A target that no labelled node reaches counts as n hops away, so large components are reached first.
"""

import heapq

import numpy as np

from labelcover.graph.jit import kernel
from labelcover.graph.search import Csr, Scratch, distances, scratch
from labelcover.runtime.progress import Progress
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import Request
from labelcover.selection.ties import priority, salt_of

SMALLEST_POOL = 16


def pick(problem: Problem, request: Request, progress: Progress) -> Selection:
    graph, k, salt = problem.graph, request.count, salt_of(problem.seed)
    hops = np.minimum(distances(graph, problem.labelled), graph.n)
    room = scratch(graph.n)
    eligible = problem.eligible.copy()
    affordable = max(SMALLEST_POOL, problem.limits.median_work // (graph.n + 2 * graph.edge_count))
    exact = affordable >= np.count_nonzero(eligible)
    rng = np.random.default_rng(problem.seed)
    picks: list[int] = []

    def entry(v: int) -> tuple[int, int, int, int]:
        saved = _shorten(graph.csr, problem.targets, hops, v, False, room)
        return -saved, -priority(v, salt), v, len(picks)

    while len(picks) < k:
        # A pool serves until the picks have doubled. Searches then stop sooner, so the next is larger.
        last = k if exact else min(k, 2 * len(picks) + 1)
        pool = _pool(problem, eligible, hops, affordable + 8 * len(picks), rng)
        heap = sorted(map(entry, pool.tolist()))
        while len(picks) < last:
            *_, v, weighed_at = heapq.heappop(heap)
            if weighed_at < len(picks):
                heapq.heappush(heap, entry(v))
                continue
            _shorten(graph.csr, problem.targets, hops, v, True, room)
            eligible[v] = False
            picks.append(v)
            progress(len(picks) / k)
    return Selection(np.array(picks, np.int64), bool(exact))


def _pool(
    problem: Problem, eligible: np.ndarray, hops: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Half the best connected nodes, and half drawn at random, the farther from the set the likelier."""
    nodes = np.flatnonzero(eligible)
    if len(nodes) <= size:
        return nodes
    degrees = problem.graph.degrees[nodes]
    times = rng.exponential(size=len(nodes)) / (hops[nodes] * (degrees + 1.0))
    times[np.argpartition(-degrees - rng.random(len(nodes)), size // 2)[: size // 2]] = 0
    return nodes[np.argpartition(times, size)[:size]]


@kernel
def _shorten(csr: Csr, targets: np.ndarray, hops: np.ndarray, centre: int, apply: bool, room: Scratch) -> int:
    """The hops that `centre` saves the targets. The search stops wherever the set is already as near."""
    indptr, indices = csr
    marks, queue, _ = room
    queue[0] = centre
    marks[centre] = 1
    head, tail, depth, saved = 0, 1, 0, 0
    while head < tail:
        frontier = queue[head:tail]
        head = tail
        for v in frontier:
            saved += targets[v] * (hops[v] - depth)
            if apply:
                hops[v] = depth
            for edge in range(indptr[v], indptr[v + 1]):
                w = indices[edge]
                if not marks[w] and hops[w] > depth + 1:
                    marks[w] = 1
                    queue[tail] = w
                    tail += 1
        depth += 1
    for v in queue[:tail]:
        marks[v] = 0
    return saved
