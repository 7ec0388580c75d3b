"""Review: the labelled nodes that most need a second opinion. It changes no label.

Tied votes come first. Labels follow by their probability under a model that was not given them, least first.
"""

import numpy as np
from scipy.special import expit, softmax

from labelcover.features.scaling import lengths, unit
from labelcover.labels.state import LabelState
from labelcover.learning import current
from labelcover.learning.member import one_hot
from labelcover.learning.ridge import SCALE
from labelcover.runtime.progress import Progress
from labelcover.selection.problem import Problem, Selection
from labelcover.selection.request import Request

TIED = "Its votes are tied, or are about an earlier text."
LABEL_NOISE = 0.1
"""The share of labels that is expected to be wrong."""
UNJUDGED = "No other label can tell whether this one is right."


def pick(problem: Problem, request: Request, progress: Progress) -> Selection:
    labels, k = problem.labels, request.count
    tied = labels.conflicts[problem.eligible[labels.conflicts]][:k]
    places = np.flatnonzero(problem.eligible[labels.nodes])
    names, model = current.fit(problem.among, labels) if len(tied) < k else ([], None)
    if model is None:
        places = places[: k - len(tied)]
        reasons = [UNJUDGED] * len(places)
    elif labels.members is None:
        rows = problem.among.embedding.rows[labels.nodes] * model.stack.first.scales
        chances = _chances(rows, labels, model.left_out)
        places, reasons = _one_class(labels, names, chances, places, k - len(tied))
    else:
        places, reasons = _several_classes(labels, names, model.left_out, places, k - len(tied))
    progress(1.0)
    return Selection(np.r_[tied, labels.nodes[places]].astype(np.int64), reasons=[TIED] * len(tied) + reasons)


def _chances(rows: np.ndarray, labels: LabelState, logits: np.ndarray) -> np.ndarray:
    """Left-out probabilities, with as much of the similarity to each class's mean as the labels bear out.

    A ridge scores every other class about 0, so among many classes it cannot tell a slip to a near one from
    a label that is absurd. Means can, unless a class is several clusters.
    """
    given = np.arange(len(rows)), labels.classes
    sums = one_hot(labels.classes, logits.shape[1]).T @ rows
    rest = sums[labels.classes] - rows
    similarity = rows @ unit(sums).T
    similarity[given] = np.einsum("ij,ij->i", rows, rest) / np.maximum(lengths(rest), 1e-4)
    options = (
        softmax((1 - part / 2) * logits + 2 * part * SCALE * similarity, axis=1) for part in (0, 0.5, 1)
    )
    return max(options, key=lambda chances: np.log(chances[given] + LABEL_NOISE / logits.shape[1]).sum())


def _one_class(
    labels: LabelState, names: list[str], chances: np.ndarray, places: np.ndarray, k: int
) -> tuple[np.ndarray, list[str]]:
    given, chances, rows = labels.classes[places], chances[places], np.arange(len(places))
    own, alone = chances[rows, given], np.bincount(labels.classes)[given] == 1
    chances[rows, given] = -1
    rivals = chances.argmax(axis=1)

    def reason(row: int) -> str:
        label, rival = names[given[row]], names[rivals[row]]
        if alone[row]:
            return f"It is the only label of {label!r}, so no other can confirm it."
        return (
            f"It is labelled {label!r}. Going by the other labels, that is {own[row]:.0%} likely, "
            f"and {rival!r} {chances[row, rivals[row]]:.0%}."
        )

    # A class's only label always looks wrong, so it is taken to be as likely as any class.
    worst = np.argsort(np.where(alone, 1 / len(names), own), kind="stable")[:k]
    return places[worst], [reason(row) for row in worst]


def _several_classes(
    labels: LabelState, names: list[str], logits: np.ndarray, places: np.ndarray, k: int
) -> tuple[np.ndarray, list[str]]:
    """A node's margin is that of its most doubtful class."""
    assert labels.members is not None
    members, logits = labels.members[places], logits[places, : len(labels.names)]
    if not members.shape[1]:
        return places[:k], [UNJUDGED] * len(places[:k])
    margins = np.where(members, logits * (labels.members.sum(axis=0) > 1), -logits)
    worst = np.argsort(margins.min(axis=1), kind="stable")[:k]
    return places[worst], [
        f"It {'has' if members[row, column] else 'lacks'} {names[column]!r}. Going by the other labels, "
        f"that class is {expit(logits[row, column]):.0%} likely."
        for row, column in zip(worst, margins[worst].argmin(axis=1), strict=True)
    ]
