"""The classifier that `auto`, `soft_cover` and a live queue share. It needs no torch, and refits at once.

    scores(x) = x W + k(x, labelled nodes) A

x is a node's views, in the shares that the labels favour. W is fitted to the model's own pseudo-labels of a
sample of nodes, so it follows the clusters that the labels fall in. A is kernel ridge regression on what W
gets wrong about the labels, so that no label is lost, however rare its class.
"""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy.special import expit, softmax

from labelcover.features.embedding import Embedding
from labelcover.graph.threads import over_blocks, single_threaded_blas
from labelcover.learning import names
from labelcover.learning.kernel import (
    MOST_WEIGHED,
    ROUNDS,
    SCALE,
    balanced,
    fit_duals,
    inverse,
    kernel,
    scale_evidence,
    weigh,
)

if TYPE_CHECKING:
    from torch import Tensor

PSEUDO_COUNT = 1.5
"""Added to each class's count of labels, to estimate its size."""
PSEUDO_LABEL_WEIGHT = 200
"""All the pseudo-labels together weigh as much as this many labels, or as the labels if those are more."""
RIDGE = 1
BIAS = 0.1
SAMPLE = 4_000
"""The nodes that get pseudo-labels."""
MOST_CENTRES = 3_000
"""The labels that the kernel holds. Its cost is their cube. W learns from all of them."""
CELLS = 2**19
"""The size of a block of the kernel, which should fit the cache."""

Array = TypeVar("Array", np.ndarray, "Tensor")


def closed_form(x: Array, near: Array, weights: Array, bias: Array, duals: Array) -> Array:
    """Score the rows `x`, in NumPy or in torch. `near` is the kernel between them and the centres."""
    return x @ weights + bias + near @ duals


@dataclass(frozen=True)
class Classifier:
    """A fitted model. Its `logits` are calibrated."""

    scales: np.ndarray
    """(columns,): turns an embedding's row into x."""
    weights: np.ndarray
    """W: (columns, classes)."""
    bias: np.ndarray
    centres: np.ndarray
    """The x of labelled nodes: (centres, columns)."""
    duals: np.ndarray
    """A: (centres, classes)."""
    scale: np.ndarray
    """One number."""
    exclusive: np.ndarray
    """One number: 1 if a node has one class, and 0 if it may have several."""

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(rows, classes), for rows of the embedding. About 1 for a sure class, and 0 for the others."""
        scores = np.empty((len(rows), len(self.bias)), np.float32)
        step = CELLS // max(len(self.centres), len(self.scales))

        def score(block: slice) -> None:
            x = rows[block] * self.scales
            scores[block] = closed_form(x, kernel(x, self.centres), self.weights, self.bias, self.duals)

        over_blocks(score, len(rows), step)
        return scores

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return self.scale * self.scores(rows)

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self.chances(self.logits(rows))

    def chances(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits, axis=1) if self.exclusive[0] else expit(logits)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Classifier":
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Fit:
    classifier: Classifier
    left_out: np.ndarray
    """(labels, classes): each labelled node's logits, from a model that was not given its label."""
    shares: np.ndarray
    """The weight that the labels gave each of the embedding's `VIEWS`."""
    sample: np.ndarray
    """The nodes that got pseudo-labels."""


def one_hot(classes: np.ndarray, class_count: int) -> np.ndarray:
    targets = np.zeros((len(classes), class_count), np.float32)
    targets[np.arange(len(classes)), classes] = 1
    return targets


@single_threaded_blas()
def fit(
    embedding: Embedding,
    nodes: np.ndarray,
    targets: np.ndarray,
    name_vectors: np.ndarray | None = None,
    seed: int = 0,
    most_centres: int = MOST_CENTRES,
    pseudo_label_weight: float = PSEUDO_LABEL_WEIGHT,
    rounds: int = ROUNDS,
) -> Fit:
    """`targets` is (labels, classes), with 1 where one of `nodes` has a class, as `one_hot` makes it.

    `name_vectors` has a row of the graph's features for each class, or zeros for a class without a name.
    With them, a class needs no label, and `nodes` may be empty.
    """
    rng, counts = np.random.default_rng(seed), targets.sum(axis=0)
    order, sample = rare_first(targets, rng), described_sample(embedding, rng)
    weighed = rng.permutation(len(nodes))[:MOST_WEIGHED]
    held, rest = order[:most_centres], order[most_centres:]
    shares, noise = weigh(embedding, nodes[weighed], targets[weighed])
    scales = embedding.scales(shares)
    prototypes = names.prototypes(embedding, name_vectors, sample, nodes, targets)
    labelled, others = embedding.rows[nodes] * scales, embedding.rows[sample] * scales

    sizes = counts + PSEUDO_COUNT * (counts > 0) + 1e-6
    sizes[prototypes.classes] = np.maximum(sizes[prototypes.classes], PSEUDO_COUNT * prototypes.kappa)
    sizes = (sizes / sizes.sum()).astype(np.float32)
    # A class with one label is likely larger than that suggests, and one with many smaller.
    wanted = targets * (sizes * counts.sum() / sizes[counts > 0].sum().clip(1e-6) / np.maximum(counts, 1))
    wanted = np.vstack([wanted, one_hot(prototypes.classes, len(counts))])
    wanted -= wanted.mean(axis=1, keepdims=True)
    known = np.vstack([wanted[held], wanted[len(nodes) :]])
    centres = np.vstack([labelled[held], prototypes.rows * scales])
    noises = np.repeat([noise, prototypes.noise], [len(held), len(prototypes.rows)])
    inverted, duals, left_out_scores = fit_duals(centres, noises, known, labelled, (held, rest))
    near = kernel(others, centres)
    first = near @ duals
    regression = Regression(labelled, wanted[: len(nodes)], others, BIAS, RIDGE, pseudo_label_weight)
    weights, bias = _self_train(regression, others, first, sizes, rounds)

    judged = targets @ (counts + np.isin(np.arange(len(counts)), prototypes.classes)) > 1
    candidates, evidence = scale_evidence(left_out_scores[judged], targets[judged])
    scale = np.exp(softmax(evidence) @ np.log(candidates)).astype(np.float32)
    # Self-training sharpens the scores more than it improves them, so they get the first model's confidence.
    accuracy = shrink_to_chance(confidence(scale * first), len(counts), len(nodes))

    duals = inverted @ (known - centres @ weights - bias)
    calibrated = scale_for(closed_form(others, near, weights, bias, duals), accuracy)
    classifier = Classifier(scales, weights, bias, centres, duals, calibrated, np.ones(1, np.int8))
    return Fit(classifier, scale * left_out_scores, shares, sample)


def shrink_to_chance(accuracy: float, n_classes: int, n_labels: int, strength: float = 0.4) -> float:
    """Shrink an estimated accuracy towards chance. Picks are easier than most, so few labels flatter it."""
    return accuracy - (accuracy - 1 / n_classes) * strength / (1 + n_labels) ** 0.5


def confidence(logits: np.ndarray) -> float:
    """The mean probability of the likeliest class."""
    return float(np.mean(1 / np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)))


def scale_for(scores: np.ndarray, accuracy: float) -> np.ndarray:
    """The factor at which `scores` are, on average, as confident as `accuracy`. By bisection."""
    low, high = np.log(SCALE) - 6, np.log(SCALE) + 3
    for _ in range(12):
        middle = (low + high) / 2
        below = confidence(np.float32(np.exp(middle)) * scores) < accuracy
        low, high = (middle, high) if below else (low, middle)
    return np.exp([low], dtype=np.float32)


def rare_first(targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The labels in a random order, in which a class's chance of coming early falls with its size."""
    return np.argsort(rng.random(len(targets)) * np.sqrt(targets @ targets.sum(axis=0) + 1))


def described_sample(embedding: Embedding, rng: np.random.Generator) -> np.ndarray:
    """At most `SAMPLE` nodes, without the blank ones, and of the kind that is to be predicted."""
    n = len(embedding.rows if embedding.described is None else embedding.described)
    sample = np.sort(rng.choice(n, min(n, SAMPLE), replace=False))
    if embedding.described is not None:
        sample = embedding.described[sample]
    described = sample[embedding.duplicate_of[sample] >= 0]
    return described if len(described) else sample


def _self_train(
    regression: "Regression", others: np.ndarray, scores: np.ndarray, sizes: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fit to pseudo-labels of `others`, which start from `scores`, and renew them from that fit."""
    for _ in range(rounds):
        lead = (scores.max(axis=1) - scores.mean(axis=1)).mean()
        pseudo_labels = balanced(softmax(SCALE / (lead + 1e-9) * scores, axis=1), sizes)
        weights, bias = regression.fit(pseudo_labels - 1 / len(sizes))
        scores = others @ weights + bias
    return weights, bias


class Regression:
    """Ridge regression on the labels and on pseudo-labels of `others`. `bias` fills a constant column."""

    def __init__(
        self,
        labelled: np.ndarray,
        wanted: np.ndarray,
        others: np.ndarray,
        bias: float,
        ridge: float,
        weight: float,
    ) -> None:
        labelled, others = (np.pad(x, ((0, 0), (0, 1)), constant_values=bias) for x in (labelled, others))
        self.others, self.bias = others, bias
        self.share, self.pull = max(weight, len(labelled)) / len(others), labelled.T @ wanted
        self.inverted = inverse(labelled.T @ labelled + self.share * (others.T @ others), ridge)

    def fit(self, pseudo_labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights, and the bias."""
        head = self.inverted @ (self.pull + self.share * (self.others.T @ pseudo_labels))
        return head[:-1], self.bias * head[-1]
