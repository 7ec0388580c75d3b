"""Which of a list of picks is the first to cover each node, and which picks the others make needless.

A node is within r hops of a pick if it, or a neighbour, is within r - 1. So the searches here stop one hop
short, where they are still small, and each node looks at its own row for the last one.
"""

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.jit import bare, inner
from labelcover.graph.search import UNREACHABLE, Csr, Scratch, come_nearer, scratch
from labelcover.graph.threads import over_rows
from labelcover.selection.problem import Problem


def first_pick(graph: Graph, r: int, uncovered: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """For each node, the place of the first pick that newly covers it, or `len(picks)` if none does."""
    first, hops = np.full(graph.n, len(picks), np.int32), np.full(graph.n, UNREACHABLE, np.int32)
    _mark_first(graph.csr, max(r - 1, 0), picks.astype(np.int64), hops, scratch(graph.n), first)
    if r:
        inside, first = first, np.empty_like(first)
        over_rows(_least_around, graph.csr[0], graph.csr, inside, first)
    return np.where(uncovered, first, np.int32(len(picks)))


def gains_in_turn(problem: Problem, uncovered: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """What each pick adds to those before it."""
    gains = np.zeros(len(picks) + 1, np.int64)
    worth = np.int64(1) if problem.importance is None else problem.importance
    np.add.at(gains, first_pick(problem.graph, problem.r, uncovered, picks), worth)
    return gains[:-1]


def minimal(problem: Problem, uncovered: np.ndarray, picks: np.ndarray, need: int) -> np.ndarray:
    """Drop picks, the dearest and then the last first, while the rest still cover `need` of `uncovered`."""
    graph, r = problem.graph, problem.r
    order = np.argsort(problem.prices[picks], kind="stable")
    ranked, needed = picks[order].astype(np.int64), np.ones(len(picks), bool)
    first = first_pick(graph, r, uncovered, ranked)
    worth = np.ones(graph.n, np.int64) if problem.importance is None else problem.importance
    heads, following = np.full(len(picks) + 1, -1, np.int32), np.empty_like(first)
    _link(first, heads, following)
    spare, hops = problem.worth(first < len(picks)) - need, np.full(graph.n, UNREACHABLE, np.int32)
    _drop(graph.csr, r, ranked, heads, following, worth, spare, hops, scratch(graph.n), needed)
    return picks[np.sort(order[needed])]


@bare
def _mark_first(
    csr: Csr, r: int, picks: np.ndarray, hops: np.ndarray, room: Scratch, first: np.ndarray
) -> None:
    for place in range(len(picks)):
        for entry in range(come_nearer(csr, picks[place : place + 1], r, hops, room)):
            first[room.queue[entry]] = min(first[room.queue[entry]], place)


@inner
def _least(csr: Csr, values: np.ndarray, v: int) -> int:
    """The least value of a node and its neighbours."""
    indptr, indices = csr
    least = values[np.uint64(v)]
    for edge in range(indptr[np.uint64(v)], indptr[np.uint64(v + 1)]):
        least = min(least, values[indices[edge]])
    return least


@bare
def _least_around(csr: Csr, values: np.ndarray, least: np.ndarray, first: int, last: int) -> None:
    for v in range(first, last):
        least[v] = _least(csr, values, v)


@bare
def _link(first: np.ndarray, heads: np.ndarray, following: np.ndarray) -> None:
    """Chain the nodes of each pick into a linked list, which ends in -1."""
    for v in range(len(first)):
        following[v], heads[first[v]] = heads[first[v]], v


@bare
def _drop(
    csr: Csr,
    r: int,
    picks: np.ndarray,
    heads: np.ndarray,
    following: np.ndarray,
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
        alone, v = 0, np.int64(heads[place])
        while v >= 0 and alone <= spare:
            nearest = _least(csr, hops, v) if r else hops[v]
            alone, v = alone + worth[v] * (nearest == UNREACHABLE), np.int64(following[v])
        if alone <= spare:
            needed[place] = False
            spare -= alone
        else:
            come_nearer(csr, picks[place : place + 1], max(r - 1, 0), hops, room)
