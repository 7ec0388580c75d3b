"""Lazy greedy that never builds all the balls.

Every node has an upper bound on its gain, first from walk counts. A node is searched only when its
bound is the largest, and picked when its true gain still is. Only the nodes near the top are in the heap.

Where one pick takes many large searches, the next nodes of the heap are searched together, ahead of their
turn. Each is still charged its own work when its turn comes, so that this changes nothing but the time.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from labelcover.graph.jit import bare, inner, kernel, zero
from labelcover.graph.rows import ask_ahead, collect, row
from labelcover.graph.threads import each
from labelcover.graph.waves import WORD, Waves
from labelcover.runtime.progress import Progress
from labelcover.selection.cover import coverage
from labelcover.selection.cover.coverage import LONGEST_WALK, ROW_COST, Coverage, search, two_hop_bound
from labelcover.selection.cover.heap import replace_first, second
from labelcover.selection.cover.picking import Picking, finished, record, share_done
from labelcover.selection.limits import Limits
from labelcover.selection.ties import heap_key, node_of

BAND = 0.8
"""A round takes the nodes whose bound is at least this share of the largest."""
SMALL_BALL = 64
"""Searching balls this small in node order costs less than passing them through the heap."""
SEARCH_OVERHEAD = 30
"""The heap's part in one search, in entries read."""

_ROUND_OVER, _QUOTA_SPENT, _WANTS_WAVE = range(3)
_SIZE, _FLOOR, _QUOTA, _SINCE_PICK, _LAST, _WAVE_COST = range(6)


class _Lazy(NamedTuple):
    bounds: np.ndarray
    exact_at: np.ndarray
    """`bounds[v]` is v's true gain if `exact_at[v]` is the current number of picks."""
    heap: np.ndarray
    ahead: np.ndarray
    """For a node that was searched ahead: one more than the number of picks then, its gain, and its work."""
    figures: np.ndarray
    """The heap's size, the least bound in it, the work at which to pause, the work of the searches since the
    last pick and of the last one, and what searching `WORD` nodes together costs."""


def is_loaded() -> bool:
    return bool(_drain.signatures)  # type: ignore[attr-defined]


def is_on_disk() -> bool:
    """Say whether its kernels seem to be in numba's cache, from which they load in a few milliseconds."""
    folder = _drain.stats.cache_path  # type: ignore[attr-defined]
    return bool(folder) and any(Path(folder).glob("compiled_engine._drain-*"))


def pick(
    state: Coverage, picking: Picking, limits: Limits, progress: Progress, too_slow: Callable[[], bool]
) -> bool:
    """Pick until done, or until `too_slow` says to stop. Returns whether it is done."""
    bounds = coverage.upper_bounds(state, limits.waves.grain) * picking.eligible
    n, entries = len(bounds), len(state.csr[1])
    exact_at, heap, ahead = np.full(n, -1, np.int32), np.empty(n, np.int64), np.zeros((n, 3), np.int64)
    lazy = _Lazy(bounds, exact_at, heap, ahead, np.zeros(6, np.int64))
    waves = cache(lambda: Waves(state.csr, limits.waves))
    # Far balls have few hops in common, so they would share little work.
    lazy.figures[_WAVE_COST] = limits.wave_overhead + entries if 2 <= state.r <= LONGEST_WALK else 2**60
    while True:
        # New walk counts lower all stale bounds at once. They are due when searches have cost much more.
        lazy.figures[_QUOTA] = state.work[0] + 4 * min(state.r + 1, 8) * (n + entries)
        if _advance(state, picking, lazy, waves, limits.nodes_at_once):
            return True
        progress(share_done(picking))
        if too_slow():
            return False
        np.minimum(bounds, coverage.upper_bounds(state, limits.waves.grain), out=bounds)


def _advance(
    state: Coverage, picking: Picking, lazy: _Lazy, waves: Callable[[], Waves], at_once: int
) -> bool:
    """Pick until done (true) or until the work reaches the quota (false)."""
    bounds, figures, nodes = lazy.bounds, lazy.figures, np.empty(len(lazy.bounds) + 1, np.uint32)
    while not finished(picking) and (top := int(bounds.max())):
        figures[_FLOOR] = floor = max(1, int(top * BAND))
        band = nodes[: _reaching(bounds, floor, nodes)]
        pieces = [band[first : first + at_once] for first in range(0, len(band), at_once)]
        each(partial(_tighten, state, bounds, floor), pieces)
        if not _fill(state, picking, lazy, band):
            return False
        if not figures[_SIZE]:
            continue
        lazy.heap[: lazy.figures[_SIZE]].sort()
        while (outcome := _drain(state, picking, lazy)) == _WANTS_WAVE:
            _search_ahead(state, picking, lazy, waves())
        if outcome == _QUOTA_SPENT:
            return False
    return True


def _search_ahead(state: Coverage, picking: Picking, lazy: _Lazy, waves: Waves) -> None:
    """Search the best of the heap together: about as many as this pick has taken so far, or more."""
    figures, picks = lazy.figures, picking.tally[0]
    most = waves.most if figures[_SINCE_PICK] > 4 * figures[_WAVE_COST] else WORD
    keys = lazy.heap[: figures[_SIZE]]
    keys.sort()
    nodes = node_of(keys[: 4 * most], picking.salt)
    nodes = nodes[(lazy.exact_at[nodes] != picks) & (lazy.ahead[nodes, 0] != picks + 1)][:most]
    waves.start(nodes, state.r - 1)
    work = waves.totals(state.open_count + np.int64(ROW_COST))
    waves.spread(1, only=state.uncovered)
    gains = waves.totals(state.uncovered.astype(np.int64))
    lazy.ahead[nodes] = np.column_stack([np.full(len(nodes), picks + 1), gains, work])


@inner
def _cheap_bound(state: Coverage, bound: int, v: int, least: int) -> int:
    """Lower v's bound without a search, as far as it takes to get below `least`. At r = 1, the true gain."""
    if state.r == 1:
        return state.uncovered[v] + state.open_count[v]
    bound = min(bound, state.left[state.component[v]])
    if state.r == 2 and bound >= least:
        return min(bound, two_hop_bound(state.csr, state.uncovered, state.open_count, v))
    return bound


@bare
def _reaching(bounds: np.ndarray, floor: int, nodes: np.ndarray) -> int:
    """List the `nodes` whose bounds reach the floor, and count them. Most blocks have none."""
    count, least = 0, np.int32(floor)
    for block in range(0, len(bounds), 64):
        end, reaching = min(block + 64, len(bounds)), np.int32(0)
        for v in range(np.uint64(block), np.uint64(end)):
            reaching |= bounds[v] >= least
        for v in range(np.uint64(block), np.uint64(end if reaching else block)):
            nodes[np.uint64(count)] = v
            count += bounds[v] >= least
    return count


@kernel
def _tighten(state: Coverage, bounds: np.ndarray, floor: int, nodes: np.ndarray) -> None:
    """`_cheap_bound` for many nodes. At r = 2 their rows are summed as flat runs."""
    if state.r != 2:
        for v in nodes:
            bounds[v] = _cheap_bound(state, zero() + bounds[v], zero() + v, floor)
        return
    csr, uncovered, open_count = state.csr, state.uncovered, state.open_count
    run, place = np.empty(len(state.room.run), np.uint32), zero()
    while place < len(nodes):
        first = place
        place, size = collect(csr, nodes, place, len(nodes), run)
        total = np.uint32(0)
        for entry in range(size):  # Each entry becomes the running total before it, which may wrap around.
            run[entry], total = total, np.uint32(total + np.uint32(open_count[run[entry]]))
        run[size], end = total, np.uint64(0)
        for at in range(first, place):
            v, start = nodes[np.uint64(at)], end
            degree = row(csr[0], v)[1]
            end = start + np.uint64(degree)
            walks = np.int64(np.uint32(run[end] - run[start])) + open_count[v] - (degree - 1) * uncovered[v]
            bound = min(bounds[v], state.left[np.uint32(state.component[v])])
            bounds[v] = min(bound, walks) if bound >= floor else bound


@bare
def _fill(state: Coverage, picking: Picking, lazy: _Lazy, band: np.ndarray) -> bool:
    """Search the small balls of `band`, and list the keys of what stays. False if the quota ran out first."""
    bounds, exact_at, heap, _, figures = lazy
    floor, picks, size = figures[_FLOOR], picking.tally[0], 0
    for place in range(len(band)):
        v = np.int64(band[place])
        if exact_at[v] != picks:
            if state.work[0] > figures[_QUOTA]:
                return False
            if bounds[v] < floor:
                continue
            if state.r == 1:
                exact_at[v] = picks
            # Where bounds are the size of the component, one search may settle them all: wait for it.
            elif bounds[v] < min(SMALL_BALL, state.left[state.component[v]]):
                ask_ahead(state.csr, band, place, len(band))
                bounds[v], exact_at[v] = search(state, v, np.bool_(False)), picks
                state.work[0] += SEARCH_OVERHEAD
        heap[size] = heap_key(bounds[v], v, picking.salt)
        size += bounds[v] >= floor
    figures[_SIZE] = size
    return True


@bare
def _drain(state: Coverage, picking: Picking, lazy: _Lazy) -> int:
    """Pick from the heap. Returns why it stopped."""
    bounds, exact_at, heap, ahead, figures = lazy
    work, floor, indptr = state.work, figures[_FLOOR], state.csr[0]
    while figures[_SIZE] and not finished(picking):
        v, picks, size = node_of(heap[0], picking.salt), picking.tally[0], figures[_SIZE]
        picked = exact_at[v] == picks
        searching = picked
        if not picked:
            if work[0] > figures[_QUOTA]:
                return _QUOTA_SPENT
            least = max(floor, -second(heap, size) >> 32)
            bound = _cheap_bound(state, zero() + bounds[v], v, least)
            searching = state.r != 1 and bound >= least
            cost = figures[_WAVE_COST]
            if searching and figures[_SINCE_PICK] > cost and indptr[v] < indptr[v + 1]:
                if ahead[v, 0] == picks + 1:
                    bound, exact_at[v], searching = ahead[v, 1], picks, False
                    work[0] += ahead[v, 2] + SEARCH_OVERHEAD
                    figures[_SINCE_PICK] += ahead[v, 2]
                elif figures[_LAST] * min(size, WORD) > 2 * cost:
                    return _WANTS_WAVE
            bounds[v] = bound
            if state.r == 1:
                exact_at[v] = picks
        if searching:
            before = work[0]
            gain = search(state, v, picked)
            if picked:
                record(picking, v, gain)
                bounds[v] = figures[_SINCE_PICK] = 0
            else:
                bounds[v], exact_at[v] = gain, picks
                figures[_LAST] = work[0] - before
                figures[_SINCE_PICK] += figures[_LAST]
                work[0] += SEARCH_OVERHEAD
        if bounds[v] >= floor:
            replace_first(heap, size, heap_key(bounds[v], v, picking.salt))
        else:
            figures[_SIZE] = size - 1
            replace_first(heap, size - 1, heap[size - 1])
    return _ROUND_OVER
