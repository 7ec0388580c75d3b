"""Self-training: a linear model learns from the labels, and from its own predictions of other nodes."""

import numpy as np
from scipy.special import softmax

from labelcover.learning.member import MANY
from labelcover.learning.ridge import SCALE, Ridge

RIDGE = 1
BIAS = 0.1
"""Fills the constant column. It is small, since few labels say little of how common their classes are."""
ROUNDS = 5
"""Of self-training, and of Sinkhorn's scaling in each."""


def self_trained(
    labelled: np.ndarray, wanted: np.ndarray, others: np.ndarray, scores: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the weights and bias of a ridge regression on the labels and on pseudo-labels of `others`.

    Those start from `scores`, are renewed from each fit, and are held near the classes' `sizes`. In all they
    weigh as much as `MANY` labels, or as the labels if those are more.
    """
    labelled, others = (np.pad(x, ((0, 0), (0, 1)), constant_values=BIAS) for x in (labelled, others))
    share, pull = max(MANY, len(labelled)) / len(others), labelled.T @ wanted
    ridge = Ridge((labelled.T @ labelled + share * (others.T @ others)).astype(float), RIDGE)
    for _ in range(ROUNDS):
        lead = (scores.max(axis=1) - scores.mean(axis=1)).mean()
        pseudo_labels = balanced(softmax(SCALE / (lead + 1e-9) * scores, axis=1), sizes) - 1 / len(sizes)
        weights = ridge.solve(pull + share * (others.T @ pseudo_labels)).astype(np.float32)
        scores = others @ weights
    return weights[:-1], BIAS * weights[-1]


def balanced(pseudo_labels: np.ndarray, sizes: np.ndarray, strength: float = 0.6) -> np.ndarray:
    """Rescale the classes towards `sizes`, or one would swallow the others as self-training goes on.

    These are Sinkhorn's steps for unbalanced transport (Chizat et al. 2018). `strength` is from 0 to 1.
    """
    pseudo_labels = np.maximum(pseudo_labels, 1e-12)
    factors = np.ones_like(sizes)
    for _ in range(ROUNDS):
        factors = (sizes * len(pseudo_labels) / ((1 / (pseudo_labels @ factors)) @ pseudo_labels)) ** strength
    pseudo_labels *= factors
    return pseudo_labels / pseudo_labels.sum(axis=1, keepdims=True)
