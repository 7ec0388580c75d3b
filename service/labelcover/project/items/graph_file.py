"""One version of a graph as a file of arrays."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph.build import buffers
from labelcover.graph.core import Graph
from labelcover.runtime.storage.arrays import Arrays, read_arrays, write_arrays
from labelcover.runtime.storage.blobs import damaged

_OPTIONAL = ("listed", "sent_edges", "terms", "idf", "weights", "featureless", "prefixes", "described")
_SPARSE = ("data", "indices", "indptr")
_FEATURES = {"features": "sparse", "beside": "sparse_beside"}
"""Each matrix of a graph, and what its arrays' names start with where it is sparse."""


def write_graph(path: Path, graph: Graph) -> None:
    arrays: Arrays = {name: getattr(graph, name) for name in ("ids", "indptr", "indices", "component")}
    arrays |= {name: getattr(graph, name) for name in _OPTIONAL if getattr(graph, name) is not None}
    for name, prefix in _FEATURES.items():
        if isinstance(rows := getattr(graph, name), np.ndarray):
            arrays[name] = rows
        elif rows is not None:
            arrays |= {f"{prefix}_{part}": getattr(rows, part) for part in _SPARSE}
            arrays[f"{prefix}_shape"] = np.array(rows.shape)
    if graph.data is not None:
        columns = [column.combine_chunks() for column in graph.data.columns]
        arrays["data"] = pa.StructArray.from_arrays(columns, graph.data.column_names)
    write_arrays(path, arrays)


def read_graph(path: Path) -> Graph:
    arrays = read_arrays(path)
    for name, prefix in _FEATURES.items():
        if f"{prefix}_shape" in arrays:
            parts = tuple(arrays[f"{prefix}_{part}"] for part in _SPARSE)
            arrays[name] = sparse.csr_array(parts, shape=tuple(arrays[f"{prefix}_shape"]))
    if "data" in arrays:
        arrays["data"] = pa.Table.from_struct_array(arrays["data"])
    return Graph(**{field.name: arrays[field.name] for field in fields(Graph) if field.name in arrays})


def validate_graph(path: Path) -> None:
    """Check all that kernels rely on. Damage to features or node data can get past this."""
    try:
        graph = read_graph(path)
        graph.ids.validate(full=True)
        adjacency = graph.adjacency()
        adjacency.check_format(full_check=True)
        if isinstance(graph.features, sparse.csr_array):
            graph.features.check_format(full_check=True)
        sound = (
            adjacency.has_canonical_format
            and np.array_equal(np.bincount(graph.indices, minlength=graph.n), graph.degrees)
            and 0 <= graph.component.min() <= graph.component.max() < graph.n
            and buffers(graph.ids)[1].all()
            and (graph.weights is None or len(graph.weights) == len(graph.indices))
        )
    except (ValueError, KeyError, TypeError, IndexError):
        sound = False
    if not sound:
        raise damaged(path.name)
