"""Many balls in one search, each a bit of a word (MS-BFS, Then et al. 2014).

Where the balls overlap they share the work. A node's bits are one word, or a whole cache line of eight,
which costs little more to fetch. A hop pushes bits outward from a narrow frontier. From a wide one, every
node pulls them from its neighbours, on all cores.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from labelcover.graph.jit import bare, kernel
from labelcover.graph.rows import Csr, ask_ahead
from labelcover.graph.threads import GRAIN, each, over_rows
from labelcover.graph.vectors import LINE, copy_line, count_bits, or_line, prefetch

WORD = 64
"""The balls of one lane."""
LANES = LINE // 8
_EDGES_AHEAD = 24


class WaveLimits(NamedTuple):
    most_wide_nodes: int = 8_000_000
    """Eight lanes take 128 bytes for each node, so a larger graph gets one."""
    push_cost: int = 5
    """Pushing along an edge takes as long as pulling along this many."""
    grain: int = GRAIN


class Waves:
    """After `start` and some `hop`s, bit i of a node says whether it is that near to the centre i."""

    def __init__(self, csr: Csr, limits: WaveLimits) -> None:
        self._csr, self._n, self._limits = csr, len(csr[0]) - 1, limits
        self.most = WORD * (LANES if self._n <= limits.most_wide_nodes else 1)
        """The centres that one search can take."""
        self.widest = 0
        """What the widest hop of the last search cost, in entries pulled."""
        self._bits, self._spare = (_aligned(self._n * self.most // WORD) for _ in range(2))
        self._flags = np.zeros(self._n, np.uint8)
        self._changed = np.empty(self._n + 1, np.uint32)
        self._everyone = np.arange(self._n, dtype=np.uint32)
        self._lanes, self._centres = 1, 0
        self._frontier = self._reached = self._everyone[:0]

    def start(self, centres: np.ndarray, hops: int) -> None:
        """Begin anew from distinct centres."""
        self._over_reached(_clear)
        self._centres, self._lanes = len(centres), 1 if len(centres) <= WORD else LANES
        self._frontier = self._reached = centres.astype(np.uint32)
        lanes, bits = np.divmod(np.arange(len(centres)), WORD)
        self._bits[centres.astype(np.int64) * self._lanes + lanes] = np.uint64(1) << bits.astype(np.uint64)
        self.widest = 0
        self.spread(hops)

    def spread(self, hops: int, only: np.ndarray | None = None) -> None:
        """Go on for more hops. With the uint8 mask `only`, a last single hop need reach no other nodes."""
        indptr, indices = self._csr
        reached, push_cost = [self._reached], self._limits.push_cost
        for _ in range(hops):
            if not len(self._frontier):
                break
            wide = len(self._frontier) * push_cost > self._n
            pushing = len(indices) if wide else _entries(indptr, self._frontier)
            if pushing * push_cost > len(indices):
                self._pull(only)
                reached = [self._everyone]
            else:
                reached += self._push(fresh=reached[0] is not self._everyone)
            self.widest = max(self.widest, min(pushing * push_cost, len(indices)))
        self._reached = reached[0] if len(reached) == 1 else np.concatenate(reached)

    def add_counts(self, counts: np.ndarray, change: int, first_lane: int = 0) -> np.ndarray:
        """Add `change` to a node's int32 count for each of its balls, from those of `first_lane` on.

        Returns, for each lane, the highest count of a reached node once that lane was added.
        """
        return np.max(self._over_reached(_add_counts, counts, change, first_lane), axis=0)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The sum of the nodes' int64 `values` over each ball."""
        by_byte = np.sum(self._over_reached(_tally_bytes, -(-self._centres // WORD), values), axis=0)[:, :256]
        return (by_byte @ (np.arange(256)[:, None] >> np.arange(8) & 1)).ravel()[: self._centres]

    def _pull(self, only: np.ndarray | None) -> None:
        wanted = np.ones(self._n, np.uint8) if only is None else only
        news, grew = np.zeros((2, self._n), np.uint8)
        news[self._frontier] = 1
        arrays = self._bits, self._spare, news, grew, wanted
        over_rows(_pull, self._csr[0], self._csr, self._lanes, *arrays, grain=self._limits.grain)
        if (used := self._n * self._lanes) < len(self._bits):  # The rest of `_bits` must stay clear.
            self._bits[:used] = self._spare[:used]
        else:
            self._bits, self._spare = self._spare, self._bits
        self._frontier = np.flatnonzero(grew.view(bool)).astype(np.uint32)

    def _push(self, fresh: bool) -> list[np.ndarray]:
        """Returns the nodes that are reached for the first time, if `fresh` asks for them."""
        arrays = self._bits, self._spare, self._flags, self._changed
        count, new = _push(self._csr, self._lanes, self._frontier, *arrays)
        self._frontier = self._changed[:count].copy()
        return [new] if fresh else []

    def _over_reached(self, work: Callable[..., Any], *args: Any) -> list[Any]:
        pieces = np.array_split(self._reached, max(1, len(self._reached) * self._lanes // self._limits.grain))
        return each(lambda nodes: work(self._bits, self._lanes, nodes, *args), pieces)


def load_wave_kernels(ring: Csr) -> None:
    """Compile every step, on a ring of a few nodes."""
    waves, n = Waves(ring, WaveLimits()), len(ring[0]) - 1
    waves.start(np.arange(1), n)
    waves.start(np.arange(n), 1)
    waves.totals(np.ones(n, np.int64))


def _aligned(words: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    room = np.zeros(words + LANES, np.uint64)
    first = -room.ctypes.data % LINE // 8
    return room[first : first + words]


@bare
def _entries(indptr: np.ndarray, nodes: np.ndarray) -> int:
    total = 0
    for v in nodes:
        total += indptr[v + np.uint32(1)] - indptr[v]
    return total


@kernel
def _push(
    csr: Csr,
    lanes: int,
    frontier: np.ndarray,
    bits: np.ndarray,
    carried: np.ndarray,
    flags: np.ndarray,
    changed: np.ndarray,
) -> tuple[int, np.ndarray]:
    """Lists the nodes that it `changed`. Returns their number, and those that had no bit before."""
    indptr, indices = csr
    for place in range(len(frontier)):
        for lane in range(lanes):
            carried[place * lanes + lane] = bits[frontier[place] * lanes + lane]
    new = np.empty(len(changed), np.uint32)
    count = fresh = 0
    for place in range(len(frontier)):
        ask_ahead(csr, frontier, place, len(frontier))
        soon = frontier[min(place + 3, len(frontier) - 1)]
        if lanes > 1:  # One lane mostly fits the cache.
            for edge in range(indptr[soon], min(indptr[soon + 1], indptr[soon] + _EDGES_AHEAD)):
                prefetch(bits, indices[np.uint64(edge)] * LANES)
        news, last = carried[place], indptr[frontier[place] + np.uint32(1)]
        for entry in range(indptr[frontier[place]], np.uint32(last)):
            w = indices[entry]
            if lanes == 1:
                before = bits[w]
                bits[w] = before | news
                grew = before | news != before
            else:
                prefetch(bits, indices[np.uint64(min(entry + _EDGES_AHEAD, last - 1))] * LANES)
                before = bits[np.uint64(w * LANES)]
                for lane in range(1, LANES):
                    before |= bits[np.uint64(w * LANES + lane)]
                grew = or_line(bits, w * LANES, carried, place * LANES)
            changed[np.uint64(count)] = new[np.uint64(fresh)] = w
            count += grew > flags[w]
            fresh += before == 0
            flags[w] |= grew
    for place in range(count):
        flags[changed[place]] = 0
    return count, new[:fresh].copy()


@bare
def _pull(
    csr: Csr,
    lanes: int,
    bits: np.ndarray,
    after: np.ndarray,
    news: np.ndarray,
    grew: np.ndarray,
    wanted: np.ndarray,
    first: int,
    last: int,
) -> None:
    """`news` marks the frontier. Memory sets the pace, so no line is fetched from any other node."""
    indptr, indices = csr
    final = len(indices) - 1
    for v in range(first, last):
        begin, end = np.int64(indptr[v]), np.int64(indptr[v + wanted[v]])
        if lanes == 1:
            word = bits[v]
            for edge in range(begin, end):
                prefetch(bits, indices[np.uint64(min(edge + _EDGES_AHEAD, final))])
                word |= bits[indices[np.uint64(edge)]]
            after[v], grew[v] = word, word != bits[v]
        else:
            copy_line(after, v * LANES, bits, v * LANES)
            for edge in range(begin, end):
                w, soon = indices[np.uint64(edge)], indices[np.uint64(min(edge + 2 * _EDGES_AHEAD, final))]
                prefetch(bits, soon * LANES * news[soon])
                or_line(after, v * LANES, bits, (v + (w - v) * news[w]) * LANES)
            change = np.uint64(0)
            for lane in range(LANES):
                change |= after[np.uint64(v * LANES + lane)] ^ bits[np.uint64(v * LANES + lane)]
            grew[v] = change != 0


@kernel
def _clear(bits: np.ndarray, lanes: int, nodes: np.ndarray) -> None:
    zeros = np.zeros(LANES, np.uint64)
    for v in nodes:
        if lanes == 1:
            bits[v] = 0
        else:
            copy_line(bits, v * LANES, zeros, 0)


@kernel
def _add_counts(
    bits: np.ndarray, lanes: int, nodes: np.ndarray, counts: np.ndarray, change: int, first_lane: int
) -> np.ndarray:
    highest = np.zeros(lanes, np.int64)
    for v in nodes:
        count = np.int64(counts[v])
        for lane in range(np.uint64(first_lane), np.uint64(lanes)):
            count += change * count_bits(bits[v * np.uint64(lanes) + lane])
            if count > highest[lane]:
                highest[lane] = count
        counts[v] = count
    return highest


@kernel
def _tally_bytes(
    bits: np.ndarray, lanes: int, nodes: np.ndarray, used: int, values: np.ndarray
) -> np.ndarray:
    """For each byte of the nodes' bits, the sum of `values` by what that byte is."""
    # Rows of 256 would all compete for the same cache sets.
    sums = np.zeros((8 * used, 256 + LANES), np.int64)
    for v in nodes:
        value = values[v]
        for lane in range(used if value else 0):
            word = bits[np.uint64(v * lanes + lane)]
            for byte in range(8):
                sums[np.uint64(8 * lane + byte), word >> np.uint64(8 * byte) & np.uint64(255)] += value
    return sums
