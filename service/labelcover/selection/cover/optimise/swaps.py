"""Local search: swap one ball for another, over and over."""

import time
from typing import NamedTuple

import numpy as np

from labelcover.graph.jit import inner, kernel, zero
from labelcover.graph.search import Csr
from labelcover.selection.cover.optimise.instance import Instance, lists

_UNLIMITED = 2**62
_HOTTEST = 0.3
"""The loss that a swap may take at first, against the square root of what the removed ball covered alone."""
_FIRST_COOLING = 20
"""Steps for each chosen ball."""
_REMOVAL_SAMPLE = 64
"""In a larger solution, the ball to remove is the cheapest of this many."""


class _Set(NamedTuple):
    """Small integers, with constant time to add, remove and draw one."""

    members: np.ndarray
    place: np.ndarray
    size: np.ndarray


class _Search(NamedTuple):
    balls: Csr
    coverers: Csr
    costs: np.ndarray
    weights: np.ndarray
    grain: float
    urgency: np.ndarray
    """A column's weight in the scores, which grows while it is uncovered."""
    times_covered: np.ndarray
    sole: np.ndarray
    """The XOR of a column's chosen coverers: with one left, that one."""
    score: np.ndarray
    """The urgency that adding a ball would gain, or that removing a chosen one would lose."""
    moved_at: np.ndarray
    chosen: _Set
    uncovered: _Set
    tally: np.ndarray
    """The weight covered, the steps taken, the entries read, and the cost."""


def _empty(capacity: int) -> _Set:
    return _Set(np.empty(capacity, np.int64), np.full(capacity, -1, np.int64), np.zeros(1, np.int64))


class Swaps:
    """A search that can be paused. `best` holds the rows of the best solution found, if there is one."""

    def __init__(self, instance: Instance, start: np.ndarray, seed: int) -> None:
        rows, columns = instance.balls.shape
        self.instance, self._rng = instance, np.random.default_rng(seed)
        self._state = _Search(
            lists(instance.balls),
            lists(instance.coverers),
            instance.costs,
            instance.weights,
            instance.grain,
            urgency=instance.weights.copy(),
            times_covered=np.zeros(columns, np.int32),
            sole=np.zeros(columns, np.int64),
            score=np.zeros(rows, np.int64),
            moved_at=np.zeros(rows, np.int64),
            chosen=_empty(rows),
            uncovered=_empty(columns),
            tally=np.zeros(4, np.int64),
        )
        _begin(self._state, start)
        self._best = _empty(rows)
        self._record = np.array([-1, _UNLIMITED])
        """What the best solution covers, and what it costs."""

    @property
    def best(self) -> np.ndarray | None:
        return None if self._record[0] < 0 else self._best.members[: self._best.size[0]]

    def run(self, deadline: float, good_enough: int, most_work: float, work_at_once: int) -> bool:
        """Search until the deadline. Returns true if it has ended for good: its work in all has reached
        `most_work`, or a solution covers (for k) or costs only (for a need) `good_enough`.
        """
        instance, work = self.instance, self._state.tally[2:]
        k = _UNLIMITED if instance.k is None else instance.k
        goal = -1 if instance.need is None else instance.need
        while time.monotonic() < deadline and work[0] < most_work:
            quota = int(min(most_work, work[0] + work_at_once))
            if _search(self._state, k, goal, good_enough, self._best, self._record, quota, self._rng):
                return True
        return bool(work[0] >= most_work)


@kernel
def _search(
    state: _Search,
    k: int,
    need: int,
    good_enough: int,
    best: _Set,
    record: np.ndarray,
    quota: int,
    rng: np.random.Generator,
) -> bool:
    """Returns whether there is no point in going on. `need` is -1 when `k` is the question."""
    chosen, uncovered, tally = state.chosen, state.uncovered, state.tally
    needs_all = need == state.weights.sum()
    added, least = zero() - 1, state.costs.min()
    while tally[2] < quota:
        if tally[0] >= need >= 0 or (need < 0 and tally[0] > record[0]):
            record[0], record[1], best.size[0] = tally[0], tally[3], chosen.size[0]
            for place in range(chosen.size[0]):
                best.members[place] = chosen.members[place]
            tally[2] += chosen.size[0]
            if need >= 0:
                if tally[3] <= max(good_enough, least):
                    return True
                _remove(state, _cheapest(state, zero() - 1, zero() - 1, rng))
                continue
        if uncovered.size[0] == 0 or (need < 0 and record[0] >= good_enough):
            return True

        tally[1] += 1
        most = record[1] - 1 if need >= 0 else k
        if needs_all and chosen.size[0] and tally[3] + least > most:
            added = _swap_by_urgency(state, added, rng)
        else:
            added = _best_coverer(state, zero() - 1, rng)
            rival = _add(state, added)
            if tally[3] > most and needs_all:
                _raise_urgency(state)
            elif tally[3] > most:
                _swap_by_annealing(state, added, rival, rng)
        while tally[3] > most:  # One ball may cost as much as several.
            _remove(state, _cheapest(state, added, zero() - 1, rng))
    return False


@inner
def _swap_by_urgency(state: _Search, spared: int, rng: np.random.Generator) -> int:
    """Always swap, and let the columns that stay uncovered count for more. Returns the ball added."""
    removed = _cheapest(state, spared, zero() - 1, rng)
    _remove(state, removed)
    added = _best_coverer(state, removed, rng)
    _add(state, added)
    _raise_urgency(state)
    return added


@inner
def _raise_urgency(state: _Search) -> None:
    starts, holders = state.coverers
    score = state.score
    for column in state.uncovered.members[: state.uncovered.size[0]]:
        state.urgency[column] += 1
        for row in holders[starts[column] : starts[column + 1]]:
            score[row] += 1
        state.tally[2] += starts[column + 1] - starts[column]


@inner
def _swap_by_annealing(state: _Search, added: int, rival: int, rng: np.random.Generator) -> None:
    """Where some columns may stay uncovered, urgency would hide which. Sometimes take a loss instead.

    The search cools again and again, each time for twice as long, since its length is not known.
    """
    removed = _cheapest(state, added, rival, rng)
    # What it would lose to free as much as the new ball costs, at the rate of the one that goes first.
    loss = state.score[removed] * (state.costs[added] / max(state.costs[removed], 0.5))
    cooled = np.log2(1 + state.tally[1] / (_FIRST_COOLING * state.chosen.size[0])) % 1
    heat = _HOTTEST * (1 - cooled) * np.sqrt(loss * state.grain)
    swap = loss - state.score[added] <= heat * rng.exponential()
    _remove(state, removed if swap else added)


@inner
def _best_coverer(state: _Search, spared: int, rng: np.random.Generator) -> int:
    """The ball that gains most of those that cover a random uncovered column."""
    starts, holders = state.coverers
    column = state.uncovered.members[int(rng.random() * state.uncovered.size[0])]
    best = -1
    for row in holders[starts[column] : starts[column + 1]]:
        if best < 0 or best == spared or (row != spared and _before(state, row, best, 1)):
            best = int(row)
    state.tally[2] += 20 + starts[column + 1] - starts[column]
    return best


@inner
def _before(state: _Search, row: int, other: int, sign: int) -> bool:
    """Whether `row` scores more for its cost (less, with `sign` -1), or the same and has rested longer."""
    lead = sign * (
        float(state.score[row]) * state.costs[other] - float(state.score[other]) * state.costs[row]
    )
    return lead > 0 or (lead == 0 and state.moved_at[row] < state.moved_at[other])


@inner
def _cheapest(state: _Search, spared: int, cheapest: int, rng: np.random.Generator) -> int:
    members, size = state.chosen.members, state.chosen.size[0]
    draws = min(size, _REMOVAL_SAMPLE)
    for draw in range(draws):
        row = members[draw if draws == size else int(rng.random() * size)]
        if cheapest < 0 or cheapest == spared or (row != spared and _before(state, row, cheapest, -1)):
            cheapest = row
    state.tally[2] += draws
    return cheapest


@kernel
def _begin(state: _Search, start: np.ndarray) -> None:
    starts, holders = state.coverers
    for column in range(len(state.weights)):
        _insert(state.uncovered, column)
        for row in holders[starts[column] : starts[column + 1]]:
            state.score[row] += state.urgency[column]
    for row in start:
        _add(state, row)


@inner
def _add(state: _Search, row: int) -> int:
    _insert(state.chosen, row)
    return _move(state, row, 1)


@inner
def _remove(state: _Search, row: int) -> None:
    _delete(state.chosen, row)
    _move(state, row, -1)


@inner
def _move(state: _Search, row: int, change: int) -> int:
    """Update the scores for a ball that comes (1) or goes (-1). Its own gain becomes its loss, and back.

    Returns the cheapest of the chosen balls whose loss changed, or -1.
    """
    indptr, indices = state.balls
    starts, holders = state.coverers
    score, times_covered, sole, urgency = state.score, state.times_covered, state.sole, state.urgency
    cheapest = -1
    own, work = score[row], np.int64(indptr[row + 1] - indptr[row])
    for column in indices[indptr[row] : indptr[row + 1]]:
        others = times_covered[column] - (change < 0)
        if others == 0:
            for holder in holders[starts[column] : starts[column + 1]]:
                score[holder] -= change * urgency[column]
            work += starts[column + 1] - starts[column]
            state.tally[0] += change * state.weights[column]
            if change > 0:
                _delete(state.uncovered, column)
            else:
                _insert(state.uncovered, column)
        elif others == 1:
            rival = sole[column] if change > 0 else sole[column] ^ row
            score[rival] -= change * urgency[column]
            if cheapest < 0 or score[rival] < score[cheapest]:
                cheapest = rival
        times_covered[column] += change
        sole[column] ^= row
    score[row] = own
    state.moved_at[row] = state.tally[1]
    state.tally[2] += work
    state.tally[3] += change * state.costs[row]
    return cheapest


@inner
def _insert(chosen: _Set, member: int) -> None:
    chosen.members[chosen.size[0]] = member
    chosen.place[member] = chosen.size[0]
    chosen.size[0] += 1


@inner
def _delete(chosen: _Set, member: int) -> None:
    chosen.size[0] -= 1
    last = chosen.members[chosen.size[0]]
    chosen.members[chosen.place[member]] = last
    chosen.place[last] = chosen.place[member]
