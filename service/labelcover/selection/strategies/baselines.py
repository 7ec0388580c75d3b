"""The paper's baselines: picks drawn uniformly, or in proportion to a score of each node."""

from collections.abc import Callable

import numpy as np

from labelcover.runtime.progress import Progress
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import Request

Scores = tuple[np.ndarray, bool]
"""A score for each node, and whether those are exact."""


def _drawn(score: Callable[[Problem, np.random.Generator], Scores]) -> Callable[..., Selection]:
    """The strategy that draws without replacement, in proportion to `score`."""

    def pick(problem: Problem, request: Request, progress: Progress) -> Selection:
        rng = np.random.default_rng(problem.seed)
        # Ordering exponential clocks by their rates is such a draw, and a longer one extends a shorter one.
        clocks = rng.exponential(size=problem.graph.n)
        scores, exact = score(problem, rng)
        nodes = np.flatnonzero(problem.eligible)
        times = clocks[nodes] / np.maximum(scores[nodes], 1e-100)  # Nodes that score 0 come last, at random.
        first = np.argpartition(times, request.count - 1)[: request.count]
        return Selection(nodes[first[np.argsort(times[first])]], exact)

    return pick


@_drawn
def uniformly(problem: Problem, rng: np.random.Generator) -> Scores:
    return np.ones(problem.graph.n), True


@_drawn
def by_degree(problem: Problem, rng: np.random.Generator) -> Scores:
    return problem.graph.degrees, True


@_drawn
def by_pagerank(problem: Problem, rng: np.random.Generator) -> Scores:
    return np.array(problem.graph.as_igraph().pagerank()), True


@_drawn
def by_clustering(problem: Problem, rng: np.random.Generator) -> Scores:
    return np.array(problem.graph.as_igraph().transitivity_local_undirected(mode="zero")), True


@_drawn
def by_betweenness(problem: Problem, rng: np.random.Generator) -> Scores:
    graph = problem.graph
    count = max(8, problem.limits.centrality_work // (graph.n + 2 * graph.edge_count))
    sources = rng.choice(graph.n, count, replace=False).tolist() if count < graph.n else None
    return np.array(graph.as_igraph().betweenness(sources=sources)), sources is None
