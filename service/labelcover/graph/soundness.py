"""Checking a graph that we did not make just now. Kernels check no index, so a wrong one is no mere error."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from labelcover.graph.build import buffers, build
from labelcover.graph.core import Features, Graph
from labelcover.graph.edges import edge_table, ends_of


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def are_below(nodes: np.ndarray, count: int, least: int = 0) -> bool:
    """Tell whether these are whole numbers from `least` up to, but without, `count`."""
    return nodes.dtype.kind in "iu" and bool(((least <= nodes) & (nodes < count)).all())


def checked(graph: Graph) -> Graph:
    """Raise `ValueError` unless it is in the canonical form. The columns of its edges are coded anew."""
    n, entries = graph.n, (len(graph.indices),)
    graph.ids.validate(full=True)
    require(n and not graph.ids.null_count and len(graph.ids.unique()) == n, "its ids are not distinct")
    require(buffers(graph.ids)[1].all(), "an id has a NUL")
    require(
        graph.indptr.dtype == graph.indices.dtype == graph.component.dtype == np.int32,
        "an array is not int32",
    )
    adjacency = graph.adjacency()
    adjacency.check_format(full_check=True)
    made = build(graph.ids, *graph.edges()).graph
    is_same = (
        np.array_equal(getattr(made, one), getattr(graph, one)) for one in ("indptr", "indices", "component")
    )
    require(made.ids.equals(graph.ids) and all(is_same), "its nodes and edges are not in order")

    for rows in (graph.features, graph.extra_features, graph.words):
        require(rows is None or _are_features(rows, n), "its features do not fit its nodes")
    require(graph.data is None or len(graph.data) == n, "its table does not fit its nodes")
    require(np.array_equal(np.sort(graph.upload_order), np.arange(n)), "its order is not one of its nodes")
    for nodes in (graph.listed, graph.sent_edges, graph.featureless, graph.described):
        require(nodes is None or are_below(nodes, n), "it lists a node that it lacks")
    for values in (graph.weights, graph.directions):
        require(
            values is None or (values.shape == entries and np.isfinite(values).all()),
            "its weights do not fit",
        )
    if not (table := graph.edge_table):
        return graph
    ends = ends_of(table.arcs)
    require(
        table.arcs.shape == (len(table.data),) and are_below(np.array(ends), n),
        "its table of edges does not fit",
    )
    require(adjacency[ends].all() and len(table.types) == table.data.num_columns, "its table has other edges")
    coded = edge_table(table.arcs, table.columns)
    require(coded and coded.data.column_names == table.data.column_names, "a column of its edges is empty")
    return replace(graph, edge_table=coded and replace(coded, types=table.types))


def _are_features(rows: Features, n: int) -> bool:
    if isinstance(rows, sparse.csr_array):
        rows.check_format(full_check=True)
    values = rows.data if isinstance(rows, sparse.csr_array) else rows
    return (
        rows.ndim == 2
        and rows.shape[0] == n
        and values.dtype == np.float32
        and bool(np.isfinite(values).all())
    )
