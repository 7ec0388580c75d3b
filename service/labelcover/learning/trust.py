"""How far to trust each cheap labeller: a regression on people's labels, under a prior of moderate trust.

    logits = a own + b taught + the sum over a node's guesses of (c + d sureness) answer + confusion[answer]

`own` are the logits of the model of people's labels, and `taught` those of a model of the guesses. Each is
left out: it has not seen the node's own label or guess. c, d and the confusions are each labeller's own. The
regression is of the label on the guesses, so it holds whether or not the labels were picked for being hard.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from labelcover.labels.guesses import Guesses

OWN, TAUGHT = (0.7, 0.3), (0.5, 0.4)
"""The mean and the standard deviation of the prior of a, and of b."""
ODDS = 4
"""Before any label, a guess is taken to be right four times for each that it is wrong."""
CONFUSION = 0.6
"""The standard deviation of the prior of a confusion. For c and d it is this share of their mean."""
USELESS = 0.1
"""The prior odds that the guesses tell nothing at all."""
FEWEST_FOR_CONFUSION = 3
"""So many labelled nodes must have an answer, for it to get a row of confusions."""


@dataclass(frozen=True)
class PlacedGuesses:
    """The guesses on some nodes. Each array has an entry for each guess."""

    rows: np.ndarray
    """Which of the `count` nodes it is about."""
    labellers: np.ndarray
    sureness: np.ndarray
    members: sparse.csr_array
    """(guesses, classes)."""
    count: int
    team: int
    """The number of labellers."""

    @classmethod
    def of(cls, guesses: Guesses | None, names: Sequence[str], count: int) -> "PlacedGuesses | None":
        """Place guesses on all the `count` nodes of their graph. Those of unknown classes are left out."""
        if guesses is None:
            return None
        members = guesses.members(names)
        is_empty = np.array([not label for label in guesses.labels])[guesses.codes]
        kept = np.flatnonzero(np.diff(members.indptr) + is_empty)
        columns = guesses.nodes[kept], guesses.labellers[kept], guesses.sureness[kept], members[kept]
        return cls(*columns, count, int(guesses.labellers.max()) + 1) if len(kept) else None

    def on(self, rows: np.ndarray) -> "PlacedGuesses":
        place = np.full(self.count, -1)
        place[rows] = np.arange(len(rows))
        kept = np.flatnonzero(place[self.rows] >= 0)
        return PlacedGuesses(
            place[self.rows[kept]],
            self.labellers[kept],
            self.sureness[kept],
            self.members[kept],
            len(rows),
            self.team,
        )

    @cached_property
    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        """For each class that a guess names: that guess, and its node's cell for the class."""
        guesses = np.repeat(np.arange(len(self.rows)), np.diff(self.members.indptr))
        return guesses, self.rows[guesses].astype(np.int64) * self.members.shape[1] + self.members.indices

    def votes(self, weights: np.ndarray) -> np.ndarray:
        """(nodes, classes): half of each guess's weight goes for its classes, and half against the others."""
        (guesses, cells), classes = self._entries, self.members.shape[1]
        named = np.bincount(cells, weights[guesses], self.count * classes).reshape(self.count, classes)
        return named - np.bincount(self.rows, weights, self.count)[:, None] / 2

    def slopes(self, errors: np.ndarray) -> np.ndarray:
        """Give the gradient of `(votes(weights) * errors).sum()`."""
        guesses, cells = self._entries
        return np.bincount(guesses, errors.ravel()[cells], len(self.rows)) - errors.sum(axis=1)[self.rows] / 2

    @cached_property
    def kinds(self) -> np.ndarray:
        """For each class that a guess names: a number for that labeller and class."""
        return (
            self.labellers[self._entries[0]].astype(np.int64) * self.members.shape[1] + self.members.indices
        )

    def having(self, kinds: np.ndarray) -> sparse.csr_array:
        """(nodes, kinds), with 1 where a node has that answer. `kinds` are sorted."""
        is_kept = np.isin(self.kinds, kinds)
        cells = self.rows[self._entries[0][is_kept]], kinds.searchsorted(self.kinds[is_kept])
        return sparse.csr_array((np.ones(len(cells[0])), cells), (self.count, len(kinds)))


class Trust(NamedTuple):
    own: float
    taught: float
    answer: np.ndarray
    sureness: np.ndarray
    """With `answer`, for each labeller."""
    kinds: np.ndarray
    confusion: np.ndarray
    """(kinds, classes)."""

    def scores(self, answers: PlacedGuesses) -> np.ndarray:
        """Give what the guesses themselves add to their nodes' logits."""
        weights = self.answer[answers.labellers] + self.sureness[answers.labellers] * answers.sureness
        return answers.votes(weights) + answers.having(self.kinds) @ self.confusion


def fit(
    answers: PlacedGuesses,
    own: np.ndarray,
    taught: np.ndarray,
    targets: np.ndarray,
    exclusive: bool,
    promise: np.ndarray,
) -> Trust:
    """The arrays are (labels, classes). The result is mixed with no trust at all, by how likely that is.

    `promise` scales the prior trust in the taught stack, and then in each labeller.
    """
    classes, labellers = targets.shape[1], answers.team
    kinds, sizes = np.unique(answers.kinds, return_counts=True)
    kinds = kinds[sizes >= FEWEST_FOR_CONFUSION]
    having, answer = answers.having(kinds), np.log(ODDS * (classes - 1) if exclusive else ODDS**2 * classes)
    lengths = [1, 1, labellers, labellers, len(kinds) * classes]
    each_answer = answer * promise[1:]
    usual = np.r_[OWN[0], TAUGHT[0] * promise[0], each_answer, each_answer, np.zeros(lengths[-1])]
    spreads = np.repeat([OWN[1], TAUGHT[1], CONFUSION * answer, CONFUSION * answer, CONFUSION], lengths)

    def unpacked(point: np.ndarray) -> Trust:
        [a], [b], c, d, confusion = np.split(point, np.cumsum(lengths)[:-1])
        return Trust(a, b, c, d, kinds, confusion.reshape(len(kinds), classes))

    def misfit(logits: np.ndarray) -> tuple[float, np.ndarray]:
        if exclusive:
            logs = log_softmax(logits, axis=1)
            return -(logs * targets).sum(), np.exp(logs)
        return (np.logaddexp(0, logits) - logits * targets).sum(), expit(logits)

    def predicted(trust: Trust) -> tuple[float, np.ndarray]:
        weights = trust.answer[answers.labellers] + trust.sureness[answers.labellers] * answers.sureness
        return misfit(
            trust.own * own + trust.taught * taught + answers.votes(weights) + having @ trust.confusion
        )

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        value, chances = predicted(unpacked(usual + spreads * steps))
        slopes = answers.slopes(errors := chances - targets)
        each = (
            np.bincount(answers.labellers, slopes * factor, labellers) for factor in (1, answers.sureness)
        )
        gradient = np.r_[(own * errors).sum(), (taught * errors).sum(), *each, (having.T @ errors).ravel()]
        return value + steps @ steps / 2, spreads * gradient + steps

    found = minimize(loss, np.zeros(len(usual)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    point = usual + spreads * found.x
    # Laplace's approximation of the evidence, with each parameter's curvature taken alone.
    chances = predicted(unpacked(point))[1]
    variances = chances * (1 - chances)
    named = answers.members.multiply(variances[answers.rows]).sum(axis=1)
    each = (np.bincount(answers.labellers, named * factor, labellers) for factor in (1, answers.sureness**2))
    centred = [x - (x * chances).sum(axis=1, keepdims=True) * exclusive for x in (own, taught)]
    bends = [((chances if exclusive else variances) * x**2).sum() for x in centred]
    curvatures = np.r_[*bends, *each, (having.T @ variances).ravel()]
    evidence = -found.fun - np.log1p(spreads**2 * curvatures).sum() / 2
    alone = max(-misfit(a * own)[0] for a in (0.25, 0.5, 1)) - 0.5
    share = expit(evidence - alone - np.log(USELESS)) if own.any() else 1
    return unpacked(share * point + (1 - share) * (np.arange(len(point)) == 0))
