"""Where the labelling of a graph stands, as picking needs to know it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np

from labelcover.graph.core import Graph
from labelcover.labels import sets
from labelcover.labels.consensus import Consensus
from labelcover.labels.guesses import Guesses
from labelcover.labels.node_labels import NodeLabels
from labelcover.labels.votes import Vote

_no_nodes = partial(np.empty, 0, np.int32)


@dataclass(frozen=True)
class LabelState:
    """Nodes are positions in one version of a graph, in rising order. `LabelState()` is a fresh start."""

    nodes: np.ndarray = field(default_factory=_no_nodes)
    """Those whose labels a model learns from: not the held-out ones."""
    classes: np.ndarray = field(default_factory=_no_nodes)
    """The class of each of `nodes`, as its place in `names`. With `members`, its first class, or -1."""
    names: Sequence[str] = ()
    settled: np.ndarray = field(default_factory=_no_nodes)
    """Those that need no vote from whoever asks."""
    reserved: np.ndarray = field(default_factory=_no_nodes)
    """Picks that someone holds."""
    audited: np.ndarray = field(default_factory=_no_nodes)
    """Audit picks. Those of an acceptance leave it once they are labelled, and are learnt from."""
    skipped: np.ndarray = field(default_factory=_no_nodes)
    """Those that have only skips, whoever's."""

    conflicts: np.ndarray = field(default_factory=_no_nodes)
    """Those whose votes are tied."""
    final: np.ndarray = field(default_factory=_no_nodes)
    """Those that a lead has ruled on, which need no second opinion."""
    voted: np.ndarray = field(default_factory=_no_nodes)
    """Those on which whoever asks has a vote of any kind."""
    members: np.ndarray | None = None
    """Only where a node may have several classes: whether each of `nodes` has each of `names`."""
    listed: Sequence[str] = ()
    """The names on the graph's class list, voted for or not."""
    name_vectors: Mapping[str, np.ndarray] = field(default_factory=dict)
    """With an encoder: a row of features for each listed class, and for the class that is to be found."""
    guesses: Guesses | None = None

    @classmethod
    def of(
        cls,
        graph: Graph,
        labels: NodeLabels,
        voted: Sequence[str] = (),
        reserved: Sequence[str] = (),
        audited: Sequence[str] = (),
        multi_label: bool = False,
    ) -> "LabelState":
        own, held, audits = (nodes[nodes >= 0] for nodes in map(graph.find, (voted, reserved, audited)))
        known = np.flatnonzero(labels.which)
        codes = labels.which[known]

        def having(test: Callable[[Consensus], bool]) -> np.ndarray:
            passing = np.array([one is not None and test(one) for one in labels.kinds])
            return known[passing[codes]] if passing.any() else known[:0]

        nodes = labels.split(audits)[0]
        is_used = np.bincount(labels.which[nodes], minlength=len(labels.kinds)) > 0
        used, which = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[labels.which[nodes]]
        texts = [(one and one.label) or "" for one in labels.kinds]
        classes_of = [sets.split(texts[place]) if multi_label else [texts[place]] for place in used]
        names = sorted(set(chain(*classes_of)))
        number = {name: place for place, name in enumerate(names)}
        first = np.array([number[some[0]] if some else -1 for some in classes_of], np.int32)
        members = np.zeros((len(used) if multi_label else 0, len(names)), bool)
        for row, some in zip(members, classes_of, strict=False):
            row[[number[name] for name in some]] = True
        settled = np.zeros(graph.n, bool)
        settled[having(lambda one: one.is_answered)] = settled[own] = True
        return cls(
            nodes=nodes,
            classes=first[which],
            names=names,
            settled=np.flatnonzero(settled),
            reserved=np.unique(held),
            audited=np.unique(audits),
            skipped=having(lambda one: one.status == "skipped"),
            conflicts=having(lambda one: one.status == "conflict"),
            final=having(lambda one: one.final),
            voted=np.unique(own),
            members=members[which] if multi_label else None,
        )

    @classmethod
    def of_votes(cls, graph: Graph, votes: Iterable[Vote], multi_label: bool = False) -> "LabelState":
        votes = list(votes)
        state = cls.of(graph, NodeLabels.of_votes(graph, votes, multi_label), multi_label=multi_label)
        return replace(state, guesses=Guesses.of_votes(graph, votes))

    def unavailable(self, audit: bool) -> np.ndarray:
        """The nodes that may not be picked. An audit may draw an earlier one's again."""
        return np.concatenate([self.settled, self.reserved, self.audited[: 0 if audit else None]])

    @property
    def awaited(self) -> np.ndarray:
        """Reserved picks whose labels are still to come, and will be learnt from."""
        return self.reserved[~np.isin(self.reserved, self.settled) & ~np.isin(self.reserved, self.audited)]
