"""What the members of the learner read of some items: the nodes of a graph, or new ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from labelcover.features import descriptions, placing
from labelcover.features.embedding import Embedding
from labelcover.graph.core import Graph, Traits

MAIN = "main"


@dataclass(frozen=True)
class Items:
    embeddings: dict[str, Embedding]
    """The graph's, with what was fitted to make them: `MAIN`, and its others."""
    rows: dict[str, np.ndarray]
    """The items' rows in each of those that they can be placed in."""
    traits: Traits | None
    links: sparse.csr_array
    """(items, the graph's nodes): their neighbours. A node of the graph is its own neighbour."""
    nodes: np.ndarray | None = None
    """Their positions, unless they are new."""

    def __len__(self) -> int:
        return self.links.shape[0]

    @classmethod
    def new(cls, embedding: Embedding, traits: Traits | None, links: sparse.csr_array) -> "Items":
        """Place items that the graph does not have. Nothing is known of their edges' direction or columns."""
        embeddings = {MAIN: embedding, **embedding.others}
        described = {MAIN: traits and traits.features, **descriptions.of_traits(traits)}
        rows = {
            name: placing.place(one, described.get(name), links)[0]
            for name, one in embeddings.items()
            if name != "edges"
        }
        return cls(embeddings, rows, traits, links)


@dataclass(frozen=True)
class Nodes:
    """A graph with its embedding. Indexing gives the `Items` at some positions."""

    graph: Graph
    embedding: Embedding

    @cached_property
    def embeddings(self) -> dict[str, Embedding]:
        return {MAIN: self.embedding, **self.embedding.others}

    def __getitem__(self, nodes: np.ndarray | slice) -> Items:
        graph = self.graph
        own = np.arange(*nodes.indices(graph.n)) if isinstance(nodes, slice) else nodes
        sizes = graph.degrees[own] + 1
        starts = np.r_[0, np.cumsum(sizes)]
        # Each row takes one entry too many of the graph's, whose place the node itself then takes.
        entries = np.arange(starts[-1]) + np.repeat(graph.indptr[own] - starts[:-1], sizes)
        columns = (
            graph.indices.take(entries, mode="clip") if graph.edge_count else np.empty(len(own), np.int32)
        )
        shares = (
            np.ones(len(columns), np.float32)
            if graph.shares is None or not graph.edge_count
            else graph.shares.take(entries, mode="clip")
        )
        columns[starts[1:] - 1], shares[starts[1:] - 1] = own, 1
        links = sparse.csr_array((shares, columns, starts), (len(own), graph.n))
        rows = {name: embedding.rows[nodes] for name, embedding in self.embeddings.items()}
        return Items(self.embeddings, rows, graph.traits and graph.traits.take(nodes), links, own)
