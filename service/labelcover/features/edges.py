"""What a node's edges say of it: how many come in and go out, of which types, and with what numbers."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from labelcover.features import cells
from labelcover.features.column_type import ColumnType
from labelcover.graph.core import Graph
from labelcover.graph.edges import BOTH, IN, OUT, EdgeTable, codes_of, ends_of
from labelcover.graph.jit import kernel


def edge_profile(graph: Graph) -> np.ndarray | None:
    """Give a float32 row for each node, not standardised. None without direction or a usable edge column.

    Counts are logarithms. In a directed graph, the edges' columns are summed up apart for those that go out
    and those that come in.
    """
    columns: list[np.ndarray] = []
    if graph.directions is not None:
        counts = _direction_counts(graph.indptr, graph.directions)
        columns += [counts[OUT] + counts[BOTH], counts[IN] + counts[BOTH], counts[BOTH]]
        columns = [np.log1p(column) for column in columns]
    if graph.edge_table is not None:
        columns += (column.astype(np.float32) for column in _of_columns(graph, graph.edge_table))
    return np.stack(columns, axis=1) if columns else None


@kernel
def _direction_counts(indptr: np.ndarray, directions: np.ndarray) -> np.ndarray:
    counts = np.zeros((4, len(indptr) - 1), np.float32)
    for v in range(len(indptr) - 1):
        for entry in range(indptr[v], indptr[v + 1]):
            counts[directions[entry], v] += 1
    return counts


def _of_columns(graph: Graph, table: EdgeTable, most_values: int = 16) -> Iterator[np.ndarray]:
    """The columns of categories share `most_values` among them."""
    sources, targets = ends_of(table.arcs)
    is_directed = graph.directions is not None
    sides = [sources, targets] if is_directed else [np.concatenate([sources, targets])]
    if not np.diff(np.sort(table.arcs)).all():  # Parallel edges make these differ from the degrees.
        yield from (np.log1p(np.bincount(nodes, minlength=graph.n)) for nodes in sides)
    for column, kind in zip(table.columns.values(), table.types, strict=True):
        if len(column.dictionary) < 2 and not column.null_count:
            continue
        codes, values = codes_of(column), column.dictionary
        codes = codes if is_directed else np.tile(codes, 2)
        if kind == "category":
            most = max(4, most_values // table.types.count("category"))
            words, places = cells.distinct(values)
            spellings = np.append(pc.rank(words, tiebreaker="dense").to_numpy().astype(int)[places] - 1, -1)
            yield from _counts_by_value(graph.n, sides, spellings[codes], most)
        elif kind in ("number", "date"):
            read_as: ColumnType = "date" if kind == "date" else "number"
            numbers = cells.read(values, read_as, cells.notation_of(values, read_as)).numbers
            yield from _summaries(graph.n, sides, np.append(numbers, np.nan)[codes], kind == "number")


def _counts_by_value(n: int, sides: list[np.ndarray], codes: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """Count each node's edges with each of the commonest values, and with any of the others."""
    filled = codes >= 0
    place = np.argsort(np.argsort(-np.bincount(codes[filled]), kind="stable")).clip(max=most)
    width, offsets = place.max() + 1, place[codes[filled]] * n
    for nodes in sides:
        yield from np.log1p(np.bincount(offsets + nodes[filled], minlength=width * n)).reshape(width, n)


def _summaries(n: int, sides: list[np.ndarray], values: np.ndarray, is_number: bool) -> Iterator[np.ndarray]:
    """Give the mean, least and greatest of each node's values, and count its negative numbers.

    Numbers are on a signed logarithmic scale. Values are centred, and a node without any gets zeros.
    """
    filled = np.isfinite(values)
    if not filled.any():
        return
    values = values[filled]
    negative = (values < 0) & is_number
    if is_number:
        values = np.sign(values) * np.log1p(np.abs(values))
    values = values - values.mean()
    for nodes in (side[filled] for side in sides):
        counts = np.bincount(nodes, minlength=n)
        yield np.bincount(nodes, values, n) / np.maximum(counts, 1)
        for extreme, start in ((np.minimum, np.inf), (np.maximum, -np.inf)):
            found = np.where(counts, start, 0)
            extreme.at(found, nodes, values)
            yield found
        if negative.any():
            yield np.log1p(np.bincount(nodes[negative], minlength=n))
