"""What a graph keeps of its edges beside the CSR: their directions, and their columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.cells import Column, shown
from labelcover.graph.jit import kernel

OUT, IN, BOTH = 1, 2, 3
"""An entry of `Graph.directions`: the edge leaves the entry's node, reaches it, or both."""


@kernel
def _arcs(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    arcs = np.empty(len(sources), np.int64)
    for edge in range(len(arcs)):
        a, b = np.int64(sources[edge]), np.int64(targets[edge])
        arcs[edge] = min(a, b) << 32 | max(a, b) << 1 | (a > b)
    return arcs


def arcs_of(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Give each edge as one integer: its lower end, its higher end, and a last bit if it runs downwards.

    So `arc ^ 1` is the reverse of an arc, and `arc >> 1` stands for its pair of nodes.
    """
    return _arcs(*(np.require(ends, np.int32, ["C", "W"]) for ends in (sources, targets)))


def ends_of(arcs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Undo `arcs_of`."""
    lower, higher = (arcs >> 32).astype(np.int32), (arcs >> 1 & 0x7FFFFFFF).astype(np.int32)
    downwards = (arcs & 1).astype(bool)
    return np.where(downwards, higher, lower), np.where(downwards, lower, higher)


def are_loops(arcs: np.ndarray) -> np.ndarray:
    return arcs >> 32 == arcs >> 1 & 0x7FFFFFFF


@kernel
def directions_of(indptr: np.ndarray, indices: np.ndarray, arcs: np.ndarray) -> np.ndarray:
    """Lay sorted arcs beside a CSR that has them all. Its other edges get 0."""
    directions = np.zeros(len(indices), np.uint8)
    entry = indptr[:-1].astype(np.int64)  # Sorted arcs reach each node with its neighbours in rising order.
    for arc in arcs:
        a, b, downwards = arc >> 32, arc >> 1 & 0x7FFFFFFF, arc & 1
        while indices[entry[a]] != b:
            entry[a] += 1
        while indices[entry[b]] != a:
            entry[b] += 1
        directions[entry[a]] |= IN if downwards else OUT
        directions[entry[b]] |= OUT if downwards else IN
    return directions


@dataclass(frozen=True, eq=False)
class EdgeTable:
    """A row for each edge that came with cells, parallel ones included. Made by `edge_table`.

    The rows are sorted by their pair of nodes, then by their cells, so the order of a file plays no part.
    """

    arcs: np.ndarray
    """As `arcs_of` gives them. In an undirected graph they all run upwards."""
    data: pa.Table
    """Each column is one dictionary array, of texts, numbers or booleans."""
    types: Sequence[str] = ()
    """Of each column: `number`, `date` and `category` are learnt from, and no other type is."""

    @property
    def columns(self) -> dict[str, pa.DictionaryArray]:
        return {name: _whole(self.data[name]) for name in self.data.column_names}

    def take(self, rows: np.ndarray) -> "EdgeTable":
        return replace(self, arcs=self.arcs[rows], data=self.data.take(rows))

    def rows_of(self, a: int, b: int) -> np.ndarray:
        """Find the edges between two nodes, in either direction."""
        upwards = min(a, b) << 32 | max(a, b) << 1
        return np.arange(*self.arcs.searchsorted([upwards, upwards + 2]))  # They differ only in the last bit.

    def cells(self, rows: np.ndarray, hidden: Collection[str] = ()) -> list[dict[str, Any]]:
        """Give some rows without their empty cells and the `hidden` columns."""
        return [
            {name: cell for name, cell in row.items() if cell is not None and name not in hidden}
            for row in self.data.take(rows).to_pylist()
        ]

    def is_symmetric(self) -> bool:
        """Tell whether each edge comes as often backwards, with the same cells."""
        return bool(np.array_equal(*self._counts()[1:]))

    def undirected(self) -> "EdgeTable":
        """Drop the directions. An edge that is listed both ways with the same cells is one edge."""
        first, upwards, downwards = self._counts()
        table = self.take(np.repeat(first, np.maximum(upwards, downwards)))
        return replace(table, arcs=table.arcs & ~1)

    def _counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each run of rows that differ at most in direction: its first, and how many run each way."""
        is_first = np.diff(self.arcs >> 1, prepend=-1) != 0
        for column in self.columns.values():
            is_first[1:] |= np.diff(codes_of(column)) != 0
        first = np.flatnonzero(is_first)
        downwards = np.add.reduceat(self.arcs & 1, first)
        return first, np.diff(first, append=len(self.arcs)) - downwards, downwards


def edge_table(arcs: np.ndarray, data: Mapping[str, Column]) -> EdgeTable | None:
    """Put edges into their canonical form, without loops, and without rows and columns that are empty."""
    columns = {name: _whole(shown(cells)) for name, cells in data.items()}
    if not columns:
        return None
    is_filled = np.any([np.asarray(cells.is_valid()) for cells in columns.values()], axis=0)
    order = np.argsort(arcs)
    order = order[(is_filled & ~are_loops(arcs))[order]]
    if not len(order):
        return None
    same = np.diff(arcs[order] >> 1) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    some = order[tied]
    keys = [arcs[some] >> 1, *(columns[name].take(some) for name in sorted(columns)), arcs[some] & 1]
    names = list(map(str, range(len(keys))))
    order[tied] = some[pc.sort_indices(pa.table(keys, names), [(name, "ascending") for name in names])]
    coded = {name: _coded(cells.take(order)) for name, cells in columns.items()}
    return EdgeTable(arcs[order], pa.table({name: one for name, one in coded.items() if len(one.dictionary)}))


def codes_of(column: pa.DictionaryArray) -> np.ndarray:
    """Give the place of each cell among the column's values, or -1 for an empty one."""
    return column.indices.fill_null(-1).to_numpy()


def _whole(cells: Column) -> pa.Array:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def _coded(cells: pa.Array) -> pa.DictionaryArray:
    coded = cells.dictionary_encode()
    narrow = pa.from_numpy_dtype(np.min_scalar_type(-len(coded.dictionary) - 1))
    return pa.DictionaryArray.from_arrays(coded.indices.cast(narrow), coded.dictionary)
