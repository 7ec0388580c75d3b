"""Data frames and arrays that have a row for each node. pandas is not imported."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.ingest.formats.graphs.endnames import named_ends
from labelcover.ingest.formats.graphs.twomode import names_two_kinds
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.values import from_values, stored
from labelcover.ingest.options import ReadOptions
from labelcover.ingest.usable import is_nested
from labelcover.library.graphs import is_frame, plain
from labelcover.runtime.errors import BadInput

_ENOUGH_LABELS = 10
"""A column that agrees with so many labels is where they came from."""


def is_table(graph: Any, labels: Any, options: ReadOptions) -> bool:
    """Tell a frame of nodes from one of edges, which has two columns or names its ends."""
    if not is_frame(graph):
        return False
    names = list(map(str, graph.columns))
    if options.text_column is not None or "text" in names or options.feature_columns:
        return True
    could_be_ids = [key(str(name)) for name, own in graph.items() if not _is_measured(own)]
    if options.weight_column is not None or options.two_mode or named_ends(could_be_ids):
        return False
    if options.id_column is not None or (isinstance(labels, str) and labels in names):
        return True
    return len(names) != 2 and not (len(names) == 3 and names_two_kinds(names[:2]))


def _is_measured(series: Any) -> bool:
    """Tell fractions and times, which name no nodes, though they may be called `x1` or `start`."""
    return series.dtype.kind in "mM" or (series.dtype.kind == "f" and bool((series % 1 > 0).any()))


def is_matrix(graph: Any, options: ReadOptions) -> bool:
    """Tell an array of features from pairs, weighted pairs, an `edge_index` and an adjacency matrix."""
    if not isinstance(graph, np.ndarray) or graph.ndim != 2 or graph.dtype.kind not in "biuf":
        return False
    rows, width = graph.shape
    may_be_weighted = width == 3 and not (graph[:, :2] % 1).any()
    return not (2 in (rows, width) or rows == width or may_be_weighted or options.weight_column is not None)


def is_mixed(features: Any, labels: Any, options: ReadOptions) -> bool:
    """Tell whether `features` is a frame to read column by column, and not as a matrix."""
    if not is_frame(features):
        return False
    if options.feature_columns or label_name(labels) in list(features.columns):
        return True
    return any(kind.kind not in "biuf" for kind in features.dtypes)


def column(frame: Any, field: str, name: Any) -> Any:
    if list(frame.columns).count(name) != 1:
        raise BadInput("unknown_frame_column", field=field, name=str(name), columns=frame.columns)
    return frame[name]


def cells(series: Any) -> list[Any]:
    """With None for each of pandas' missing values."""
    return [
        None if is_missing else cell for cell, is_missing in zip(series.tolist(), series.isna(), strict=True)
    ]


def as_arrow(frame: Any, wanted: Collection[str] | None = None) -> dict[str, pa.Array]:
    """Give a frame's columns in their own types. Those that are not `wanted` are left blank."""
    names = list(map(str, frame.columns))
    if twice := [name for at, name in enumerate(names) if name in names[:at] and wanted is None]:
        raise BadInput("frame_columns_repeat", columns=twice)
    return {
        name: _typed(frame.iloc[:, at])
        if wanted is None or name in wanted
        else pa.nulls(len(frame), pa.large_string())
        for at, name in enumerate(names)
    }


def _typed(series: Any) -> pa.Array:
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
        typed = stored(pa.chunked_array([pa.array(series, from_pandas=True)]).combine_chunks())
        if not is_nested(typed) or pa.types.is_nested(typed.type) or pa.types.is_large_binary(typed.type):
            return typed
    return from_values(cells(series))  # Mixed cells, periods and intervals are their texts.


def label_name(labels: Any) -> str | None:
    """Give the name of the attribute, the column or the Series that the labels are."""
    name = labels if isinstance(labels, str) else getattr(labels, "name", None)
    return name if isinstance(name, str) else None


def label_columns(frame: Any, labels: Any) -> list[str]:
    """Find the columns that the labels are, by their names or by their cells."""
    names: list[Any]
    if isinstance(labels, str):
        names = [labels]
    elif is_frame(labels):
        names = list(labels.columns)
    elif isinstance(labels, Mapping) or hasattr(labels, "dropna"):
        said = {node: plain(label) for node, label in labels.items() if plain(label) is not None}
        rows = frame[frame.index.isin(list(said))]
        theirs = [_spelled(said[node]) for node in rows.index]
        names = [getattr(labels, "name", None)]
        if len(theirs) >= _ENOUGH_LABELS and len({*theirs}) > 1:
            names += [name for name, own in rows.items() if list(map(_spelled, own.tolist())) == theirs]
    else:
        return []
    return [str(name) for name in frame.columns if name in names]


def _spelled(label: Any) -> str:
    """pandas turns a column of whole numbers into fractions once it has a blank."""
    return str(label).removesuffix(".0")
