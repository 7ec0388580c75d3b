"""What every strategy is asked, and what it gives back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from labelcover.features.embedding import Embedding
from labelcover.graph.core import Graph
from labelcover.graph.search import UNREACHABLE, distances
from labelcover.labels.state import LabelState
from labelcover.learning.items import Nodes
from labelcover.learning.stack import Stack
from labelcover.messages import Message
from labelcover.selection.limits import Limits


@dataclass(frozen=True)
class Problem:
    graph: Graph
    r: int
    seed: int
    labelled: np.ndarray
    """Positions of the nodes whose balls already count as covered, whether or not their classes are known."""
    eligible: np.ndarray
    """Mask of the nodes that may be picked. No labelled node is, unless the strategy `revisits`."""
    targets: np.ndarray
    """Mask of the nodes that need covering."""
    labels: LabelState = field(default_factory=LabelState)
    embedding: Embedding | None = None
    """Given to the strategies that need it."""
    costs: np.ndarray | None = None
    """What each node costs, in int64 units, unless each costs 1. `request.k` is then the most to spend."""
    importance: np.ndarray | None = None
    """What each target counts for, in int64 units, unless each counts for 1. So do gains and coverage."""
    limits: Limits = field(default_factory=Limits)
    stack: Stack | None = None
    """The model of `labels`, from a caller who has fitted it already."""

    @cached_property
    def among(self) -> Nodes:
        assert self.embedding is not None
        return Nodes(self.graph, self.embedding)

    @property
    def weighted(self) -> bool:
        return self.costs is not None or self.importance is not None

    @cached_property
    def prices(self) -> np.ndarray:
        """`costs`, or ones."""
        return np.ones(self.graph.n, np.int64) if self.costs is None else self.costs

    @cached_property
    def weights(self) -> np.ndarray:
        """`importance`, or ones."""
        return np.ones(self.graph.n, np.int64) if self.importance is None else self.importance

    def cost(self, nodes: np.ndarray) -> int:
        return len(nodes) if self.costs is None else int(self.costs[nodes].sum())

    def worth(self, targets: np.ndarray) -> int:
        """What a mask of targets counts for."""
        return int(np.count_nonzero(targets) if self.importance is None else self.importance[targets].sum())

    @cached_property
    def total(self) -> int:
        return self.worth(self.targets)

    def affordable(self, nodes: np.ndarray, budget: int) -> np.ndarray:
        """`nodes` in their order, without each one that does not fit what is left of the budget."""
        if self.costs is None:
            return nodes[:budget]
        taken = []
        for v, cost in zip(nodes.tolist(), self.costs[nodes].tolist(), strict=True):
            if cost <= budget:
                taken.append(v)
                budget -= cost
        return np.array(taken, np.int64)

    @cached_property
    def open_targets(self) -> tuple[np.ndarray, int]:
        """The mask of targets that picks can still cover, and the count of those already covered."""
        uncovered = self.targets.copy()
        if len(self.labelled):
            uncovered &= distances(self.graph, self.labelled, self.r) == UNREACHABLE
        covered = self.total - self.worth(uncovered)
        if (uncovered > self.eligible).any():  # An eligible target can always cover itself.
            uncovered &= distances(self.graph, np.flatnonzero(self.eligible), self.r) != UNREACHABLE
        return uncovered, covered

    def fraction(self, g: float) -> int:
        """How many targets the fraction `g` is. As decimal text, 0.07 of 100 is exactly 7."""
        return math.ceil(Fraction(str(g)) * self.total)


@dataclass(frozen=True)
class Selection:
    picks: np.ndarray
    """Distinct eligible nodes, in the order to label them."""
    exact: bool = True
    """False where sampling chose them, to save time."""
    warnings: Sequence[Message] = ()
    gains: np.ndarray | None = None
    """With `bound`, from a strategy that has counted them anyway."""
    bound: int = 0
    reasons: Sequence[str] | None = None
    """Why each was picked, from a strategy that can say."""
