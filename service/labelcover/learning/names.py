"""Class names as a start: each gives a prototype, which counts as a label as far as real ones agree."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from labelcover.features.embedding import Embedding
from labelcover.features.scaling import unit
from labelcover.learning.pseudo_labels import balanced
from labelcover.learning.ridge import NOISE, half_distances

INVERSE_TEMPERATURE = 4
"""Turns standardised similarity into logits."""


class Prototypes(NamedTuple):
    rows: np.ndarray
    """(prototypes, columns): like the embedding's. Each is the middle of the nodes that a name fits best."""
    classes: np.ndarray
    kappa: float
    """From 0 to 1: Cohen's kappa of the names against the labels, with even classes for chance."""

    @property
    def noise(self) -> float:
        return NOISE + (1 - self.kappa) ** 2 / self.kappa


def stacked(vectors: Mapping[str, np.ndarray], classes: Sequence[str]) -> np.ndarray | None:
    """A row for each class, which is zeros where it has no vector. None if there are no vectors."""
    if not (vectors and classes):
        return None
    blank = np.zeros_like(next(iter(vectors.values())))
    return np.array([vectors.get(name, blank) for name in classes])


def named(vectors: np.ndarray) -> np.ndarray:
    """The places of the classes that have a name: a row that is neither zeros nor NaN."""
    return np.flatnonzero(np.nan_to_num(vectors).any(axis=1))


def similarity(embedding: Embedding, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(rows, names): the cosine of each name with a node's own features, plus that with its smoothed ones."""
    assert embedding.projection is not None
    names = embedding.projection.apply(vectors.astype(np.float32))
    if len(names) > 1:
        names -= names.mean(axis=0) * (1 - 1 / len(names))  # What names share is their style.
    own, smoothed = embedding.view("own", rows), embedding.view("smoothed", rows)
    return smoothed @ unit(names[:, : smoothed.shape[1]].copy()).T + own @ unit(names).T


def prototypes(
    embedding: Embedding,
    vectors: np.ndarray | None,
    sample: np.ndarray,
    nodes: np.ndarray,
    targets: np.ndarray,
) -> Prototypes:
    """`vectors` has a row of the graph's features for each class. Names that tell nothing give none."""
    none = Prototypes(embedding.rows[:0], np.empty(0, int), 1.0)
    if vectors is None or embedding.projection is None or len(classes := named(vectors)) < 2:
        return none
    others, even = embedding.rows[sample], np.full(len(classes), 1 / len(classes), np.float32)
    scores = similarity(embedding, vectors[classes], others)
    memberships = balanced(softmax(INVERSE_TEMPERATURE * scores / (scores.std() + 1e-9), axis=1), even)
    rows = (memberships / memberships.sum(axis=0)).T @ others
    for span in embedding.spans[:4]:
        unit(rows[:, span])

    judged = targets[:, classes].any(axis=1)
    width = embedding.widths[:2].sum()
    nearest = half_distances(embedding.rows[nodes[judged], :width], rows[:, :width]).argmin(axis=1)
    # Before any label, names are given the benefit of the doubt, which the first few labels outweigh.
    agreement = (targets[judged][np.arange(len(nearest)), classes[nearest]].sum() + 1) / (len(nearest) + 1)
    kappa = float((agreement - even[0]) / (1 - even[0]))
    return Prototypes(rows, classes, kappa) if kappa > NOISE else none
