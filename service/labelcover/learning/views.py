"""Letting the labels weigh an embedding's views."""

import numpy as np
from scipy.special import logsumexp, softmax

from labelcover.features.embedding import VIEWS, Embedding, usual_shares
from labelcover.learning.calibration import scale_evidence
from labelcover.learning.member import MANY, MOST_WEIGHED, Task
from labelcover.learning.ridge import CONCENTRATION, NOISE, NOISES, Ridge, half_distances

VIEW_SHIFT = 0.6
"""The labels may move this share of the weight to any one view. The odds against that are twice `MANY`."""
DISTANCE_SCALE = 0.3
"""Times squared distances. Classes that combine are closer to linear, so the kernel reaches further."""


def weigh(embedding: Embedding, rows: np.ndarray, task: Task) -> tuple[np.ndarray, float]:
    """Give the columns' scales and the noise, as posterior means under the leave-one-out likelihood.

    `rows` are the labels'. The candidates are few and the prior is firm, since a handful of labels will
    favour some view by chance.
    """
    some = np.random.default_rng(task.seed).permutation(len(rows))[:MOST_WEIGHED]
    rows, targets, wanted, usual = rows[some], task.targets[some], task.wanted[some], usual_shares()
    distances = np.stack([half_distances(rows[:, span], rows[:, span]) for span in embedding.spans])
    # A label with several classes says something of each, which is enough to choose one view outright.
    shift = VIEW_SHIFT if task.exclusive else 1
    mixes = np.vstack([usual, (1 - shift) * usual + shift * np.eye(len(usual))[embedding.widths > 0]])
    grams = (np.exp(-CONCENTRATION * np.tensordot(mix, distances, 1)) for mix in mixes.astype(np.float32))
    if not task.exclusive:
        errors = np.array([np.square(Ridge(gram, NOISE).left_out(wanted) - wanted).sum() for gram in grams])
        return embedding.scales(
            DISTANCE_SCALE * softmax(-wanted.sum() * np.log(errors + 1e-9)) @ mixes
        ), NOISE

    judged = targets @ targets.sum(axis=0) > 1  # The only label of a class cannot come out right.
    if not judged.any():
        return embedding.scales(usual), NOISE
    evidence = np.empty((len(mixes), len(NOISES)))
    for row, gram in enumerate(grams):
        for column, noise in enumerate(NOISES):
            scores = Ridge(gram, noise).left_out(wanted)[judged]
            evidence[row, column] = logsumexp(scale_evidence(scores, targets[judged])[1]) - column
    # The mean of many neighbours says more than that of a few, so well-linked labels flatter that view.
    is_flattered = mixes[:, VIEWS.index("neighbours")] > 0
    evidence[is_flattered] = evidence[0] + _typicality(task) * (evidence[is_flattered] - evidence[0])
    evidence[1:] -= np.log(2 * MANY)
    posterior = softmax(evidence)
    return embedding.scales(posterior.sum(axis=1) @ mixes), float(
        np.exp(posterior.sum(axis=0) @ np.log(NOISES))
    )


def _typicality(task: Task) -> float:
    """Give 1 for labels whose degrees are like other nodes', and 0 for labels on the largest hubs."""
    degrees = task.among.graph.degrees
    ordered, own = np.sort(degrees[task.sample]), degrees[task.nodes]
    return min(
        1, 2 - (ordered.searchsorted(own, "left") + ordered.searchsorted(own, "right")).mean() / len(ordered)
    )
