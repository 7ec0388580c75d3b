"""What is still uncovered while nodes are picked, kept so that gains are cheap to bound and to count.

No ball is stored. Each node knows how many of its neighbours are uncovered, and a hub keeps a list of them,
so the last hop of a search, which is nearly all of its cost, skips most of what is covered.
"""

from typing import NamedTuple

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.jit import bare, inner, kernel, zero
from labelcover.graph.rows import RUN, SHORT, Csr, append, ask_ahead, collect, row, sum_rows
from labelcover.graph.search import Scratch, ball, scratch
from labelcover.graph.threads import GRAIN, over_rows

LONGEST_WALK = 8
"""Past this radius, walk counts exceed the size of the component and bound nothing."""
ROW_COST = 10
"""What going to a node's row counts for in `Coverage.work`, in entries."""


class Coverage(NamedTuple):
    csr: Csr
    r: int
    uncovered: np.ndarray
    component: np.ndarray
    left: np.ndarray
    """Uncovered nodes in each component."""
    open_count: np.ndarray
    """Uncovered neighbours of each node."""
    open_lists: np.ndarray
    """For each long row that a search has met: its length, then those neighbours that were uncovered at the
    last meeting. The first entry of all is how many are in use."""
    open_list_at: np.ndarray
    """Where each node's list starts, or 0."""
    room: Scratch
    found: np.ndarray
    """The nodes that the last search found."""
    work: np.ndarray
    """One counter of the rows and uncovered entries that searches have met: a cost that repeats exactly."""


def start(graph: Graph, r: int, uncovered: np.ndarray) -> Coverage:
    """Begin with a copy of the mask `uncovered`."""
    csr, mask = graph.csr, uncovered.astype(np.uint8)
    open_count, room = graph.degrees.copy(), scratch(graph.n)
    left = np.zeros(graph.component_count, np.int32)
    open_lists = np.empty(len(csr[1]) * (r > 1) * 3 // 5 + SHORT, np.uint32)
    open_lists[0] = 0
    lists = open_lists, np.zeros(graph.n, np.uint32)
    found, work = np.empty(graph.n + 1, np.uint32), np.zeros(1, np.int64)
    state = Coverage(csr, r, mask, graph.component, left, open_count, *lists, room, found, work)
    _count_open(state)
    return state


@bare
def _count_open(state: Coverage) -> None:
    uncovered, component, left, room = state.uncovered, state.component, state.left, state.room
    # The first component is often nearly all, and its count is quicker in a register.
    covered = first = zero()
    for v in range(len(uncovered)):
        room.queue[np.uint64(covered)] = v
        covered += 1 - uncovered[v]
        if component[v]:
            left[component[v]] += uncovered[v]
        else:
            first += uncovered[v]
    left[0] = first
    _close(state.csr, room.queue, covered, state.open_count, room.run)


@inner
def _close(csr: Csr, nodes: np.ndarray, count: int, open_count: np.ndarray, run: np.ndarray) -> None:
    """Tell the neighbours of `nodes[:count]` that those are covered."""
    place = zero()
    while place < count:
        place, size = collect(csr, nodes, place, count, run)
        for entry in range(size):
            open_count[run[entry]] -= 1


def upper_bounds(state: Coverage, grain: int = GRAIN) -> np.ndarray:
    """A bound on the gain of every node, from walk counts, in r - 1 passes over the edges."""
    if state.r == 0:
        return state.uncovered.astype(np.int32)
    if state.r > LONGEST_WALK:
        return state.left[state.component]
    within_one = state.open_count + state.uncovered
    return _walk_bounds(state, state.uncovered.astype(np.int32), within_one, state.left, grain)


def weighted_bounds(state: Coverage, importance: np.ndarray) -> np.ndarray:
    """The same where each node counts for its int64 `importance`."""
    own, left = importance * state.uncovered, weight_left(state, importance)
    if state.r == 0:
        return own
    if state.r > LONGEST_WALK:
        return left[state.component]
    around = np.empty_like(own)
    over_rows(_widen, state.csr[0], state.csr, own, np.zeros_like(own), state.component, left, around)
    return _walk_bounds(state, own, own + around, left, GRAIN)


def weight_left(state: Coverage, importance: np.ndarray) -> np.ndarray:
    """What is uncovered in each component."""
    left = np.zeros(len(state.left), np.int64)
    np.add.at(left, state.component, importance * state.uncovered)
    return left


def _walk_bounds(
    state: Coverage, own: np.ndarray, within_one: np.ndarray, left: np.ndarray, grain: int
) -> np.ndarray:
    """From what there is to gain at each node, within one hop of it, and in each component."""
    bounds = within_one
    for hops in range(2, state.r + 1):
        wider, core = np.empty_like(bounds), own if hops == 2 else within_one
        over_rows(_widen, state.csr[0], state.csr, bounds, core, state.component, left, wider, grain=grain)
        bounds = wider
    return bounds


@kernel
def _widen(
    csr: Csr,
    bounds: np.ndarray,
    core: np.ndarray,
    component: np.ndarray,
    left: np.ndarray,
    wider: np.ndarray,
    first: int,
    last: int,
) -> None:
    indptr, sums = csr[0], sum_rows(csr, bounds, first, last)
    for place in range(last - first):
        # v's ball is the union of its neighbours' smaller balls, and these all share v's core.
        v = np.uint64(first + place)
        repeats = np.int64(indptr[v + np.uint64(1)]) - np.int64(indptr[v]) - 1
        wider[v] = min(sums[place] - repeats * core[v], left[np.uint32(component[v])])


@inner
def two_hop_bound(csr: Csr, uncovered: np.ndarray, open_count: np.ndarray, v: int) -> int:
    """`upper_bounds` at r = 2 for one node, in time proportional to its degree."""
    indptr, indices = csr
    itself = np.int64(uncovered[v])
    total = itself + open_count[v]
    for edge in range(indptr[v], indptr[v + 1]):
        total += open_count[indices[edge]] - itself
    return total


@bare
def search(state: Coverage, centre: int, covering: bool) -> int:
    """Count the uncovered nodes in a ball, list them in `state.found`, and cover them if `covering`."""
    csr, uncovered, found, queue = state.csr, state.uncovered, state.found, state.room.queue
    if state.left[state.component[centre]] == 0:
        return 0
    near = state.r <= 1 or csr[0][centre] == csr[0][centre + 1]
    size = ball(csr, centre, state.r if near else state.r - 1, state.room)
    count = take(queue, size, uncovered, found, zero()) if near else _last_hop(state, size)
    if covering:
        state.left[state.component[centre]] -= count
        _close(csr, found, count, state.open_count, state.room.run)
    else:
        for place in range(count):
            uncovered[found[place]] = 1
    return count


@inner
def take(nodes: np.ndarray, size: int, uncovered: np.ndarray, found: np.ndarray, count: int) -> int:
    """Move the uncovered among `nodes[:size]` to the end of `found[:count]`, and return its new size."""
    for place in range(size):
        w = nodes[place]
        found[np.uint64(count)] = w
        count += uncovered[w]
        uncovered[w] = 0
    return count


@inner
def _last_hop(state: Coverage, inside: int) -> int:
    """Take the uncovered neighbours of the first `inside` nodes of the queue."""
    csr, uncovered, found, open_count = state.csr, state.uncovered, state.found, state.open_count
    lists, list_at, queue, run = state.open_lists, state.open_list_at, state.room.queue, state.room.run
    indptr, indices = csr
    rows, work = zero(), ROW_COST * inside
    for place in range(inside):
        v = queue[place]
        queue[np.uint64(rows)] = v
        rows += open_count[v] > 0
        work += open_count[v]
    state.work[0] += work

    # Lists are brought up to date first, since taking a node hides it from `uncovered` for a while.
    for place in range(rows):
        ask_ahead(csr, queue, place, rows)
        v = queue[place]
        length = row(indptr, v)[1]
        if length > 2 * SHORT and length > 2 * open_count[v]:
            _shorten(csr, v, uncovered, open_count[v], lists, list_at)

    count = size = zero()
    for place in range(rows):
        ask_ahead(csr, queue, place, rows)
        v = queue[place]
        first, length = row(indptr, v)
        if length > 2 * SHORT and list_at[v]:
            size = append(run, size, lists, zero() + list_at[v] + 1, zero() + lists[list_at[v]])
        else:
            size = append(run, size, indices, first, length)
        if size >= RUN or place == rows - 1:
            count, size = take(run, size, uncovered, found, count), zero()
    return count


@inner
def _shorten(
    csr: Csr, v: int, uncovered: np.ndarray, count: int, lists: np.ndarray, list_at: np.ndarray
) -> None:
    """Make v's list of its `count` uncovered neighbours, or clean it if much of it is covered by now."""
    indptr, indices = csr
    at = np.uint64(list_at[v])
    kept = at + np.uint64(1)
    if at == 0:
        at = list_at[v] = lists[0] + np.uint64(1)
        lists[0] += count + 1
        kept = at + np.uint64(1)
        for edge in range(indptr[v], indptr[v + 1]):
            lists[kept] = indices[edge]
            kept += uncovered[indices[edge]]
        lists[at] = count
    elif lists[at] > count + count // 4 + SHORT // 2:
        for entry in range(kept, kept + lists[at]):
            w = lists[entry]
            lists[kept] = w
            kept += uncovered[w]
        lists[at] = count


def cover_each(state: Coverage, picks: np.ndarray, covering: bool = True) -> np.ndarray:
    """Cover the balls of `picks` in turn, and return their gains. Unless `covering`, only count each."""
    gains = np.empty(len(picks), np.int64)
    _cover_each(state, picks.astype(np.int64), covering, gains)
    return gains


@bare
def _cover_each(state: Coverage, picks: np.ndarray, covering: bool, gains: np.ndarray) -> None:
    for place in range(len(picks)):
        gains[place] = search(state, picks[place], covering)
