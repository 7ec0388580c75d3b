"""What every strategy is asked."""

from dataclasses import dataclass

import numpy as np

from labelcover.graph.core import Graph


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
