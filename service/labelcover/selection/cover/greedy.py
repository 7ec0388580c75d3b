"""The greedy rule: pick the eligible node that newly covers the most targets, ties in a seeded order."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from labelcover.graph.core import igraph_is_safe
from labelcover.graph.search import UNREACHABLE, distances
from labelcover.runtime.progress import Progress, silent
from labelcover.selection.cover import coverage
from labelcover.selection.cover.engines import compiled_engine, igraph_engine, sampled_engine, weighted_engine
from labelcover.selection.cover.picking import begin
from labelcover.selection.problem import Problem
from labelcover.selection.ties import heap_key, salt_of

SMALL_GRAPH = 50
"""Up to this many nodes `auto` uses igraph's balls. Both engines take under a millisecond there."""
SMALL_AT_FIRST = 1000
"""And up to this many while the kernels are not loaded, since compiling them takes seconds."""
UNLIMITED = 2**62


@dataclass(frozen=True)
class Greedy:
    picks: np.ndarray
    gains: np.ndarray
    exact: bool
    state: coverage.Coverage
    """What is uncovered after the picks."""


def greedy(
    problem: Problem,
    uncovered: np.ndarray,
    most: int | None,
    need: int,
    engine: str,
    progress: Progress = silent,
    for_cost: bool = True,
    picks: int = UNLIMITED,
) -> Greedy:
    """Pick until `most` is spent, the gains add up to `need`, there are so many `picks`, or no node gains.

    Where nodes differ in cost, they rank by their gain for each unit of it, if `for_cost`.
    """
    graph, limits = problem.graph, problem.limits
    state = coverage.start(graph, problem.r, uncovered)
    count = graph.n if most is None or problem.costs is not None else most
    picking = begin(problem.eligible, salt_of(problem.seed), min(count, picks), need)
    sampling_cost = cache(lambda: sampled_engine.cost_per_pick(state, picking.salt))

    def too_slow() -> bool:
        beyond_allowance = state.work[0] - limits.exact_work - 20 * graph.edge_count
        if engine != "auto" or beyond_allowance < 0:
            return False
        return beyond_allowance > (picking.tally[0] + 1) * sampling_cost()

    exact, small = True, SMALL_GRAPH if compiled_engine.is_loaded() else SMALL_AT_FIRST
    if problem.weighted:
        divisors = np.maximum(problem.prices, weighted_engine.FREE) if for_cost else np.ones(graph.n)
        purse, capped = np.array([UNLIMITED if most is None else most]), problem.costs is not None
        terms = weighted_engine.Terms(problem.weights, problem.prices, divisors, purse, capped)
        weighted_engine.pick(state, picking, terms, limits, progress)
    elif engine == "igraph" or (engine == "auto" and graph.n <= small and igraph_is_safe()):
        left = igraph_engine.pick(graph, problem.r, uncovered, picking, progress)
        state = coverage.start(graph, problem.r, left)
    elif engine == "sampled" or not compiled_engine.pick(state, picking, limits, progress, too_slow):
        exact = sampled_engine.pick(state, picking, limits, progress)
    count = picking.tally[0]
    return Greedy(picking.nodes[:count], picking.gains[:count], exact, state)


def spend_rest(problem: Problem, picks: np.ndarray, k: int, engine: str) -> tuple[np.ndarray, bool]:
    """Extend picks that cover all they can until `k` is spent, by going on at ever smaller radii.

    Returns all the picks, and whether the new ones are exact.
    """
    exact = True
    while (left := k - problem.cost(picks)) or problem.costs is not None:
        eligible = problem.eligible & (problem.costs is None or problem.costs <= left)
        eligible[picks] = False
        if not len(nodes := np.flatnonzero(eligible)):
            break
        to_chosen = distances(problem.graph, np.concatenate([problem.labelled, picks]))
        to_eligible = distances(problem.graph, nodes)
        helped = problem.targets & (to_eligible < np.minimum(to_chosen, problem.r))
        if not helped.any():
            keys = heap_key(np.zeros(len(nodes), np.int32), nodes, salt_of(problem.seed))
            return np.concatenate([picks, problem.affordable(nodes[np.argsort(keys)], left)]), exact
        # The next radius down at which some node gains anything.
        r = min(problem.r, int(to_chosen[helped].max())) - 1
        problem = replace(problem, r=r, eligible=eligible)
        uncovered = helped & (to_chosen > r) & (to_eligible <= r)
        need = UNREACHABLE if problem.importance is None else UNLIMITED
        more = greedy(problem, uncovered, left, need, engine)
        picks, exact = np.concatenate([picks, more.picks]), exact and more.exact
    return picks, exact
