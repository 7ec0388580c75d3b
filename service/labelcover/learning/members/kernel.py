"""The member that does most with few labels. There is one for each of the graph's embeddings.

    scores(x) = x W + k(x, labelled nodes) A

x is a node's views, in the shares that the labels favour. W is fitted to the model's own pseudo-labels of a
sample of nodes, so it follows the clusters that the labels fall in. A is kernel ridge regression on what W
gets wrong about the labels, so that no label is lost, however rare its class.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from labelcover.features.duplicates import row_digests
from labelcover.features.embedding import Embedding
from labelcover.graph.shrink import Removal
from labelcover.learning import names
from labelcover.learning.calibration import doubts, scale_evidence, scale_for, shrink_to_chance
from labelcover.learning.items import MAIN, Items, Nodes
from labelcover.learning.member import Candidate, Member, Task, one_hot
from labelcover.learning.pseudo_labels import self_trained
from labelcover.learning.ridge import NOISE, SCALE, Ridge, kernel
from labelcover.learning.views import DISTANCE_SCALE, weigh

FEW_GUESSES = 20
"""A class with so many keeps half of A."""
CELLS = 2**19
"""The size of a block of the kernel, which should fit the cache."""


@dataclass(frozen=True)
class Kernel(Member):
    scales: np.ndarray
    """(columns,): turns an embedding's row into x."""
    weights: np.ndarray
    """W: (columns, classes)."""
    bias: np.ndarray
    centres: np.ndarray
    """The x of labelled nodes: (centres, columns)."""
    duals: np.ndarray
    """A: (centres, classes)."""

    @classmethod
    def plain(cls, scales: np.ndarray, centres: np.ndarray, duals: np.ndarray) -> "Kernel":
        """Make one without the linear part."""
        zeros = np.zeros((len(scales), duals.shape[1]), np.float32)
        return cls(scales, zeros, zeros[0], centres, duals)

    def scores(self, items: Items, source: str) -> np.ndarray | None:
        return self.of_rows(items.rows[source]) if source in items.rows else None

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        scores = np.empty((len(rows), len(self.bias)), np.float32)
        for start in range(0, len(rows), step := CELLS // max(len(self.centres), len(self.scales))):
            x = rows[start : start + step] * self.scales
            scores[start : start + step] = x @ self.weights + self.bias + kernel(x, self.centres) @ self.duals
        return scores

    def without(self, removal: Removal, embeddings: dict[str, Embedding], source: str) -> "Kernel":
        """The other centres take over the part of those that go, as nearly as they can."""
        rows = embeddings[source].rows
        digests = row_digests(rows)
        is_lost = ~np.isin(digests, digests[removal.kept])  # An equal item may stay.
        if not (is_lost.any() and len(self.centres)):
            return self
        goes = np.isin(row_digests(self.centres), row_digests(rows[is_lost] * self.scales))
        if not goes.any():
            return self
        centres = self.centres[~goes]
        part = kernel(centres, self.centres[goes]) @ self.duals[goes]
        duals = self.duals[~goes] + Ridge(kernel(centres, centres), NOISE).solve(part)
        return replace(self, centres=centres, duals=duals)


def fit(task: Task) -> Iterator[tuple[str, Candidate]]:
    # Only the main embedding has the classes' names. The others would draw nodes to the classes with a label.
    seen = 1 if task.name_vectors is None else task.targets.any(axis=0).mean() ** 2
    for source, embedding in task.among.embeddings.items():
        if source == MAIN or (len(task.nodes) and seen):
            weight = prior(task.among, source, task.late_prior) * (1 if source == MAIN else seen)
            yield source, Candidate(*_fit(task, source, embedding), weight)


def prior(among: Nodes, source: str, late: float = 0) -> float:
    """Give an embedding's weight before the labels speak.

    The two that are made of the edges alone share one. Direction alone gets the `late` one, since
    many files list an undirected edge's ends in any order.
    """
    if source == "edges":
        return late if among.graph.edge_table is None else 1
    is_of_edges = source in ("spectrum", "structure") or not among.embeddings[source].projection
    return 1 / 2 if is_of_edges and "spectrum" in among.embeddings else 1


def _fit(task: Task, source: str, embedding: Embedding) -> tuple[Kernel, np.ndarray]:
    targets, rows = task.targets, task.labelled.rows[source]
    scales, noise = weigh(embedding, rows, task)
    vectors = task.name_vectors if source == MAIN else None
    prototypes = names.prototypes(embedding, vectors, task.sample, task.nodes, targets)
    wanted, sizes = _wanted(task, prototypes)
    held, rest = np.split(task.rare_first, [task.most_centres])
    known = np.vstack([wanted[held], wanted[len(rows) :]])
    centres = np.vstack([rows[held], prototypes.rows]) * scales
    noises = [noise, prototypes.noise * (1 if task.exclusive else DISTANCE_SCALE)]
    ridge = Ridge(kernel(centres, centres), np.repeat(noises, [len(held), len(prototypes.rows)]))
    first = Kernel.plain(scales, centres, ridge.solve(known))
    left_out = np.empty_like(targets)
    left_out[held], left_out[rest] = ridge.left_out(known)[: len(held)], first.of_rows(rows[rest])
    if not task.exclusive:
        return replace(first, duals=SCALE * first.duals), SCALE * left_out

    others = task.sampled.rows[source] * scales
    near = kernel(others, centres)
    scores = near @ first.duals
    weights, bias = self_trained(rows * scales, wanted[: len(rows)], others, scores, sizes)
    duals = ridge.solve(known - centres @ weights - bias)
    if task.is_guessed:  # A would learn their errors by heart, so only a class with few guesses keeps it.
        duals /= 1 + (targets.sum(axis=0) / FEW_GUESSES) ** 2

    judged = targets @ (targets.sum(axis=0) + np.isin(np.arange(len(sizes)), prototypes.classes)) > 1
    candidates, evidence = scale_evidence(left_out[judged], targets[judged])
    scale = np.exp(softmax(evidence) @ np.log(candidates)).astype(np.float32)
    # Self-training sharpens the scores more than it improves them, so they get the first model's confidence.
    accuracy = shrink_to_chance(1 - doubts(scale * scores).mean(), len(sizes), len(rows))
    final = SCALE * scale_for(SCALE * (others @ weights + bias + near @ duals), 1 - accuracy)
    return Kernel(scales, final * weights, final * bias, centres, final * duals), scale * left_out


def _wanted(task: Task, prototypes: names.Prototypes) -> tuple[np.ndarray, np.ndarray]:
    """Give what to regress on, for the labels and then the prototypes, and each class's estimated share."""
    counts = task.targets.sum(axis=0)
    sizes = counts + (counts > 0) + 1e-6  # Laplace's rule.
    sizes[prototypes.classes] = np.maximum(sizes[prototypes.classes], prototypes.kappa)
    sizes = (sizes / sizes.sum()).astype(np.float32)
    named = one_hot(prototypes.classes, len(counts))
    if not task.exclusive:
        return np.vstack([task.wanted, named * task.class_weights]), sizes
    # A class with one label is likely larger than that suggests, and one with many smaller.
    weights = sizes * counts.sum() / sizes[counts > 0].sum().clip(1e-6) / np.maximum(counts, 1)
    wanted = np.vstack([task.targets * weights, named])
    return wanted - wanted.mean(axis=1, keepdims=True), sizes
