"""Consensus that weighs each annotator by how well they agree with the others.

Dawid and Skene, "Maximum likelihood estimation of observer error-rates using the EM algorithm" (1979).
EM alternates each node's posterior over classes and each annotator's confusion matrix P(vote | class). A
matrix is shrunk towards the annotator's one accuracy q, and with many classes is replaced by it: a vote
then weighs log((C - 1) q / (1 - q)).

The weights are used only once the annotators' accuracies differ by more than chance. Until then the majority
decides. A tie is settled by who voted, and never by which class is commoner.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from labelcover.labels.consensus import decide, majority
from labelcover.labels.votes import Vote

MOST_CONFUSED = 10
"""The most classes for which each annotator gets a whole matrix."""
PRIOR_VOTES = 2.0
"""How many votes' worth of the team's accuracy each person starts with, and of their own each matrix row."""
TIE_ODDS = 1.5
"""An even count of votes stays a conflict unless they are this much likelier under one class."""
TIE_RISK = 0.1
"""The chance that is allowed for those odds to come from errors in the weights alone."""
SIGNIFICANCE = 0.05
FEWEST = 10
"""Shared nodes below which nothing is said of an annotator."""
ROUNDS = 50
MOST_INVERTED = 2000
"""Annotators. In a larger crowd, each is taken to be measured apart from the others."""


class _Chance(NamedTuple):
    """A share that was estimated from so many trials, and is spread over so many classes."""

    share: float
    trials: float
    classes: int = 1

    @property
    def value(self) -> float:
        return self.share / self.classes

    def error(self, level: float) -> float:
        """How far its logarithm is from that of this quantile of its posterior."""
        trials = self.trials + PRIOR_VOTES
        return math.log(
            special.betaincinv(self.share * trials + 0.5, (1 - self.share) * trials + 0.5, level) / self.share
        )


@dataclass(frozen=True)
class Weights:
    """What EM has learnt. It is stored, so that a vote need not refit it."""

    names: Sequence[str] = ()
    shares: Sequence[float] = ()
    accuracy: Mapping[str, float] = field(default_factory=dict)
    confusion: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)
    """For each annotator, P(vote | class), with a row for each class."""
    effective: Mapping[str, float] = field(default_factory=dict)
    """How many votes on nodes of known class would tell each accuracy as well as that annotator's do."""
    usual: float = 0.75
    """The accuracy of somebody new."""
    tells_apart: bool = False
    votes: int = 0
    """How many it was fitted to."""

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def renamed(self, annotator: str, to: str) -> "Weights":
        def moved(of_each: Mapping[str, Any]) -> dict[str, Any]:
            return {to if name == annotator else name: one for name, one in of_each.items()}

        return replace(
            self,
            accuracy=moved(self.accuracy),
            confusion=moved(self.confusion),
            effective=moved(self.effective),
        )

    @cached_property
    def _places(self) -> dict[str | None, int]:
        return {name: place for place, name in enumerate(self.names)}

    def choose(self, votes: list[Vote]) -> str | None:
        """Only a label that somebody gave can win."""
        labels, leader = {vote.label for vote in votes}, majority(votes)
        is_weighed = self.tells_apart and votes[0].source == "person" and labels <= self._places.keys()
        if len(labels) == 1 or not is_weighed:
            return leader
        chances = {row: self._chances(row, votes) for row in sorted(map(self._places.__getitem__, labels))}
        fits = {row: sum(math.log(one.value) for one in some) for row, some in chances.items()}
        *_, second, best = sorted(fits, key=lambda row: fits[row] + math.log(self.shares[row]))
        if leader is not None:
            return self.names[best]
        # Each chance may be off, and their errors add in quadrature (Zou and Donner's MOVER).
        errors = [one.error(TIE_RISK) for one in chances[best]] + [
            one.error(1 - TIE_RISK) for one in chances[second]
        ]
        return (
            self.names[best]
            if fits[best] - fits[second] > max(math.log(TIE_ODDS), math.hypot(*errors))
            else None
        )

    def _chances(self, row: int, votes: list[Vote]) -> list[_Chance]:
        """Of each vote, if the node is of the class `row`."""
        chances = []
        for vote in votes:
            column, count = self._places[vote.label], self.effective.get(vote.annotator, 0)
            right = self.accuracy.get(vote.annotator, self.usual)
            if vote.annotator in self.confusion:
                chances.append(_Chance(self.confusion[vote.annotator][row][column], count * self.shares[row]))
            elif column == row:
                chances.append(_Chance(right, count))
            else:
                chances.append(_Chance(1 - right, count, len(self.names) - 1))
        return chances


def overlapping(by_node: Iterable[list[Vote]]) -> list[list[Vote]]:
    """People's labelled votes on each node that has two or more, from its `counted` votes."""
    people = ([vote for vote in votes if vote.source == "person" and not vote.outdated] for votes in by_node)
    labelled = ([vote for vote in votes if vote.status == "labelled"] for votes in people)
    return [votes for votes in labelled if len(votes) > 1 and not all(vote.is_ruling for vote in votes)]


def is_identifiable(by_node: list[list[Vote]]) -> bool:
    """Two people who disagree are each as likely to be wrong. It takes a third, or rulings, to tell."""
    shared = Counter(vote.annotator for votes in by_node for vote in votes if not vote.is_ruling)
    rulings = sum(any(vote.final for vote in votes) for votes in by_node)
    return rulings >= FEWEST or shared.total() - sum(count for _, count in shared.most_common(2)) >= FEWEST


def fit(by_node: list[list[Vote]], matrices: bool = True) -> Weights:
    """From `overlapping` votes. A ruling is taken for the truth, and says nothing of its author."""
    names = sorted({str(vote.label) for cast in by_node for vote in cast})
    if len(names) < 2 or not is_identifiable(by_node):
        return Weights(votes=sum(map(len, by_node)))
    count, places = len(names), {name: place for place, name in enumerate(names)}
    cast = [(at, vote) for at, votes in enumerate(by_node) for vote in votes if not vote.is_ruling]
    node, label = np.array([(at, places[str(vote.label)]) for at, vote in cast]).T
    people, person = np.unique(np.array([vote.annotator for _, vote in cast], object), return_inverse=True)
    truth = np.array([places.get(decide(votes).label or "") if _is_ruled(votes) else -1 for votes in by_node])

    # A cell is a node with a class that it may have. With many classes, only those that got a vote.
    given, ruled = node * count + label, np.flatnonzero(truth >= 0)
    cells = np.union1d(given, ruled * count + truth[ruled])
    if count <= MOST_CONFUSED:
        cells = np.arange(len(by_node) * count)
    (owner, kind), cell = np.divmod(cells, count), np.searchsorted(cells, given)
    starts = np.searchsorted(owner, np.arange(len(by_node)))
    barred = (truth[owner] >= 0) & (truth[owner] != kind)
    # Which person gave which label on each node.
    answers = sparse.csr_array(
        (np.ones(len(cast)), (node, person * count + label)), (len(by_node), len(people) * count)
    )
    posterior = np.where(truth[owner] >= 0, ~barred, np.bincount(cell, minlength=len(cells))).astype(float)
    confusion = np.empty((0, count, count))
    for _ in range(ROUNDS):
        posterior = posterior / np.add.reduceat(posterior, starts)[owner]
        is_right = posterior[cell]
        shares = (np.bincount(kind, posterior, count) + 1) / (len(by_node) + count)
        usual = (is_right.sum() + 1) / (len(cast) + 2)
        accuracy = (np.bincount(person, is_right) + PRIOR_VOTES * usual) / (np.bincount(person) + PRIOR_VOTES)
        wrong = (1 - accuracy) / (count - 1)
        if matrices and count <= MOST_CONFUSED:
            seen = (answers.T @ posterior.reshape(-1, count)).reshape(-1, count, count).transpose(0, 2, 1)
            seen = seen + PRIOR_VOTES * np.where(np.eye(count), accuracy[:, None, None], wrong[:, None, None])
            confusion = seen / seen.sum(axis=2, keepdims=True)
            evidence = (answers @ np.log(confusion).transpose(0, 2, 1).reshape(-1, count)).ravel()
        else:
            evidence = np.bincount(cell, np.log(accuracy / wrong)[person], len(cells))
        score = np.where(barred, -np.inf, evidence + np.log(shares)[kind])
        posterior = np.exp(score - np.maximum.reduceat(score, starts)[owner])

    effective = _effective_votes(node, person, is_right, accuracy)
    return Weights(
        names=names,
        shares=shares.tolist(),
        accuracy=dict(zip(people.tolist(), accuracy.tolist(), strict=True)),
        confusion=dict(zip(people.tolist(), confusion.tolist(), strict=False)),
        effective=dict(zip(people.tolist(), effective.tolist(), strict=True)),
        usual=float(usual),
        tells_apart=_differ(accuracy, effective),
        votes=sum(map(len, by_node)),
    )


def _is_ruled(votes: list[Vote]) -> bool:
    return any(vote.final for vote in votes)


def _effective_votes(
    node: np.ndarray, person: np.ndarray, is_right: np.ndarray, accuracy: np.ndarray
) -> np.ndarray:
    """From the Fisher information of the accuracies, estimated by the outer product of the nodes' scores.

    It is less than the count of votes, since the one who errs may be a colleague.
    """
    spread, counts = accuracy * (1 - accuracy), np.bincount(person)
    scores = sparse.csr_array(((is_right - accuracy[person]) / np.sqrt(spread)[person], (node, person)))
    # Someone who has never erred has scores near 0, though their votes say much. This restores that.
    squares = np.bincount(person, is_right * (1 - 2 * accuracy[person]) + accuracy[person] ** 2) / spread
    information = scores.T @ scores + sparse.diags_array(1 + np.maximum(counts - squares, 0))
    if len(accuracy) > MOST_INVERTED:
        return np.minimum(information.diagonal(), counts)
    return np.minimum(1 / np.diag(np.linalg.inv(information.toarray())), counts)


def _differ(accuracy: np.ndarray, effective: np.ndarray) -> bool:
    """The chi-squared test of whether all annotators may be equally accurate."""
    mean = np.average(accuracy, weights=effective)
    statistic = (effective * (accuracy - mean) ** 2).sum() / (mean * (1 - mean))
    return bool(special.chdtrc(len(accuracy) - 1, statistic) < SIGNIFICANCE)
