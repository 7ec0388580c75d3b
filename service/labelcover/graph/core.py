"""The immutable graph."""

import threading
import zlib
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph.cells import shown
from labelcover.graph.edges import EdgeTable
from labelcover.runtime.errors import BadInput

if TYPE_CHECKING:
    import igraph

Features: TypeAlias = np.ndarray | sparse.csr_array
"""One float32 row per node."""


_FEW = 16


class Traits(NamedTuple):
    """What describes some items apart from their edges. Each matrix is like the `Graph`'s of that name."""

    features: Features
    words: sparse.csr_array | None = None
    extra_features: Features | None = None

    def take(self, rows: np.ndarray | slice) -> "Traits":
        words, extra = (None if part is None else part[rows] for part in self[1:])
        return Traits(self.features[rows], words, extra)


@dataclass(frozen=True, eq=False)
class Graph:
    """An undirected simple graph, made by `build`.

    Inside the package a node is its position in `ids`. Ids are sorted, shorter ones first, so that the
    same graph has the same arrays whatever the order of its file. The arrays are read-only int32.
    """

    ids: pa.LargeStringArray
    indptr: np.ndarray
    indices: np.ndarray
    """CSR: the neighbours of v, sorted, are `indices[indptr[v]:indptr[v + 1]]`."""
    component: np.ndarray
    """The connected component of each node, numbered from 0."""
    features: Features | None = None
    data: pa.Table | None = None
    """One row per node, in the types of the upload. `column` and `rows` give what annotators see of it."""
    extra_features: Features | None = None
    """A table's columns, after any features sent beside them or texts, as they came.

    Scaled, they end each row of `features`.
    """
    words: sparse.csr_array | None = None
    """The TF-IDF of the texts, where an encoder made `features` of them."""
    vocabulary: tuple[pa.Array, np.ndarray] | None = None
    """The terms of the TF-IDF in `words`, or else in `features`, and their inverse document frequencies."""
    listed: np.ndarray | None = None
    """The nodes as they were uploaded, where that is known. Read it as `upload_order`."""
    sent_edges: np.ndarray | None = None
    """Where similar nodes are linked: the edges that came from the user instead, with the shape (2, m)."""
    weights: np.ndarray | None = None
    """float64: that of each of `indices`, as it was sent. Searches count hops, and never read it."""
    directions: np.ndarray | None = None
    """uint8, where the edges have them: `OUT`, `IN` or `BOTH` for each of `indices`, or 0 for our links."""
    edge_table: EdgeTable | None = None
    """The edges' other columns, if they came with any. Searches read neither this nor `directions`."""
    featureless: np.ndarray | None = None
    """The nodes that came without features, if any did. Their rows of `features` are zeros."""
    prefixes: pa.Array | None = None
    """In a graph of two kinds of node: what the ids of each kind start with."""
    described: np.ndarray | None = None
    """Where only one of two kinds has data or features: its nodes. Read it as `subjects`."""

    @property
    def n(self) -> int:
        return len(self.ids)

    @property
    def edge_count(self) -> int:
        return len(self.indices) // 2

    @cached_property
    def component_count(self) -> int:
        return int(self.component.max(initial=-1)) + 1

    @cached_property
    def checksum(self) -> int:
        """Of its ids."""
        offsets = _offsets(self.ids)
        return zlib.crc32(self.ids.buffers()[2][offsets[0] : offsets[-1]], zlib.crc32(offsets.data))

    @property
    def traits(self) -> Traits | None:
        return None if self.features is None else Traits(self.features, self.words, self.extra_features)

    @property
    def data_columns(self) -> list[str]:
        return [] if self.data is None else self.data.column_names

    @property
    def upload_order(self) -> np.ndarray:
        """The nodes as their node table lists them, or else their first file. Later versions' come after."""
        return np.arange(self.n, dtype=np.int32) if self.listed is None else self.listed

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def subjects(self) -> np.ndarray:
        """A new mask of the nodes to pick, cover and predict, unless a request names others."""
        mask = np.full(self.n, self.described is None)
        if self.described is not None:
            mask[self.described] = True
        return mask

    @cached_property
    def strengths(self) -> np.ndarray:
        """The sum of each node's weights, in units of the median weight. Without weights, its degree."""
        if self.weights is None:
            return self.degrees
        positive = self.weights[self.weights > 0]
        sums = np.bincount(np.repeat(np.arange(self.n), self.degrees), self.weights, self.n)
        return sums / (np.median(positive) if len(positive) else 1)

    @cached_property
    def shares(self) -> np.ndarray | None:
        """float32: each weight over the mean of its node's. This is how features and models read weights.

        Their unit then plays no part, and a node has as much say in its own mean as one usual neighbour.
        """
        if self.weights is None:
            return None
        owners = np.repeat(np.arange(self.n), self.degrees)
        means = (np.bincount(owners, self.weights, self.n) / np.maximum(self.degrees, 1))[owners]
        return np.divide(self.weights, means, out=np.zeros(len(means)), where=means > 0).astype(np.float32)

    @property
    def csr(self) -> tuple[np.ndarray, np.ndarray]:
        """The CSR as kernels take it. Unsigned indices spare numba a check for negative ones."""
        return self.indptr.view(np.uint32), self.indices.view(np.uint32)

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Each edge once, as its lower and its higher end."""
        sources = np.repeat(np.arange(self.n, dtype=np.int32), self.degrees)
        upward = sources < self.indices
        return sources[upward], self.indices[upward]

    def adjacency(self) -> sparse.csr_array:
        ones = np.ones(len(self.indices), np.float32)
        return sparse.csr_array((ones, self.indices, self.indptr), shape=(self.n, self.n))

    def weighted_adjacency(self) -> sparse.csr_array:
        """With `shares` for its entries, if there are weights. It is then not symmetric."""
        if self.shares is None:
            return self.adjacency()
        return sparse.csr_array((self.shares, self.indices, self.indptr), shape=(self.n, self.n))

    def as_igraph(self) -> "igraph.Graph":
        if not igraph_is_safe():
            raise RuntimeError("This needs igraph, which is safe only on the main thread. Use a process.")
        import igraph

        return igraph.Graph(n=self.n, edges=np.column_stack(self.edges()))

    def names(self, nodes: np.ndarray) -> list[str]:
        return self.ids.take(nodes).to_pylist()

    def column(self, name: str) -> pa.ChunkedArray:
        """Give a column of `data` as text, numbers or booleans."""
        assert self.data is not None
        return shown(self.data[name])

    def rows(self, nodes: np.ndarray, hidden: Collection[str] = ()) -> list[dict[str, Any]]:
        """The `data` of some nodes, without their empty cells and the `hidden` columns."""
        if self.data is None:
            return [{} for _ in nodes]
        names = [name for name in self.data_columns if name not in hidden]
        rows: list[dict[str, Any]] = [{} for _ in nodes]
        for name, column in zip(names, self.data.select(names).take(nodes).columns, strict=True):
            for row, value in zip(rows, shown(column).to_pylist(), strict=True):
                if value is not None:
                    row[name] = value
        return rows

    def find(self, names: Sequence[str]) -> np.ndarray:
        """The position of each id, or -1 where the graph has no such node."""
        found = np.full(len(names), -1, np.int32)
        if len(names) <= _FEW:  # Arrow takes longer to start than these take to find.
            for at, name in enumerate(map(str.encode, names)):
                first, ours = self._of_length(len(name))
                place = ours.searchsorted(name)
                if place < len(ours) and ours[place] == name:
                    found[at] = first + place
            return found
        wanted = pa.array(names, pa.large_string())
        lengths = np.diff(_offsets(wanted))
        for length in np.unique(lengths).tolist():
            first, ours = self._of_length(length)
            if len(ours):
                some = np.flatnonzero(lengths == length)
                theirs = _fixed(wanted.take(some), length)
                places = np.minimum(ours.searchsorted(theirs), len(ours) - 1)
                found[some] = np.where(ours[places] == theirs, first + places, -1)
        return found

    def _of_length(self, length: int) -> tuple[int, np.ndarray]:
        """Give the position of the first id of so many bytes, and all those ids, which are sorted."""
        if length not in self._by_length:
            starts = _offsets(self.ids).data
            first, last = (
                bisect_left(range(self.n), least, key=lambda v: starts[v + 1] - starts[v])
                for least in (length, length + 1)
            )
            self._by_length[length] = first, _fixed(self.ids[first:last], length)
        return self._by_length[length]

    @cached_property
    def _by_length(self) -> dict[int, tuple[int, np.ndarray]]:
        return {}

    def positions(self, names: Sequence[str], field: str) -> np.ndarray:
        """The position of each id that a request gave in `field`."""
        found = self.find(names)
        unknown = [names[place] for place in np.flatnonzero(found < 0).tolist()]
        if unknown and self.with_prefix(unknown[0]):
            raise BadInput(
                "nodes_lack_prefix", field=field, ids=unknown, prefixed=self.with_prefix(unknown[0])
            )
        if unknown:
            raise BadInput("unknown_nodes", field=field, ids=unknown)
        return found

    def with_prefix(self, name: str) -> list[str]:
        """List the ids that are this name after a kind's prefix."""
        whole = [prefix + name for prefix in (self.prefixes.to_pylist() if self.prefixes else ())]
        return [id for id, at in zip(whole, self.find(whole), strict=True) if at >= 0]


def igraph_is_safe() -> bool:
    """An error in igraph off the thread that imported it aborts the whole process."""
    return threading.current_thread() is threading.main_thread()


def _offsets(texts: pa.LargeStringArray) -> np.ndarray:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def _fixed(texts: pa.LargeStringArray, length: int) -> np.ndarray:
    """Texts of so many bytes each, not copied."""
    if not (length and len(texts)):
        return np.zeros(len(texts), "S1")
    return np.frombuffer(texts.buffers()[2], f"S{length}", len(texts), _offsets(texts)[0])
