"""What cheap labellers, such as language models and rules, say of a graph's nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from labelcover.graph.core import Graph
from labelcover.labels import sets
from labelcover.labels.votes import Vote

Said = tuple[str, str, Sequence[str], Sequence[float | None]]
"""A labeller, a label, the ids that it gave that label, and its confidence in each."""


@dataclass(frozen=True)
class Guesses:
    """Each array has an entry for each guess. An abstention is none."""

    nodes: np.ndarray
    labellers: np.ndarray
    """Numbered from 0."""
    codes: np.ndarray
    """The place of each in `labels`."""
    labels: list[str]
    sureness: np.ndarray
    """The rank of its confidence among its labeller's, from -0.5 to 0.5. Without one it is 0."""

    @classmethod
    def of(cls, graph: Graph, groups: Iterable[Said]) -> "Guesses | None":
        """Ids that the graph lacks are passed over. The order of what is given makes no difference."""
        if not (groups := list(groups)):
            return None
        names, labels, ids, confidences = zip(*groups, strict=True)
        sizes, texts = [*map(len, ids)], sorted({*labels})
        nodes = graph.find([id for some in ids for id in some])
        labellers, codes = (
            np.repeat(np.unique(np.array(x, object), return_inverse=True)[1], sizes) for x in (names, labels)
        )
        confidence = np.array([one for some in confidences for one in some], float)
        order = np.lexsort([labellers, nodes])[np.count_nonzero(nodes < 0) :]
        found = (
            nodes[order],
            labellers[order],
            codes[order],
            texts,
            _ranks(confidence[order], labellers[order]),
        )
        return cls(*found) if len(order) else None

    @classmethod
    def of_votes(cls, graph: Graph, votes: Iterable[Vote]) -> "Guesses | None":
        return cls.of(graph, said_in(votes))

    @cached_property
    def classes(self) -> list[str]:
        return sorted({name for label in self.labels for name in sets.split(label)})

    def members(self, names: Sequence[str]) -> sparse.csr_array:
        """(guesses, names), with 1 where a guess names a class."""
        place = {name: at for at, name in enumerate(names)}
        table = sparse.lil_array((len(self.labels), len(names)), dtype=np.float32)
        for row, label in enumerate(self.labels):
            table[row, [place[name] for name in sets.split(label) if name in place]] = 1
        return table.tocsr()[self.codes]


def said_in(votes: Iterable[Vote]) -> list[Said]:
    """Give the guesses among some votes. A labeller's last on a node counts."""
    latest = {(vote.node, vote.annotator): vote for vote in votes if vote.source == "model"}
    kept = (vote for vote in latest.values() if vote.label is not None and not vote.outdated)
    return [(vote.annotator, str(vote.label), [vote.node], [vote.confidence]) for vote in kept]


def _ranks(confidence: np.ndarray, labellers: np.ndarray) -> np.ndarray:
    """A rank means the same whether a labeller's confidence runs from 0 or from 0.99."""
    ranks = np.zeros(len(confidence), np.float32)
    for labeller in np.unique(labellers[~np.isnan(confidence)]):
        own = (labellers == labeller) & ~np.isnan(confidence)
        ordered = np.sort(confidence[own])
        places = ordered.searchsorted(confidence[own], "left") + ordered.searchsorted(
            confidence[own], "right"
        )
        ranks[own] = places / (2 * len(ordered)) - 0.5
    return ranks
