"""The consensus of every node of a graph, in a form that a million fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from labelcover.graph.core import Graph
from labelcover.labels.consensus import Consensus

Groups = Mapping[Consensus, Sequence[str]]
"""The ids that have each consensus."""


@dataclass(frozen=True)
class NodeLabels:
    kinds: list[Consensus | None]
    """Each that some node has, after None, which is for the nodes without votes."""
    which: np.ndarray
    subjects: np.ndarray
    """The graph's own."""

    @classmethod
    def of(cls, graph: Graph, groups: Groups) -> "NodeLabels":
        return cls([None], np.zeros(graph.n, np.int32), graph.subjects).changed(graph, groups)

    def changed(self, graph: Graph, groups: Groups) -> "NodeLabels":
        """Ids that the graph lacks are passed over: a later version of it may have gained votes."""
        if not groups:
            return self
        place = {kind: at for at, kind in enumerate(dict.fromkeys([*self.kinds, *groups]))}
        nodes, which = graph.find(list(chain(*groups.values()))), self.which.copy()
        codes = np.repeat([place[kind] for kind in groups], list(map(len, groups.values())))
        which[nodes[nodes >= 0]] = codes[nodes >= 0]
        used = np.zeros(len(place), bool)
        used[0] = used[which] = True
        if not used.all():
            which = (np.cumsum(used, dtype=np.int32) - 1)[which]
        return NodeLabels(list(compress(place, used)), which, self.subjects)

    @property
    def in_data_set(self) -> np.ndarray:
        """The nodes that are to be labelled, and any others that have been."""
        return self.subjects | self.having(lambda one: one.is_answered)

    @property
    def total(self) -> int:
        """The labels that the finished data set will have."""
        return int((self.in_data_set & ~self.having(lambda one: one.is_settled and one.label is None)).sum())

    def having(self, test: Callable[[Consensus], bool]) -> np.ndarray:
        return np.array([one is not None and test(one) for one in self.kinds])[self.which]
