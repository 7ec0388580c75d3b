"""First version."""

from dataclasses import dataclass

import numpy as np

from labelcover.progress import Progress
from labelcover.selection.problem import Problem


@dataclass(frozen=True)
class Feedback:
    nodes: np.ndarray
    classes: np.ndarray
    probabilities: np.ndarray | None


def pick(
    problem: Problem, k: int, embedding: np.ndarray, feedback: Feedback | None, progress: Progress
) -> tuple[np.ndarray, bool]:
    rng = np.random.default_rng(problem.seed)
    candidates = rng.permutation(np.flatnonzero(problem.eligible))[: max(k, 2000)]
    targets = embedding[rng.permutation(np.flatnonzero(problem.targets))[:2000]]
    kernel = np.exp(2 * (embedding[candidates] @ targets.T - 1))
    best = np.exp(2 * (embedding[problem.labelled] @ targets.T - 1)).max(axis=0, initial=0)
    picks: list[int] = []
    for _ in range(k):
        gains = np.maximum(kernel - best, 0).sum(axis=1)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        best = np.maximum(best, kernel[picks[-1]])
        progress(len(picks) / k)
    return candidates[picks], problem.graph.n <= 2000
