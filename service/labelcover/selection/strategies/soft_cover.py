"""Soft cover: the picks that leave least unknown about the targets, in the graph's embedding.

A label tells about every node in proportion to the learner's kernel, less what earlier labels have told.
Each pick is the one that most lowers the targets' summed variance under a Gaussian process with that kernel
(Cohn 1996). Greedy's first picks lie between clusters, so a small batch is then revised, one pick at a time.
Once classes are known, the labels weigh the views, and targets count by how uncertain their class is. As the
labels grow, the picks turn to the nodes of smallest margin.
"""

from collections.abc import Iterable
from copy import deepcopy
from functools import cache

import numpy as np
from scipy.linalg import solve_triangular

from labelcover.features.duplicates import BLANK
from labelcover.features.embedding import Embedding, usual_shares
from labelcover.graph.core import Graph
from labelcover.learning import current
from labelcover.learning.calibration import doubts
from labelcover.learning.member import maturity
from labelcover.learning.members.kernel import Kernel, prior
from labelcover.learning.ridge import NOISE, Ridge, kernel
from labelcover.learning.stack import Stack
from labelcover.runtime.progress import Progress, part
from labelcover.selection.limits import Limits
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import Request

LEAST_RELIABILITY = 0.5
"""The share of its gain that the least reliable candidate keeps. The others keep more, by their rank."""
MARGIN_POWER = 5
"""With many labels, a candidate's gain is multiplied by this power of one minus its margin."""
FREE = 1e-9
"""Stands for a cost of 0 in a ratio."""
NEIGHBOUR_SAMPLE = 16
"""A hub is judged by this many of its neighbours."""


def pick(problem: Problem, request: Request, progress: Progress) -> Selection:
    k, embedding, limits = request.count, problem.embedding, problem.limits
    assert embedding is not None
    rng = np.random.default_rng(problem.seed)
    eligible, tiers = in_order(problem, embedding, rng)
    targets = np.flatnonzero(problem.targets & (embedding.duplicate_of != BLANK))
    labelled = rng.permutation(problem.labelled).astype(np.int64)
    exact = max(len(eligible), len(targets)) <= limits.pool and len(labelled) <= limits.tracked

    model = None if problem.stack else current.fit(problem.among, current.thinned(problem.labels))[1]
    stack, appeal = model.stack if model else problem.stack, np.ones(len(eligible))
    if stack:
        screened = min(int(np.count_nonzero(tiers == 0)), limits.screened)
        appeal[:screened] = _closeness(problem, stack, eligible[:screened])
        order = np.argsort(np.arange(1, screened + 1) / appeal[:screened], kind="stable")
        eligible[:screened], appeal[:screened] = eligible[order], appeal[order]

    candidates, tiers, labelled = eligible[: limits.pool], tiers[: limits.pool], labelled[: limits.tracked]
    targets, importance = _sample(problem, targets, rng)
    scales, embeddings = _scales(problem, stack), problem.among.embeddings
    rows = (
        np.hstack([embeddings[source].rows[nodes] * own for source, own in scales.items()])
        for nodes in (candidates, targets, labelled)
    )
    process = _GaussianProcess(_uncertainty(problem, stack, targets) * importance, limits, rows)
    worth = reliability(problem.graph, embedding, candidates) * appeal[: limits.pool]
    costs, rules = problem.prices[candidates], [worth]
    if problem.costs is not None:  # As for cover: the better of greedy by gain for cost, and by gain alone.
        rules.insert(0, worth / np.maximum(costs, FREE))
    tries = []
    for at, rule in enumerate(rules):
        own = process if rule is worth else deepcopy(process)
        step = part(progress, at / len(rules), (at + 1) / len(rules))
        tries.append((own.spend(rule, tiers, costs, k, step), own.gained @ worth))
    taken = max(tries, key=lambda one: one[1])[0]
    # An exchange could break a budget.
    if problem.costs is None and 1 < len(taken) <= min(limits.revised, limits.block):
        taken = np.array(process.revised(taken.tolist(), worth, tiers), np.int64)
    # So many labels leave little to choose between nodes: the rest come in the order of the sample.
    rest = problem.affordable(np.delete(eligible, taken), k - problem.cost(eligible[taken]))
    return Selection(np.concatenate([eligible[taken], rest]), exact and not len(rest))


def _sample(problem: Problem, targets: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw a pool of targets, and say what each stands for. With importances, by priority sampling."""
    pool = problem.limits.pool
    if problem.importance is None or not len(targets):
        targets = rng.choice(targets, min(len(targets), pool), replace=False)
        return targets, np.ones(len(targets), np.float32)
    weights = problem.importance[targets].astype(float)
    if len(targets) > pool:
        priorities = weights / (1 - rng.random(len(targets)))
        order = np.argpartition(-priorities, pool)
        targets, weights = targets[order[:pool]], np.maximum(weights[order[:pool]], priorities[order[pool]])
    return targets, (weights / weights.mean()).astype(np.float32)


def in_order(
    problem: Problem, embedding: Embedding, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The eligible nodes in the order in which to sample them, and the tier of each, which never falls.

    Tier 0 is picked first. Tier 1 repeats an item that is labelled or comes earlier. Tier 2 is blank.
    """
    eligible = np.flatnonzero(problem.eligible)
    degrees = problem.graph.degrees[eligible]
    counts = np.bincount(degrees)
    rank = (np.cumsum(counts) - counts / 2)[degrees] / len(eligible)
    keys = rng.exponential(size=len(eligible)) / rank
    if problem.costs is not None:  # Cheap and important nodes are the likelier to be worth a look.
        keys *= _softened(problem.costs[eligible])
    if problem.importance is not None:
        keys /= _softened(problem.importance[eligible])
    # Targets go first: a few of them in a large graph would have no candidate near them in a uniform sample.
    eligible = eligible[np.argsort(keys + keys.max() * ~problem.targets[eligible])]

    items, places = embedding.duplicate_of[eligible], np.arange(len(eligible))
    earliest = np.full(problem.graph.n + 1, len(eligible))  # `BLANK` indexes the extra one.
    np.minimum.at(earliest, items, places)
    earliest[embedding.duplicate_of[problem.labelled]] = -1
    tiers = np.where(items == BLANK, 2, earliest[items] != places).astype(np.int8)
    order = np.argsort(tiers, kind="stable")
    return eligible[order], tiers[order]


def _softened(amounts: np.ndarray) -> np.ndarray:
    """In proportion to the amounts, but never near 0."""
    return 0.1 + amounts / (amounts.mean() or 1)


def reliability(graph: Graph, embedding: Embedding, nodes: np.ndarray) -> np.ndarray:
    """The share of its gain that each node keeps.

    One with few neighbours is placed on little evidence, and one unlike its neighbours lies on a border.
    Either is less likely to have the class of the nodes around it.
    """
    smoothed, starts, degrees = embedding.view("smoothed"), graph.indptr[nodes], graph.degrees[nodes]
    around = np.zeros((len(nodes), smoothed.shape[1]), np.float32)
    linked = degrees > 0
    for look in range(NEIGHBOUR_SAMPLE):
        edges = (starts + degrees.astype(np.int64) * look // NEIGHBOUR_SAMPLE)[linked]
        rows = smoothed[graph.indices[edges]]
        around[linked] += rows if graph.shares is None else rows * graph.shares[edges, None]
    agreement = np.einsum("ij,ij->i", smoothed[nodes], around)
    rank = (_rank(degrees) + _rank(agreement)) / 2
    return LEAST_RELIABILITY + (1 - LEAST_RELIABILITY) * rank


def _rank(values: np.ndarray) -> np.ndarray:
    """From 0 to 1. Equal values share the middle of their ranks."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(values))


def _closeness(problem: Problem, stack: Stack, nodes: np.ndarray) -> np.ndarray:
    """Say how near each node lies to a border between classes, as far as there are labels to know that."""
    logits = stack.logits_of(problem.among, nodes)
    if stack.exclusive:
        second, first = np.partition(stack.chances(logits), -2, axis=1)[:, -2:].T
        closeness = 1 - first + second
    else:
        closeness = doubts(logits, exclusive=False)
    power = MARGIN_POWER * maturity(len(problem.labels.nodes), logits.shape[1])
    return (closeness / (closeness.max(initial=0) + 1e-9) + 1e-3) ** power


def _scales(problem: Problem, stack: Stack | None) -> dict[str, np.ndarray]:
    """Give the scales of each embedding's columns, so that it has its share of the squared distances."""
    if stack is None:
        embeddings = problem.among.embeddings.items()
        found = {name: (prior(problem.among, name), one.scales(usual_shares())) for name, one in embeddings}
    else:
        kernels = (
            (key, one) for key, one in stack.members.items() if isinstance(one, Kernel) and not key.teacher
        )
        found = {key.source: (abs(stack.weights[key]), one.scales) for key, one in kernels}
    total = sum(weight for weight, _ in found.values())
    return {name: scales * (weight / total) ** 0.5 for name, (weight, scales) in found.items() if weight}


def _uncertainty(problem: Problem, stack: Stack | None, targets: np.ndarray) -> np.ndarray:
    """Give the chance that each target is predicted wrong."""
    if stack is None:
        return np.ones(len(targets), np.float32)
    labels = problem.labels
    if labels.members is None:
        alone = np.bincount(labels.classes)[labels.classes] == 1
    else:
        alone = labels.members[:, labels.members.sum(axis=0) == 1].any(axis=1)
    # Good and Turing's chance that a node is of a class without a label, which the model knows little of.
    known = np.float32(1 - alone.sum() / (len(alone) + 1))
    return 1 - known * (1 - doubts(stack.logits_of(problem.among, targets), stack.exclusive))


class _GaussianProcess:
    """The posterior covariance of candidates and targets, kept up to date as candidates are labelled.

    It is `covariance - left.T @ right`, where each pick adds a row to both. A pick then only reads the large
    matrix, once. The rows are folded into it every `limits.block` picks, which also clears rounding errors.
    """

    def __init__(self, uncertainty: np.ndarray, limits: Limits, rows: Iterable[np.ndarray]) -> None:
        candidates, targets, labelled = rows
        self.candidates, self.limits = candidates, limits
        factor = np.linalg.cholesky(kernel(labelled, labelled) + NOISE * np.eye(len(labelled)))
        left, right = (
            solve_triangular(factor.astype(np.float32), kernel(labelled, some), lower=True)
            for some in (candidates, targets)
        )
        self.covariance = kernel(candidates, targets)
        self.covariance *= np.sqrt(uncertainty)
        self.left, self.right = left, right * np.sqrt(uncertainty)
        self.variance = 1 + NOISE - (left**2).sum(axis=0, dtype=np.float64)
        self.taken = np.zeros(len(candidates), bool)
        self.gained = np.zeros(len(candidates))
        """By how much each one that was taken lowered the variance."""
        self._fold()
        self.before = self.left, self.variance.copy(), self.explained.copy()

    def _fold(self) -> None:
        if count := len(self.right):
            self.covariance -= self.left[-count:].T @ self.right
        self.right = self.right[:0]
        self.explained = np.einsum("ij,ij->i", self.covariance, self.covariance).astype(np.float64)

    def spend(
        self, worth: np.ndarray, tiers: np.ndarray, costs: np.ndarray, budget: int, progress: Progress
    ) -> np.ndarray:
        """The places of the candidates that greedy takes, each from the lowest tier that still fits."""
        taken: list[int] = []
        left, most = budget, self.limits.chosen
        while len(taken) < most and (fitting := ~self.taken & (costs <= left)).any():
            taken.append(self._take_best(worth, fitting & (tiers == tiers[fitting].min())))
            left -= int(costs[taken[-1]])
            progress(max(len(taken) / most, 1 - left / max(budget, 1)))
        return np.array(taken, np.int64)

    def _take_best(self, worth: np.ndarray, allowed: np.ndarray) -> int:
        if len(self.right) == self.limits.block:
            self._fold()
        variance = np.maximum(self.variance, NOISE)
        best = int(np.where(allowed & ~self.taken, worth * self.explained / variance, -np.inf).argmax())
        self.taken[best], self.gained[best] = True, self.explained[best] / variance[best]

        scale, recent = float(variance[best]) ** -0.5, self.left[len(self.left) - len(self.right) :]
        u = scale * (kernel(self.candidates[[best]], self.candidates)[0] - self.left[:, best] @ self.left)
        v = scale * (self.covariance[best] - recent[:, best] @ self.right)
        self.explained += u * (u * (v @ v) - 2 * (self.covariance @ v - (self.right @ v) @ recent))
        self.variance -= u * u
        self.left, self.right = np.vstack([self.left, u]), np.vstack([self.right, v])
        return best

    def revised(self, picks: list[int], worth: np.ndarray, tiers: np.ndarray) -> list[int]:
        """Twice over, swap each pick for the best one given all the others. None may be folded in yet."""
        left, variance, explained = self.before

        @cache
        def columns(one: int) -> np.ndarray:
            """Its covariance with each candidate, and the product of their covariances with the targets."""
            direct = kernel(self.candidates[[one]], self.candidates)[0] - left[:, one] @ left
            return np.array([direct, self.covariance @ self.covariance[one]], np.float64)

        picks = list(picks)
        for place in 2 * list(range(len(picks))):
            others = picks[:place] + picks[place + 1 :]
            direct, shared = np.stack([columns(one) for one in others], axis=1)
            weights = Ridge(direct[:, others], NOISE).solve(direct)
            gains = explained + np.einsum("ij,ij->j", weights, shared[:, others] @ weights - 2 * shared)
            gains *= worth / np.maximum(variance - np.einsum("ij,ij->j", weights, direct), NOISE)
            gains[others] = gains[tiers != tiers[picks[place]]] = -np.inf
            picks[place] = int(gains.argmax())
        return picks
