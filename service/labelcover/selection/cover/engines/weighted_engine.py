"""Lazy greedy where targets differ in importance, or nodes in cost. It is always exact.

As in the compiled engine, walk counts bound every gain, and only the nodes near the top are in the heap.
Nodes rank by gain for each unit of `divisors`, and a node that no longer fits the budget drops out.
"""

import heapq
from functools import cache
from typing import NamedTuple

import numpy as np

from labelcover.graph.jit import kernel
from labelcover.graph.waves import Waves
from labelcover.runtime.progress import Progress
from labelcover.selection.cover import coverage
from labelcover.selection.cover.coverage import LONGEST_WALK, Coverage, search
from labelcover.selection.cover.picking import Picking, finished, record, share_done
from labelcover.selection.limits import Limits
from labelcover.selection.ties import priority

BAND = 0.7
FREE = 1e-30
"""Stands for a cost of 0 in a ratio: free nodes come first, and among them the largest gain."""


class Terms(NamedTuple):
    importance: np.ndarray
    costs: np.ndarray
    divisors: np.ndarray
    purse: np.ndarray
    """One number: what is left to spend."""
    capped: bool
    """Whether a gain counts only as far as it is still needed (Wolsey 1982)."""


def pick(state: Coverage, picking: Picking, terms: Terms, limits: Limits, progress: Progress) -> None:
    bounds = coverage.weighted_bounds(state, terms.importance) * picking.eligible
    exact_at, waves = np.full(len(bounds), -1, np.int32), cache(lambda: Waves(state.csr, limits.waves))
    budget, allowance = max(int(terms.purse[0]), 1), limits.wave_overhead + 2 * state.r * len(state.csr[1])
    quota, picks = allowance, 0
    while not finished(picking):
        bounds *= terms.costs <= terms.purse[0]
        if terms.capped:
            np.minimum(bounds, picking.need - picking.tally[1], out=bounds)
        rates = bounds / terms.divisors
        if not (floor := BAND * rates.max()):
            break
        band = np.flatnonzero(rates >= floor)
        if state.work[0] <= quota:
            _drain(state, picking, terms, bounds, exact_at, band, floor, quota)
            continue
        if picks < picking.tally[0]:  # New walk counts lower all stale bounds at once.
            np.minimum(bounds, coverage.weighted_bounds(state, terms.importance), out=bounds)
        elif 2 <= state.r <= LONGEST_WALK:  # All that work made no pick, so search the best together.
            stale = band[exact_at[band] != picks]
            if len(best := stale[np.argsort(-rates[stale])[: waves().most]]):
                waves().start(best, state.r)
                bounds[best], exact_at[best] = waves().totals(terms.importance * state.uncovered), picks
        quota, picks = state.work[0] + allowance, picking.tally[0]
        progress(max(share_done(picking), 1 - int(terms.purse[0]) / budget))


@kernel
def _drain(
    state: Coverage,
    picking: Picking,
    terms: Terms,
    bounds: np.ndarray,
    exact_at: np.ndarray,
    band: np.ndarray,
    floor: float,
    quota: int,
) -> None:
    """Pick among `band` while some rate reaches `floor`, or until the work passes `quota`."""
    importance, costs, divisors, purse, capped = terms
    heap = [(-bounds[v] / divisors[v], -priority(v, picking.salt), v) for v in band]
    heapq.heapify(heap)
    while heap and not finished(picking) and state.work[0] <= quota:
        _, tie, v = heapq.heappop(heap)
        if costs[v] > purse[0]:
            continue
        picked, gain = exact_at[v] == picking.tally[0], 0
        for place in range(search(state, v, picked)):
            gain += importance[state.found[place]]
        if picked:
            record(picking, v, gain)
            purse[0] -= costs[v]
            bounds[v] = 0
            continue
        bounds[v] = min(gain, picking.need - picking.tally[1]) if capped else gain
        exact_at[v] = picking.tally[0]
        if bounds[v] / divisors[v] >= floor:
            heapq.heappush(heap, (-bounds[v] / divisors[v], tie, v))
