"""Which node each row of features belongs to. Every guess adds to the rows' warnings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.ingest import sameness
from labelcover.ingest.formats.ids import NO_IDS, counted, counts_rows
from labelcover.ingest.formats.nodes.features import FeatureRows
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput


def as_nodes(rows: FeatureRows, name: str, base: Graph | None, next_number: int) -> pa.LargeStringArray:
    """The ids of rows that are themselves the nodes, as a new graph or as an addition to `base`."""
    count = rows.matrix.shape[0]
    if rows.ids is not None and not (base and rows.numbered):
        return rows.ids
    if base is None:
        return counted(0, count)
    if not (next_number or counts_rows(base.ids)):
        raise BadInput("added_rows_need_ids", file=name)
    return sameness.ids_of_rows(base, {}, None, rows.matrix, count, next_number)


def without_edges(rows: FeatureRows, name: str, ids: pa.Array, old: int) -> pa.LargeStringArray:
    """The nodes that only the features name, in the layouts that have no other list of nodes."""
    count = rows.matrix.shape[0]
    if count <= len(ids) or len(ids) <= old:
        return NO_IDS
    numberings = [counted(first, count) for first in (0, 1)]
    if rows.ids is not None:  # DGL numbers its nodes, and LINQS ends each row with a class.
        numbered = any(not pc.is_in(rows.ids, numbers).false_count for numbers in numberings)
        numberings = [rows.ids] if numbered or rows.ends_in_class else []
    elif not rows.is_array and np.array_equal(rows.matrix[0], np.arange(rows.matrix.shape[1])):
        return NO_IDS  # That row may be pandas' header, which would move all others by one.
    every = next((every for every in numberings if not pc.is_in(ids, every).false_count), NO_IDS)
    extra = every.filter(pc.invert(pc.is_in(every, ids)))
    if len(extra):
        rows.warnings.append(Message("features_add_nodes", file=name, rows=count, nodes=len(ids), ids=extra))
    return extra


def to_nodes(
    rows: FeatureRows,
    name: str,
    ids: pa.Array,
    old: int,
    listed: np.ndarray | None,
    by_table: bool,
    partial: bool,
) -> np.ndarray:
    """Positions among `ids`, of which the first `old` are an earlier version's.

    `listed` is the order that a node table gave (`by_table`), or that the graph file declared.
    With `partial`, numbered rows may end before the nodes do.
    """
    if rows.ids is None:
        if listed is None:
            return _by_number(rows, name, ids, old, partial)
        # An array is meant to follow a node table. Anything else could as well follow the nodes' numbers.
        promised = by_table and rows.is_array
        return _in_order(rows, name, ids, listed, promised)

    found = pc.index_in(rows.ids, ids)
    if rows.numbered and listed is not None and len(listed) == len(found):
        if found.null_count or not np.array_equal(np.sort(found.to_numpy()), np.sort(listed)):
            return _in_order(rows, name, ids, listed, promised=False)
        if not np.array_equal(found.to_numpy(), listed):
            raise BadInput("row_numbers_or_ids", file=name)
    if found.null_count:
        raise BadInput("features_of_unknown_nodes", file=name, ids=rows.ids.filter(found.is_null()))
    return found.to_numpy()


def _in_order(rows: FeatureRows, name: str, ids: pa.Array, listed: np.ndarray, promised: bool) -> np.ndarray:
    count, order = rows.matrix.shape[0], ids.take(listed)
    if count != len(listed):
        raise BadInput("rows_unlike_listed_nodes", file=name, rows=count, nodes=len(listed))
    for numbers in () if promised else (counted(first, count) for first in (0, 1)):
        if not order.equals(numbers) and not pc.is_in(order, numbers).false_count:
            rows.warnings.append(Message("rows_taken_as_listed", file=name, ids=order))
    return listed


def _by_number(rows: FeatureRows, name: str, ids: pa.Array, old: int, partial: bool) -> np.ndarray:
    count, n = rows.matrix.shape[0], len(ids)
    if count == 1 == n - old:
        return np.array([old])
    from_start = count == n or (partial and not old)
    for first in (0, 1) if from_start else (old, old + 1) if count == n - old else ():
        if not (found := pc.index_in(counted(first, count), ids)).null_count:
            rows.warnings.append(
                Message("rows_taken_by_number", file=name, first=first, last=first + count - 1)
            )
            return found.to_numpy()
    if count < n - old and not partial:
        raise BadInput("too_few_rows_without_ids", file=name, rows=count, nodes=n)
    raise BadInput("rows_without_ids", file=name, rows=count, nodes=n)
