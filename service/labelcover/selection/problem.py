"""What every strategy is asked."""

from dataclasses import dataclass

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.search import UNREACHABLE, distances


@dataclass(frozen=True)
class Problem:
    graph: Graph
    r: int
    seed: int
    labelled: np.ndarray
    """Positions of the nodes whose balls already count as covered."""
    eligible: np.ndarray
    """Mask of the nodes that may be picked. No labelled node is."""
    targets: np.ndarray
    """Mask of the nodes that need covering."""

    def open_targets(self) -> tuple[np.ndarray, int]:
        """The mask of targets that picks can still cover, and the count of those already covered."""
        uncovered = self.targets.copy()
        if len(self.labelled):
            uncovered &= distances(self.graph, self.labelled, self.r) == UNREACHABLE
        covered = int(np.count_nonzero(self.targets) - np.count_nonzero(uncovered))
        if (uncovered > self.eligible).any():  # An eligible target can always cover itself.
            uncovered &= distances(self.graph, np.flatnonzero(self.eligible), self.r) != UNREACHABLE
        return uncovered, covered
