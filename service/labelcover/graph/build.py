"""Putting nodes and edges, in any order, into the graph's one canonical form."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Features, Graph
from labelcover.graph.jit import kernel


@dataclass(frozen=True)
class Built:
    graph: Graph
    repeats: int
    """Edges dropped because they came before, in either direction."""
    loops: int
    position: np.ndarray
    """Where each of the given ids went."""


def build(
    ids: pa.Array,
    sources: np.ndarray,
    targets: np.ndarray,
    features: Features | None = None,
    data: pa.Table | None = None,
) -> Built:
    """Make a graph of distinct `ids`. The edges' ends and the other rows follow the order of `ids`."""
    ids = ids.cast(pa.large_string())
    order = _canonical_order(ids)
    position = np.empty(len(ids), np.uint32)
    position[order] = np.arange(len(ids), dtype=np.uint32)

    pairs = _pack(position, _frozen(sources), _frozen(targets))
    pairs.sort()
    indptr, indices, component = map(_frozen, _unpack(pairs, len(ids)))
    graph = Graph(
        ids.take(order),
        indptr,
        indices,
        component,
        features=None if features is None else features[order],
        data=None if data is None or not data.num_columns else data.take(order),
    )
    return Built(
        graph,
        repeats=len(pairs) - graph.edge_count,
        loops=len(sources) - len(pairs),
        position=position.view(np.int32),
    )


def numbered(n: int, sources: np.ndarray, targets: np.ndarray, features: Features | None = None) -> Graph:
    """A graph whose ids are 0 to n - 1, which are also their positions."""
    return build(pa.array(np.arange(n)), sources, targets, features).graph


def _canonical_order(ids: pa.Array) -> np.ndarray:
    # Sorting integers is far quicker than sorting text, which is left to the ids whose keys tie.
    (offsets, data), keys = buffers(ids), np.zeros(len(ids), np.uint64)
    _fill_keys(offsets.view(np.int64), data, keys)
    by_text = np.argsort(keys)
    same = np.diff(keys[by_text]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same)) if same.any() else by_text[:0]
    by_text[tied] = by_text[tied][pc.sort_indices(ids.take(by_text[tied])).to_numpy()]
    lengths = pc.binary_length(ids).to_numpy()[by_text]
    narrow = lengths.astype(np.min_scalar_type(lengths.max(initial=0)))  # NumPy then sorts by radix.
    return by_text[np.argsort(narrow, kind="stable")]


def buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Strings as kernels take them: where each one starts, and the bytes."""
    _, offsets, data = texts.buffers()
    kind = np.int64 if pa.types.is_large_string(texts.type) else np.int32
    starts = np.frombuffer(offsets, kind, texts.offset + len(texts) + 1)[texts.offset :]
    view = np.frombuffer(data or b"", np.uint8)
    view.flags.writeable = False
    return starts.astype(np.uint64), view


@kernel
def _fill_keys(offsets: np.ndarray, data: np.ndarray, keys: np.ndarray) -> None:
    """Make an integer of the eight bytes of each id that follow the prefix which all ids share."""
    shared = len(data)
    for v in range(len(keys)):
        at, most = 0, min(shared, offsets[v + 1] - offsets[v])
        while at < most and data[offsets[v] + at] == data[offsets[0] + at]:
            at += 1
        shared = at
    for v in range(len(keys)):
        for at in range(min(8, offsets[v + 1] - offsets[v] - shared)):
            keys[v] |= np.uint64(data[offsets[v] + shared + at]) << np.uint64(56 - 8 * at)


def _frozen(array: np.ndarray) -> np.ndarray:
    """A read-only int32 view, as of a memory-mapped graph, so that each kernel compiles only once."""
    view = np.ascontiguousarray(array, np.int32).view()
    view.flags.writeable = False
    return view


@kernel
def _pack(position: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each edge but the loops as one integer, with its lower end in the upper half."""
    pairs = np.empty(len(sources), np.int64)
    count = 0
    for edge in range(len(sources)):
        a, b = np.int64(position[sources[edge]]), np.int64(position[targets[edge]])
        pairs[count] = min(a, b) << 32 | max(a, b)
        count += a != b
    return pairs[:count]


@kernel
def _unpack(pairs: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The CSR and the components of sorted pairs, without their repeats."""
    indptr = np.zeros(n + 1, np.int32)
    parent = np.arange(n, dtype=np.int32)
    for edge in range(len(pairs)):
        if edge == 0 or pairs[edge] != pairs[edge - 1]:
            a, b = pairs[edge] >> 32, pairs[edge] & 0xFFFFFFFF
            indptr[a + 1] += 1
            indptr[b + 1] += 1
            a, b = _root(parent, a), _root(parent, b)
            parent[max(a, b)] = min(a, b)

    component = np.empty(n, np.int32)
    count = 0
    for v in range(n):
        indptr[v + 1] += indptr[v]
        component[v] = count if parent[v] == v else component[parent[v]]  # A parent precedes its child.
        count += parent[v] == v

    # Sorted pairs reach each node with its neighbours in rising order, so the rows need no sorting.
    indices = np.empty(indptr[n], np.int32)
    free = indptr[:n].copy()
    for edge in range(len(pairs)):
        if edge == 0 or pairs[edge] != pairs[edge - 1]:
            a, b = pairs[edge] >> 32, pairs[edge] & 0xFFFFFFFF
            indices[free[a]] = b
            indices[free[b]] = a
            free[a] += 1
            free[b] += 1
    return indptr, indices, component


@kernel
def _root(parent: np.ndarray, v: int) -> int:
    while parent[v] != v:
        parent[v] = parent[parent[v]]
        v = parent[v]
    return v
