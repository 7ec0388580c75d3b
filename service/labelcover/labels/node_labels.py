"""The consensus of every node of a graph, in a form that a million fit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from labelcover.graph.core import Graph
from labelcover.labels.consensus import Consensus, majority, majority_of_each, tally
from labelcover.labels.votes import Vote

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

    @classmethod
    def of_votes(cls, graph: Graph, votes: Iterable[Vote], multi_label: bool) -> "NodeLabels":
        """For votes that are not stored, and so are tallied by the majority."""
        groups = defaultdict(list)
        for node, consensus in tally(votes, majority_of_each if multi_label else majority).items():
            groups[consensus].append(node)
        return cls.of(graph, groups)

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

    def split(self, audited: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes whose labels any model may learn from, and those that are held out."""
        labelled = np.flatnonzero(self.having(lambda one: one.label is not None))
        is_held = self.held_out(labelled, audited)
        return labelled[~is_held], labelled[is_held]

    def held_out(self, nodes: np.ndarray, audited: np.ndarray) -> np.ndarray:
        """Whether an audit has drawn each of `nodes`, or a vote on it says `holdout`."""
        marked = np.array([one is not None and one.holdout for one in self.kinds])
        return marked[self.which[nodes]] | np.isin(nodes, audited)

    def labels(self, nodes: np.ndarray) -> list[str]:
        """Of nodes that each have a label or a guess."""
        texts = [str(one and one.best) for one in self.kinds]
        return [texts[code] for code in self.which[nodes].tolist()]

    def having(self, test: Callable[[Consensus], bool]) -> np.ndarray:
        return np.array([one is not None and test(one) for one in self.kinds])[self.which]
