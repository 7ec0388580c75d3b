"""Brute force on small graphs, written without the product's searches, and the cases to try it on."""

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from labelcover.graph.build import numbered


def ring(n, features=None):
    return numbered(n, np.arange(n), (np.arange(n) + 1) % n, features)


def graph_of(network):
    """A NetworkX graph on the nodes 0 to n - 1, as ours."""
    edges = np.array(network.edges, np.int32).reshape(-1, 2)
    return numbered(len(network), edges[:, 0], edges[:, 1])


@dataclass
class Case:
    network: nx.Graph
    fields: dict
    _balls: dict = field(default_factory=dict, compare=False)

    def __repr__(self):
        return f"Case(n={len(self.network)}, edges={list(self.network.edges)}, {self.fields})"

    @cached_property
    def graph(self):
        return graph_of(self.network)

    def nodes(self, name):
        ids = self.fields.get(name)
        return set(self.network) if ids is None else set(map(int, ids))

    @property
    def eligible(self):
        return self.nodes("candidates") - self.nodes("labelled") - self.nodes("exclude")

    def ball(self, v, r=None):
        cutoff = self.fields["r"] if r is None else r
        if (v, cutoff) not in self._balls:
            near = nx.single_source_shortest_path_length(self.network, v, cutoff)
            self._balls[v, cutoff] = frozenset(near) & self.nodes("targets")
        return self._balls[v, cutoff]

    def covered(self, picks, r=None):
        return set().union(*(self.ball(v, r) for v in [*self.nodes("labelled"), *picks]))

    def best(self, k):
        """The most that k eligible nodes cover."""
        before, balls = self.covered([]), [self.ball(v) for v in self.eligible]
        return max(len(before.union(*some)) for some in itertools.combinations(balls, min(k, len(balls))))

    def need(self, percent):
        """What g = percent / 100 asks for, or all that can be covered if that is less."""
        return min(math.ceil(percent * len(self.nodes("targets")) / 100), len(self.covered(self.eligible)))

    def fewest(self, need):
        return next(k for k in itertools.count() if self.best(k) >= need)


@st.composite
def cases(draw, most_nodes=14, radii=(0, 1, 1, 2, 2, 3, 4, 9, 1000)):
    """A random graph, often in several pieces, with any mix of constraints."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = int(rng.integers(1, most_nodes + 1))
    network = nx.gnm_random_graph(n, int(n * rng.uniform(0.3, 2)), seed=int(rng.integers(2**32)))

    def some(share):
        return [str(v) for v in range(n) if rng.random() < share]

    fields = {
        "r": int(rng.choice(radii)),
        "seed": int(rng.integers(5)),
        "labelled": some(rng.choice([0, 0.1])),
        "exclude": some(rng.choice([0, 0.2])),
        "candidates": some(0.6) if rng.random() < 0.3 else None,
        "targets": (some(0.6) or None) if rng.random() < 0.3 else None,
    }
    return Case(network, fields)
