"""For nodes that may have several classes: kernel ridge regression, one class against the rest.

One logistic curve is fitted to the left-out scores of all classes (Platt 1999). It is then moved so that 0.5
is the threshold of best F1, which on calibrated probabilities is half that F1 (Lipton et al. 2014).
As in `core`, a linear part is fitted to pseudo-labels, and the kernel to what that gets wrong.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from labelcover.features.embedding import Embedding
from labelcover.learning import core, names
from labelcover.learning.kernel import (
    MOST_WEIGHED,
    NOISE,
    ROUNDS,
    SCALE,
    fit_duals,
    grams,
    inverse,
    kernel,
    left_out,
)

CLASS_WEIGHT_POWER = 0.12
"""A class's targets are divided by this power of its size, since a ridge shrinks rare classes most."""
DISTANCE_SCALE = 0.3
"""Times squared distances. Classes that combine are closer to linear, so the kernel reaches further."""
INVERSE_TEMPERATURE = 3
"""Times the logits, to sharpen pseudo-labels."""


def fit(
    embedding: Embedding,
    nodes: np.ndarray,
    members: np.ndarray,
    name_vectors: np.ndarray | None = None,
    seed: int = 0,
    most_centres: int = core.MOST_CENTRES,
) -> core.Fit:
    """`members` is (labels, classes): whether each of `nodes` has each. The rest is as in `core.fit`."""
    rng, members = np.random.default_rng(seed), members.astype(np.float32)
    sample, order = core.described_sample(embedding, rng), core.rare_first(members, rng)
    weighed = rng.permutation(len(nodes))[:MOST_WEIGHED]
    held, rest = order[:most_centres], order[most_centres:]
    counts = members.sum(axis=0) + 1
    class_weights = (counts.mean() / counts) ** CLASS_WEIGHT_POWER
    wanted = members * class_weights
    shares = _weigh(embedding, nodes[weighed], wanted[weighed])
    scales = embedding.scales(DISTANCE_SCALE * shares)
    labelled = embedding.rows[nodes] * scales

    prototypes = names.prototypes(embedding, name_vectors, sample, nodes, members)
    centres = np.vstack([labelled[held], prototypes.rows * scales])
    known = np.vstack([wanted[held], np.diag(class_weights)[prototypes.classes]])
    noise = np.repeat([NOISE, DISTANCE_SCALE * prototypes.noise], [len(held), len(prototypes.rows)])
    inverted, duals, left_out_scores = fit_duals(centres, noise, known, labelled, (held, rest))

    scale, threshold = _platt(left_out_scores.ravel(), members.ravel())
    weights, bias = np.zeros((len(scales), len(counts)), np.float32), np.zeros(len(counts), np.float32)
    others = embedding.rows[sample] * scales
    near, cut = kernel(others, centres), threshold
    scores = near @ duals
    # Self-training chooses which scores pass, and not how many, or it would drift.
    if members.any() and (passing := np.mean(scores > threshold)):
        constant, ridge = DISTANCE_SCALE**0.5, DISTANCE_SCALE * core.RIDGE
        regression = core.Regression(labelled, wanted, others, constant, ridge, core.PSEUDO_LABEL_WEIGHT)
        for _ in range(ROUNDS):
            pseudo_labels = expit(INVERSE_TEMPERATURE * scale * (scores - cut))
            weights, bias = regression.fit(pseudo_labels * class_weights)
            duals = inverted @ (known - centres @ weights - bias)
            scores = core.closed_form(others, near, weights, bias, duals)
            cut = float(np.quantile(scores, 1 - passing))
    bias -= cut
    exclusive = np.zeros(1, np.int8)
    classifier = core.Classifier(scales, weights, bias, centres, duals, np.array([scale], "f4"), exclusive)
    return core.Fit(classifier, (scale * (left_out_scores - threshold)).astype(np.float32), shares, sample)


def _weigh(embedding: Embedding, nodes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The posterior mean of the views' shares, by the squared errors of left-out labels.

    A label says something of every class, which is evidence enough to choose one view outright.
    """
    mixes, kernels = grams(embedding, nodes, shift=1)
    errors = np.array([np.square(left_out(inverse(gram, NOISE), wanted) - wanted).sum() for gram in kernels])
    return softmax(-wanted.sum() * np.log(errors + 1e-9)) @ mixes


def _platt(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The slope of the logistic curve, and the threshold. A prior holds the curve where labels are few."""
    design, usual = np.column_stack([scores, np.ones_like(scores)]), np.array([SCALE, -SCALE / 2])
    curve, precision = usual.copy(), np.eye(2) / 2
    for _ in range(20):  # Newton's method, in short steps.
        chances = expit(design @ curve)
        gradient = design.T @ (chances - truth) + precision @ (curve - usual)
        step = np.linalg.solve((design.T * (chances * (1 - chances))) @ design + precision, gradient)
        curve -= step / max(1, np.abs(step).max())
    slope = max(curve[0], 1e-3)
    hits = np.cumsum(truth[np.argsort(-scores)])
    best = (2 * hits / (np.arange(1, len(hits) + 1) + truth.sum())).max(initial=0) or 1
    return float(slope), float((logit(best / 2) - curve[1]) / slope)
