"""The model that a finish consults. It bears on the cost of the promise, and never on its validity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelcover.labels import sets
from labelcover.labels.state import LabelState
from labelcover.learning import current
from labelcover.learning.answers import Answers, answers
from labelcover.learning.items import Nodes
from labelcover.runtime.progress import silent
from labelcover.selection.finish.claims import Claim
from labelcover.selection.limits import Limits
from labelcover.selection.problem import Problem
from labelcover.selection.request import Request
from labelcover.selection.strategies import soft_cover


@dataclass(frozen=True)
class Model:
    names: Sequence[str]
    """There are none before the first label."""
    chances: np.ndarray
    """(nodes, names)."""
    multi_label: bool
    labels: int
    """How many it has learnt from."""
    pick: Callable[[np.ndarray, int, int], np.ndarray]
    """Gives so many of some candidates that it would learn most from. The last number is `Limits.chosen`."""

    @cached_property
    def best(self) -> Answers:
        return answers(self.chances, self.names, self.multi_label)

    def doubts(self, claim: Claim, predicted: Answers, nodes: np.ndarray) -> np.ndarray:
        """Give the loss to expect of each node's prediction. Any may be of a kind that no label has met."""
        unmet, place = 1 / (1 + self.labels), {name: at for at, name in enumerate(self.names)}
        if not self.names:
            return np.ones(len(nodes))
        codes = predicted.codes[nodes]
        if claim.name:
            has = (
                self.chances[nodes, place[claim.name]] if claim.name in place else np.full(len(nodes), unmet)
            )
            return claim.expected(predicted.having(claim.name)[nodes], has.astype(float))
        if self.multi_label:
            says = np.array([np.isin(self.names, sets.split(label)) for label in predicted.labels])[codes]
            right = np.where(says, self.chances[nodes], 1 - self.chances[nodes]).prod(axis=1, dtype=float)
        else:
            columns = np.array([place.get(label, -1) for label in predicted.labels])[codes]
            right = self.chances[nodes, columns].astype(float) * (columns >= 0)
        return 1 - right * (1 - unmet)


def fit(among: Nodes, labels: LabelState, seed: int) -> Model:
    graph, multi_label = among.graph, labels.members is not None
    names, found = current.fit(among, current.thinned(labels))
    stack = found and found.stack
    # With one class so far, every node has it. With several for a node, there may be none so far.
    chances = stack.chances(stack.logits_of(among)) if stack else np.ones((graph.n, len(names)), np.float32)
    if multi_label and not names and len(labels.nodes):
        names, chances = [""], np.zeros((graph.n, 1), np.float32)

    def pick(candidates: np.ndarray, count: int, chosen: int) -> np.ndarray:
        eligible, labelled = np.zeros(graph.n, bool), np.union1d(labels.nodes, labels.awaited)
        eligible[candidates] = True
        asked = labelled, eligible, graph.subjects, labels, among.embedding
        problem = Problem(
            graph,
            0,
            seed ^ len(labelled),
            *asked,
            limits=Limits(chosen=min(chosen, Limits.chosen)),
            stack=stack,
        )
        return soft_cover.pick(problem, Request(k=count), silent).picks

    return Model(names, chances, multi_label, len(labels.nodes), pick)
