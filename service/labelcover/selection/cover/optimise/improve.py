"""The order in which the methods get their share of the time."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np

from labelcover.graph.build import numbered
from labelcover.messages import Message
from labelcover.runtime.progress import Progress
from labelcover.selection.cover import coverage
from labelcover.selection.cover.optimise import integer, lagrange
from labelcover.selection.cover.optimise.instance import Instance, gather
from labelcover.selection.cover.optimise.reductions import reduce
from labelcover.selection.cover.optimise.swaps import Swaps
from labelcover.selection.limits import Limits
from labelcover.selection.problem import Problem


@dataclass
class Best:
    """The best picks so far and the best bound. Both count what is covered for k, and the cost for a need."""

    picks: np.ndarray
    value: int
    bound: int
    k: int | None = None
    need: int | None = None
    warning: Message | None = None

    @property
    def proved(self) -> bool:
        return self.value == self.bound

    def offer(self, instance: Instance, rows: np.ndarray | None) -> None:
        if rows is None:
            return
        picks = np.concatenate([instance.forced, instance.centres[rows]])
        covered = int(instance.weights[instance.covered_by(rows)].sum())
        cost = instance.forced_cost + sum(instance.costs[rows].tolist())
        if self.k is not None and covered > self.value and cost <= self.k:
            self.picks, self.value = picks, covered
        elif instance.need is not None and covered >= instance.need and cost < self.value:
            self.picks, self.value = picks, cost

    def limit(self, instance: Instance, bound: int | None) -> None:
        """Take a bound on an instance that holds an optimum, unless our picks already are one."""
        if bound is not None and self.k is not None:
            self.bound = min(self.bound, max(bound, self.value))
        elif bound is not None:
            self.bound = max(self.bound, min(bound + instance.forced_cost, self.value))


class _Clock:
    def __init__(self, deadline: float, progress: Progress) -> None:
        self.start, self.deadline, self.progress = time.monotonic(), deadline, progress

    def left(self) -> float:
        now = time.monotonic()
        self.progress(min(1.0, (now - self.start) / max(self.deadline - self.start, 1e-9)))
        return self.deadline - now

    def after(self, share: float) -> float:
        """The time when this share of what is left has passed."""
        return time.monotonic() + share * self.left()


def improve(problem: Problem, uncovered: np.ndarray, best: Best, deadline: float, progress: Progress) -> None:
    """Improve `best` in place until it is proved, or until the deadline on the monotonic clock."""
    clock, limits = _Clock(deadline, progress), problem.limits
    if best.proved or clock.left() <= 0:
        return
    centres = _by_promise(problem, uncovered, best)
    state = coverage.start(problem.graph, problem.r, uncovered)
    balls = gather(state, centres, limits.matrix_entries, clock.after(0.1))
    count = balls.shape[0]
    if count < len(centres):
        best.warning = Message("balls_did_not_fit", fitted=count, total=len(centres))
    if best.warning and count <= len(best.picks):
        return
    centres, grain = centres[:count], float(problem.weights[uncovered].mean())
    instance = Instance(
        balls, centres, problem.prices[centres], problem.weights, best.k, best.need, grain=grain
    )
    del balls, state
    instance = reduce(instance, clock.after(0.25))
    if best.warning is None:
        _search(instance, best, problem.seed, limits, clock, 0.25, limits.first_search * instance.balls.nnz)
        instance = _prove(instance, best, clock, limits)
    best.offer(instance, np.empty(0, np.int64))
    _search(instance, best, problem.seed + 1, limits, clock, 1, np.inf)


@cache
def load_kernels() -> None:
    """Compiling them takes seconds, once, and must not come out of a time limit."""
    nodes, ones = np.arange(9), np.ones(9, np.int64)
    balls = gather(coverage.start(numbered(9, nodes, np.roll(nodes, 1)), 1, ones), nodes, 100, np.inf)
    instance = reduce(Instance(balls, nodes, ones, ones, None, 9), np.inf)
    Swaps(instance, nodes, 0).run(np.inf, 3, 1000, 1000)
    lagrange.bound(instance, 4, Limits.smallest_step, np.inf)


def _by_promise(problem: Problem, uncovered: np.ndarray, best: Best) -> np.ndarray:
    """The useful centres: the picks, then in turns those that gain most before, amid and after them."""
    state = coverage.start(problem.graph, problem.r, uncovered)
    nodes = np.flatnonzero((coverage.upper_bounds(state) > 0) & problem.eligible)
    ranks = np.full(len(nodes), len(nodes))
    for some in (best.picks[:0], *np.array_split(best.picks, 2)):
        coverage.cover_each(state, some)
        if problem.weighted:
            prices = np.maximum(problem.prices[nodes], 0.5)
            bounds = coverage.weighted_bounds(state, problem.weights)[nodes] / prices
        else:
            bounds = coverage.upper_bounds(state)[nodes]
        order = np.argsort(-bounds)[: np.count_nonzero(bounds)]
        ranks[order] = np.minimum(ranks[order], np.arange(len(order)))
    ranks[np.isin(nodes, best.picks)] = -1
    return nodes[np.argsort(ranks)]


def _search(
    instance: Instance, best: Best, seed: int, limits: Limits, clock: _Clock, share: float, work: float
) -> None:
    if not best.proved and instance.balls.nnz and clock.left() > 0:
        swaps = Swaps(instance, np.flatnonzero(np.isin(instance.centres, best.picks)), seed)
        end, good_enough = clock.after(share), best.bound - instance.forced_cost
        while clock.left() > 0 and time.monotonic() < end:
            if swaps.run(min(end, time.monotonic() + 1), good_enough, work, limits.search_at_once):
                break
        best.offer(instance, swaps.best)


def _prove(instance: Instance, best: Best, clock: _Clock, limits: Limits) -> Instance:
    """Tighten the bound. Returns the part of the instance that could still beat `best`."""
    while not best.proved and instance.balls.nnz and clock.left() > 0:
        entries, to_beat = instance.balls.nnz, best.value - instance.forced_cost
        bound, useful = lagrange.bound(instance, to_beat, limits.smallest_step, clock.after(0.3))
        best.limit(instance, bound)
        instance = instance.keeping(useful)
        coverable = instance.weights[np.diff(instance.coverers.indptr) > 0].sum()
        if coverable < (best.value + 1 if instance.need is None else instance.need):
            best.bound = best.value
        elif not useful.all():
            instance = reduce(instance, clock.after(0.2))
        if instance.balls.nnz > 0.7 * entries:
            break
    if not best.proved and not instance.balls.nnz:  # Reductions picked all that was needed.
        best.offer(instance, np.empty(0, np.int64))
        best.limit(instance, 0)
    if not best.proved and integer.fits(instance, clock.left(), limits.highs_entries):
        rows, bound = integer.solve(instance, 0.7 * clock.left())
        best.offer(instance, rows)
        best.limit(instance, bound)
    return instance
