"""The greedy rule: pick the eligible node that newly covers the most targets, ties in a seeded order."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from labelcover.graph.core import Graph, igraph_is_safe
from labelcover.graph.jit import bare
from labelcover.graph.search import UNREACHABLE, Csr, Scratch, come_nearer, distances, scratch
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
        igraph_engine.pick(graph, problem.r, uncovered, picking, progress)
        coverage.cover_each(state, picking.nodes[: picking.tally[0]])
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


def minimal(problem: Problem, uncovered: np.ndarray, picks: np.ndarray, need: int) -> np.ndarray:
    """Drop picks, the dearest and then the last first, while the rest still cover `need` of `uncovered`."""
    graph, r = problem.graph, problem.r
    order = np.argsort(problem.prices[picks], kind="stable")
    ranked, needed = picks[order].astype(np.int64), np.ones(len(picks), bool)
    starts, gained = first_covered(graph, r, uncovered, ranked)
    worth = np.ones(len(gained), np.int64) if problem.importance is None else problem.importance[gained]
    hops = np.full(graph.n, UNREACHABLE, np.int32)
    _drop(graph.csr, r, ranked, starts, gained, worth, worth.sum() - need, hops, scratch(graph.n), needed)
    return picks[np.sort(order[needed])]


def gains_in_turn(problem: Problem, uncovered: np.ndarray, picks: np.ndarray) -> np.ndarray:
    starts, gained = first_covered(problem.graph, problem.r, uncovered, picks)
    if problem.importance is None:
        return np.diff(starts)
    return np.diff(np.append(0, np.cumsum(problem.importance[gained]))[starts])


def first_covered(
    graph: Graph, r: int, uncovered: np.ndarray, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that each pick is the first to cover, as the rows of a CSR.

    It keeps nothing that would help to choose a pick, and so costs far less than `coverage.cover_each`.
    """
    starts, gained = np.zeros(len(picks) + 1, np.int64), np.empty(graph.n + 1, np.uint32)
    hops, mask = np.full(graph.n, UNREACHABLE, np.int32), uncovered.astype(np.uint8)
    _first_covered(graph.csr, r, picks.astype(np.int64), mask, hops, scratch(graph.n), starts, gained)
    return starts, gained[: starts[-1]]


@bare
def _first_covered(
    csr: Csr,
    r: int,
    picks: np.ndarray,
    uncovered: np.ndarray,
    hops: np.ndarray,
    room: Scratch,
    starts: np.ndarray,
    gained: np.ndarray,
) -> None:
    for place in range(len(picks)):
        nearer = come_nearer(csr, picks[place : place + 1], r, hops, room)
        starts[place + 1] = coverage.take(room.queue, nearer, uncovered, gained, starts[place])


@bare
def _drop(
    csr: Csr,
    r: int,
    picks: np.ndarray,
    starts: np.ndarray,
    gained: np.ndarray,
    worth: np.ndarray,
    spare: int,
    hops: np.ndarray,
    room: Scratch,
    needed: np.ndarray,
) -> None:
    """A pick alone covers the nodes that it was the first to cover, less those of the later picks that stay.

    One sweep is enough: a drop only raises what the others alone cover, and only lowers `spare`.
    """
    for place in range(len(picks) - 1, -1, -1):
        alone = 0
        for entry in range(starts[place], starts[place + 1]):
            alone += worth[entry] * (hops[gained[entry]] == UNREACHABLE)
        if alone <= spare:
            needed[place] = False
            spare -= alone
        else:
            come_nearer(csr, picks[place : place + 1], r, hops, room)
