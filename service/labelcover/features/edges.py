"""What a node's edges say of it: how many come in and go out, of which types, and with what numbers."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.graph.edges import BOTH, IN, OUT, EdgeTable, codes_of, ends_of
from labelcover.graph.jit import kernel

_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_DATE = r"^(?P<day>[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4})(?:$|[T ]+(?P<h>[0-9]{1,2}):(?P<m>[0-9]{2}))"
_DAYS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y")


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
        codes = codes_of(column) if is_directed else np.tile(codes_of(column), 2)
        if kind == "category":
            most = max(4, most_values // table.types.count("category"))
            yield from _counts_by_value(graph.n, sides, codes, most)
        elif kind in ("number", "date"):
            values = (as_days if kind == "date" else as_numbers)(column.dictionary)
            yield from _summaries(graph.n, sides, np.append(values, np.nan)[codes], kind == "number")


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


def as_numbers(cells: pa.Array) -> np.ndarray:
    """Read cells as float64, with NaN for any that is no number."""
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    cells = pc.utf8_trim_whitespace(cells)
    commas = cells.filter(pc.match_substring_regex(cells, r"^[+-]?[0-9.]*,[0-9,.]+$"))
    if pc.match_substring_regex(commas, r"^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?$").false_count:
        # They are decimal commas, beside which points mark thousands.
        cells = pc.replace_substring(pc.replace_substring_regex(cells, r"\.([0-9]{3})\b", r"\1"), ",", ".")
    cells = pc.replace_substring(cells, ",", "")
    cells = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None)
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def as_days(cells: pa.Array) -> np.ndarray:
    """Read dates as days since 1970, with NaN for any other cell. The order that fits most of them counts."""
    day, *clock = pc.extract_regex(cells.cast(pa.large_string()), _DATE).flatten()
    day = day.dictionary_encode()
    spelled = pc.replace_substring_regex(day.dictionary, "[/.]", "-")
    forms = _DAYS[:1] if pc.any(pc.match_substring_regex(spelled, "^[0-9]{4}")).as_py() else _DAYS[1:]
    readings = (pc.strptime(spelled, form, "s", error_is_null=True) for form in forms)
    seconds = min(readings, key=lambda one: one.null_count).cast(pa.int64()).take(day.indices)
    hours, minutes = (np.nan_to_num(as_numbers(part)) for part in clock)
    return as_numbers(seconds) / 86_400 + hours / 24 + minutes / 1440
