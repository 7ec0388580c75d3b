"""Turning scores into probabilities that can be believed."""

import numpy as np
from scipy.special import expit, log_softmax, logit

from labelcover.learning.member import MANY
from labelcover.learning.ridge import SCALE

HARDNESS = 0.5
"""How far the labels' excess of errors is put down to the way that they were picked."""


def scale_evidence(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give some scales, and the log-posterior of each, from how well softmax(scale * scores) gives `targets`.

    The prior on a scale's logarithm has a variance of 2 / SCALE.
    """
    steps = np.linspace(-2, 2, 17)
    scales = SCALE * np.exp(steps)
    fits = [(log_softmax(np.float32(scale) * scores, axis=1) * targets).sum() for scale in scales]
    return scales, np.array(fits) - SCALE * steps**2 / 4


def shrink_to_chance(accuracy: float, n_classes: int, n_labels: int, strength: float = 0.4) -> float:
    """Shrink an estimated accuracy towards chance. Picks are easier than most, so few labels flatter it."""
    return accuracy - (accuracy - 1 / n_classes) * strength / (1 + n_labels) ** 0.5


def doubts(logits: np.ndarray, exclusive: bool = True) -> np.ndarray:
    """Give the chance that each row's whole prediction is wrong."""
    if exclusive:
        return 1 - 1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)
    return 1 - expit(np.abs(logits)).prod(axis=1)


def scale_for(logits: np.ndarray, error: float, exclusive: bool = True) -> np.float32:
    """Find the factor at which the mean doubt of `logits` is `error`, by bisection."""
    low, high = -6.0, 3.0
    for _ in range(12):
        middle = (low + high) / 2
        is_modest = doubts(np.float32(np.exp(middle)) * logits, exclusive).mean() > error
        low, high = (middle, high) if is_modest else (low, middle)
    return np.float32(np.exp(low))


def expected_error(labelled: np.ndarray, is_wrong: np.ndarray, others: np.ndarray, share: float) -> float:
    """Estimate the share of wrong predictions among the unlabelled nodes, however the labels were picked.

    `labelled` are the left-out doubts of the labels, which are a `share` of all nodes, and `others` are the
    doubts of a sample of the rest. A logistic curve from doubt to error, held close to the identity, catches
    the sure predictions that fail. But a node that was picked for being hard errs more often than an unpicked
    one of the same doubt, so the estimate falls as the labels are harder than the nodes at large.
    """
    known, rest = (
        np.column_stack([np.ones(len(x)), logit(x.astype(float).clip(1e-6, 0.999))])
        for x in (labelled, others)
    )
    curve, precision = np.array([0.0, 1.0]), MANY * np.eye(2)
    for _ in range(20):  # Newton's method, in short steps.
        chances = expit(known @ curve)
        gradient = known.T @ (chances - is_wrong) + precision @ (curve - [0, 1])
        step = np.linalg.solve((known.T * (chances * (1 - chances))) @ known + precision, gradient)
        curve -= step / max(1, 4 * np.abs(step).max())
    error, own = expit(rest @ curve).mean(), expit(known @ curve).sum() / max(len(known), 1)
    hardness = max(1, own / (share * own + (1 - share) * error))
    return float(error / (1 + HARDNESS * (hardness - 1) * (1 - share)))
