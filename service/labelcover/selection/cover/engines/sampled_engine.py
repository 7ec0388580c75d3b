"""Greedy for huge balls, which defeat the compiled engine's bounds. After SKIM (Cohen et al. 2014).

Uncovered nodes are sampled, and each gives a hit to every node in its ball. Once some node has enough
hits, the few with the most are searched, and the best is picked. Samples that it covers take their
hits back. When every uncovered node is a sample, hits are true gains and the picks are exact greedy's.
"""

import numpy as np

from labelcover.graph.jit import bare
from labelcover.graph.search import Csr, Scratch, ball
from labelcover.graph.waves import WORD, Waves
from labelcover.runtime.progress import Progress
from labelcover.selection.cover.coverage import Coverage, cover_each, search
from labelcover.selection.cover.heap import replace_first
from labelcover.selection.cover.picking import Picking, finished, record, share_done
from labelcover.selection.limits import Limits
from labelcover.selection.ties import heap_key, node_of

ENOUGH_HITS = 400
"""The leader's gain is then known to about 5%."""
CLOSE = 0.82
"""A finalist has at least this share of the leader's hits."""
FINALISTS = 16


def cost_per_pick(state: Coverage, salt: int) -> float:
    """An estimate of the entries that `pick` reads for one pick, from the balls of a few samples."""
    uncovered = np.flatnonzero(state.uncovered)
    samples = np.random.default_rng(salt).choice(uncovered, 16).tolist()
    size = np.mean([_ball_size(state.csr, v, state.r, state.room) for v in samples])
    searches = 2 * -(-min(ENOUGH_HITS, len(uncovered)) // WORD)
    return searches * min(WORD * float(size), 3 * len(state.csr[1]))


@bare
def _ball_size(csr: Csr, centre: int, r: int, room: Scratch) -> int:
    return ball(csr, centre, r, room)


def pick(state: Coverage, picking: Picking, limits: Limits, progress: Progress) -> bool:
    """Pick until done. Returns whether every pick was exact."""
    samples, exact = _Samples(state, picking, Waves(state.csr, limits.waves)), True
    while not finished(picking):
        samples.draw()
        if not len(samples.waiting):
            samples.finish_exactly(progress)
            break
        hits = samples.hits
        close = np.flatnonzero(hits >= int(CLOSE * hits.max()))
        finalists = close[np.argsort(heap_key(hits[close], close, picking.salt))[:FINALISTS]]
        samples.take(int(finalists[np.argmax(samples.gains(finalists))]))
        exact = False
        progress(share_done(picking))
    return exact


class _Samples:
    def __init__(self, state: Coverage, picking: Picking, waves: Waves) -> None:
        self.waiting = np.random.default_rng(picking.salt).permutation(np.flatnonzero(state.uncovered))
        # Ineligible nodes start so low that they never lead.
        self.hits = np.where(picking.eligible, 0, np.iinfo(np.int32).min).astype(np.int32)
        self._state, self._picking, self._waves = state, picking, waves
        self._taken = np.zeros(len(self.hits), bool)

    def draw(self) -> None:
        """Sample, a lane at a time, until some node has enough hits or none is waiting."""
        leader = self.hits.max()
        while leader < ENOUGH_HITS and len(self.waiting):
            places = self._next_uncovered(size := self._together())
            self._waves.start(self.waiting[places], self._state.r)
            leaders = self._waves.add_counts(self.hits, 1)
            leader = leaders[-1]
            if leader >= ENOUGH_HITS:  # The lanes after the one that did it were drawn too soon.
                lanes = int(np.argmax(leaders >= ENOUGH_HITS)) + 1
                if (size := lanes * WORD) < len(places):
                    self._waves.add_counts(self.hits, -1, first_lane=lanes)
            self._taken[self.waiting[places[:size]]] = True
            self.waiting = self.waiting[places[size - 1] + 1 if size <= len(places) else len(self.waiting) :]

    def gains(self, nodes: np.ndarray) -> np.ndarray:
        """The true gains: in one search if the first shows that searching each would cost more."""
        state, before = self._state, self._state.work[0]
        first = cover_each(state, nodes[:1], covering=False)
        if (state.work[0] - before) * (len(nodes) - 1) < 2 * len(state.csr[1]):
            return np.concatenate([first, cover_each(state, nodes[1:], covering=False)])
        self._waves.start(nodes, state.r - 1)
        self._waves.spread(1, only=state.uncovered)
        return self._waves.totals(state.uncovered.astype(np.int64))

    def take(self, node: int) -> None:
        covered = self._state.found[: search(self._state, node, True)]
        record(self._picking, node, len(covered))
        spent = covered[self._taken[covered]]
        while len(spent) and not finished(self._picking):
            some, spent = np.split(spent, [self._together()])
            self._waves.start(some, self._state.r)
            self._waves.add_counts(self.hits, -1)

    def finish_exactly(self, progress: Progress) -> None:
        """Lazy greedy on the hits, in rounds of the nodes near the top."""
        hits, picking = self.hits, self._picking
        while not finished(picking) and (top := int(hits.max())) > 0:
            floor = max(1, int(CLOSE * top))
            near = np.flatnonzero(hits >= floor)
            heap = np.sort(heap_key(hits[near], near, picking.salt))
            size = len(heap)
            while not finished(picking) and (size := _settle(heap, size, hits, floor, picking.salt)):
                self.take(int(node_of(heap[0], picking.salt)))
            progress(share_done(picking))

    def _together(self) -> int:
        """Eight lanes pay only where balls overlap, as they do when one hop reads much of the graph."""
        return self._waves.most if 2 * self._waves.widest > len(self._state.csr[1]) else WORD

    def _next_uncovered(self, count: int) -> np.ndarray:
        """The places in `waiting` of the next so many samples, or of all that are left."""
        span = 2 * count
        while len(places := np.flatnonzero(self._state.uncovered[self.waiting[:span]])) < count:
            if span >= len(self.waiting):
                break
            span *= 4
        return places[:count]


@bare
def _settle(heap: np.ndarray, size: int, hits: np.ndarray, floor: int, salt: int) -> int:
    """Renew keys until the first is true, and drop those below `floor`. Returns the heap's new size."""
    while size:
        v = node_of(heap[0], salt)
        key = heap_key(hits[v], v, salt)
        if key == heap[0]:
            break
        size -= hits[v] < floor
        replace_first(heap, size, heap[size] if hits[v] < floor else key)
    return size
