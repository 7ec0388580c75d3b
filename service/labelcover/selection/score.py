"""Scoring sets that someone else chose, and the curve of coverage against k."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.search import UNREACHABLE, distances
from labelcover.selection.cover.credit import gains_in_turn
from labelcover.selection.cover.greedy import greedy
from labelcover.selection.problem import Problem
from labelcover.selection.request import Request
from labelcover.selection.weighing import weigh


@dataclass
class Score:
    covered: int
    coverage: float
    mean_distance: float | None
    """Over the nodes outside the set that it reaches; None where there are none."""
    unreachable: int
    hops: list[int]
    """How many nodes are 0, 1, 2, ... hops from the set."""
    rank: int = 1
    """1 for the best set: the fewest unreachable nodes, then the least mean distance. Equals share a rank."""


def evaluate(graph: Graph, sets: Sequence[np.ndarray], r: int) -> list[Score]:
    scores = [_score(graph, nodes, r) for nodes in sets]
    keys = [(score.unreachable, score.mean_distance or 0.0) for score in scores]
    ranks = {key: rank for rank, key in reversed(list(enumerate(sorted(keys), 1)))}
    for score, key in zip(scores, keys, strict=True):
        score.rank = ranks[key]
    return scores


def _score(graph: Graph, nodes: np.ndarray, r: int) -> Score:
    hops = distances(graph, nodes)[graph.subjects]
    histogram = np.bincount(hops[hops != UNREACHABLE])
    covered, others = int(histogram[: r + 1].sum()), int(histogram[1:].sum())
    mean = float(histogram @ np.arange(len(histogram)) / others) if others else None
    return Score(covered, covered / len(hops), mean, len(hops) - int(histogram.sum()), histogram.tolist())


@dataclass(frozen=True)
class Curve:
    r: int
    covered: list[int]
    """After 1, 2, ... greedy picks. It ends early once everything is covered."""
    coverage: list[float]
    exact: bool
    spent: list[float] | None = None
    weighted_covered: list[float] | None = None
    weighted_coverage: list[float] | None = None


def curve(graph: Graph, r: int, k: int, **weighing: Any) -> Curve:
    """`weighing` is as in a `Request`. With costs, picks go by gain for cost, and there are `k` at most."""
    everything = graph.subjects
    problem = Problem(graph, min(r, graph.n), 0, np.empty(0, np.int32), everything, everything)
    weighed = weigh(problem, Request(g=1 if weighing.get("budget") is None else None, **weighing).checked())
    posed, costs, importance = weighed.problem, weighed.costs, weighed.importance
    most = weighed.request.k
    if posed.costs is None:
        most = k if most is None else min(k, most)
    found = greedy(posed, posed.targets, most, posed.total, "auto", picks=k)
    worth = np.cumsum(found.gains)
    covered = np.cumsum(gains_in_turn(problem, everything, found.picks)) if importance else worth
    return Curve(
        r,
        covered.tolist(),
        (covered / problem.total).tolist(),
        found.exact,
        spent=list(map(costs.shown, np.cumsum(costs.units[found.picks]))) if costs else None,
        weighted_covered=list(map(importance.shown, worth)) if importance else None,
        weighted_coverage=(worth / posed.total).tolist() if importance else None,
    )
