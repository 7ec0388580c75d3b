"""One version of a graph as a file of arrays."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph.core import Graph
from labelcover.graph.edges import EdgeTable
from labelcover.runtime.storage.arrays import Arrays, read_arrays, write_arrays

_OPTIONAL = ("listed", "sent_edges", "weights", "directions", "featureless", "prefixes", "described")
_SPARSE = ("data", "indices", "indptr")
_FEATURES = {
    "features": ("features", "sparse"),
    "extra_features": ("beside", "sparse_beside"),
    "words": ("words", "sparse_words"),
}
"""Each matrix of a graph, with its name in the file, and the start of its arrays' names if it is sparse."""


def write_graph(path: Path, graph: Graph) -> None:
    write_arrays(path, as_arrays(graph))


def read_graph(path: Path) -> Graph:
    return from_arrays(read_arrays(path))


def as_arrays(graph: Graph) -> Arrays:
    arrays: Arrays = {name: getattr(graph, name) for name in ("ids", "indptr", "indices", "component")}
    arrays |= {name: getattr(graph, name) for name in _OPTIONAL if getattr(graph, name) is not None}
    for name, (dense, prefix) in _FEATURES.items():
        if isinstance(rows := getattr(graph, name), np.ndarray):
            arrays[dense] = rows
        elif rows is not None:
            arrays |= {f"{prefix}_{part}": getattr(rows, part) for part in _SPARSE}
            arrays[f"{prefix}_shape"] = np.array(rows.shape)
    if graph.vocabulary:
        arrays["terms"], arrays["idf"] = graph.vocabulary
    if graph.data is not None:
        arrays["data"] = _as_struct(graph.data)
    if table := graph.edge_table:
        arrays |= {
            "arcs": table.arcs,
            "edge_data": _as_struct(table.data),
            "edge_types": pa.array(table.types),
        }
    return arrays


def _as_struct(table: pa.Table) -> pa.StructArray:
    return pa.StructArray.from_arrays(
        [column.combine_chunks() for column in table.columns], table.column_names
    )


def from_arrays(arrays: dict[str, Any]) -> Graph:
    for name, (dense, prefix) in _FEATURES.items():
        arrays[name] = arrays.get(dense)
        if f"{prefix}_shape" in arrays:
            parts = tuple(arrays[f"{prefix}_{part}"] for part in _SPARSE)
            arrays[name] = sparse.csr_array(parts, shape=tuple(arrays[f"{prefix}_shape"]))
    if "terms" in arrays:
        arrays["vocabulary"] = arrays["terms"], arrays["idf"]
    if "data" in arrays:
        arrays["data"] = pa.Table.from_struct_array(arrays["data"])
    if "arcs" in arrays:
        cells = pa.Table.from_struct_array(arrays["edge_data"])
        arrays["edge_table"] = EdgeTable(arrays["arcs"], cells, arrays["edge_types"].to_pylist())
    return Graph(**{field.name: arrays[field.name] for field in fields(Graph) if field.name in arrays})
