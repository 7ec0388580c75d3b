"""Kernel ridge regression on the embedding's views, and letting the labels weigh those views.

With K the kernel between the labelled nodes, G = (K + noise I)^-1 and A = G Y, a node scores k(x, .) A.
Left out, label i would score Y[i] - A[i] / G[i, i] (Rasmussen and Williams 2006, equation 5.12).
"""

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_softmax, logsumexp, softmax

from labelcover.features.embedding import Embedding, usual_shares

CONCENTRATION = 1.2
"""Between unit rows the kernel is von Mises and Fisher's: exp(CONCENTRATION * (cosine - 1))."""
NOISE = 0.05
"""The usual variance of a label that the views do not explain."""
NOISE_STEP = 6
"""The labels may choose that noise times this, or times its square."""
VIEW_SHIFT = 0.6
"""The labels may move this share of the weight to any one view."""
LOG_PRIOR_ODDS = 6
"""The log-likelihood that such a move must gain, to be as probable as the usual shares."""
SCALE = 6
"""What usually turns scores into logits. The prior on its logarithm has a variance of 2 / SCALE."""
ROUNDS = 5
"""Of self-training, and of Sinkhorn's scaling in each."""
MOST_WEIGHED = 400
"""Labels are enough to weigh the views. The cost is their cube."""

Parts = tuple[np.ndarray, np.ndarray]
"""The places of the labels that the kernel holds, and of the rest."""


def half_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Half the squared distance between each of `rows` and each of `columns`."""
    values = rows @ -columns.T
    values += np.einsum("ij,ij->i", rows, rows)[:, None] / 2
    values += np.einsum("ij,ij->i", columns, columns) / 2
    return values


def kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    values = half_distances(rows, columns)
    values *= -CONCENTRATION
    return np.exp(values, out=values)


def inverse(gram: np.ndarray, ridge: float | np.ndarray) -> np.ndarray:
    """(gram + ridge I)^-1, by Cholesky, in the type of `gram`. Each row may have its own ridge."""
    if not len(gram):
        return gram
    factor, failed = lapack.dpotrf(gram + ridge * np.eye(len(gram)))
    if failed:
        raise np.linalg.LinAlgError("A Gram matrix is not positive definite.")
    upper = lapack.dpotri(factor, overwrite_c=True)[0].astype(gram.dtype)
    return upper + np.triu(upper, 1).T


def left_out(inverted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """What each label would score without itself."""
    return targets - inverted @ targets / np.diag(inverted)[:, None]


def fit_duals(
    centres: np.ndarray, noises: np.ndarray, known: np.ndarray, labelled: np.ndarray, parts: Parts
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit `known` at `centres`, which start with the held part of `labelled`.

    Returns G, A, and the score of each of `labelled` without its own label.
    """
    inverted = inverse(kernel(centres, centres), noises)
    duals, scores = inverted @ known, np.empty((len(labelled), known.shape[1]), np.float32)
    held, rest = parts
    scores[held] = left_out(inverted, known)[: len(held)]
    for block in np.array_split(rest, 1 + len(rest) * len(centres) // 2**22):
        scores[block] = kernel(labelled[block], centres) @ duals
    return inverted, duals, scores


def scale_evidence(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some scales, and the log-posterior of each, from how well softmax(scale * scores) gives `targets`."""
    steps = np.linspace(-2, 2, 17)
    scales = SCALE * np.exp(steps)
    fits = [(log_softmax(np.float32(scale) * scores, axis=1) * targets).sum() for scale in scales]
    return scales, np.array(fits) - SCALE * steps**2 / 4


def grams(embedding: Embedding, nodes: np.ndarray, shift: float) -> tuple[np.ndarray, list[np.ndarray]]:
    """The mixes that labels choose between, the usual one first, and the kernel of `nodes` in each."""
    usual, rows = usual_shares(), embedding.rows[nodes]
    distances = np.stack([half_distances(rows[:, span], rows[:, span]) for span in embedding.spans])
    mixes = np.vstack([usual, (1 - shift) * usual + shift * np.eye(len(usual))])
    mixed = (np.tensordot(mix, distances, 1) for mix in mixes.astype(np.float32))
    return mixes, [np.exp(-CONCENTRATION * halves) for halves in mixed]


def weigh(embedding: Embedding, nodes: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
    """The posterior mean of the views' shares and of the noise, by leave-one-out likelihood.

    The candidates are few and the prior is firm, since a handful of labels will favour some view by chance.
    """
    # The only label of a class cannot come out right, whatever the weights.
    judged = targets @ targets.sum(axis=0) > 1
    if not judged.any():
        return usual_shares(), NOISE
    mixes, kernels = grams(embedding, nodes, VIEW_SHIFT)
    noises = NOISE * float(NOISE_STEP) ** np.arange(3)
    centred = targets - targets.mean(axis=1, keepdims=True)
    evidence = np.empty((len(mixes), len(noises)))
    for row, gram in enumerate(kernels):
        for column, noise in enumerate(noises):
            scores = left_out(inverse(gram, noise), centred)[judged]
            fit = logsumexp(scale_evidence(scores, targets[judged])[1])
            evidence[row, column] = fit - LOG_PRIOR_ODDS * (row > 0) - column
    posterior = softmax(evidence)
    return posterior.sum(axis=1) @ mixes, float(np.exp(posterior.sum(axis=0) @ np.log(noises)))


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
