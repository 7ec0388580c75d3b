"""The nodes, edges and attributes of other libraries' graphs. None of those libraries is imported."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph.cells import is_plain
from labelcover.ingest.formats import weights
from labelcover.ingest.formats.arrays import EDGE_ARRAYS, edge_columns, of_matrix
from labelcover.ingest.formats.graphs.edgecells import Attributes
from labelcover.ingest.formats.graphs.endnames import named_ends
from labelcover.ingest.formats.graphs.twomode import names_two_kinds
from labelcover.ingest.formats.parsed import MOST_EDGE_COLUMNS, Parsed
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.values import stored
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput


def parse(graph: Any, weight: Any) -> tuple[dict[str, Any], Parsed]:
    """The graph's own nodes by their ids, in its order, and its edges.

    `weight` names their weights, or has one for each, or is None.
    """
    name = weight if isinstance(weight, str) else None if weight is None else "<weights>"
    if sparse.issparse(graph):
        if graph.ndim != 2:
            raise BadInput("adjacency_not_matrix", shape=graph.shape)
        if not isinstance(weight, str | None):
            raise BadInput("matrix_given_weights")
        return by_id(list(range(max(graph.shape)))), of_matrix(graph, "`graph`", name)

    if isinstance(graph, Iterator):
        graph = list(graph)
    nodes, edges, values = _parts(graph, weight if isinstance(weight, str) else None)
    known = by_id(nodes)
    parsed = Parsed(pa.array(list(known), pa.large_string()), edges[:, 0], edges[:, 1])
    parsed.ordered = _is(graph, "igraph") or _is(graph, "networkx") or is_data(graph)
    if _is(graph, "igraph") or _is(graph, "networkx"):
        parsed.directed = graph.is_directed()
    if is_frame(graph):
        parsed.ends = [one for one in end_columns(graph, name) if isinstance(one, str)]
    _add_edge_data(parsed, graph, name)
    if name:
        values = plain(values if isinstance(weight, str) else weight)
        if not isinstance(values, list) or len(values) != len(edges):
            raise BadInput("weights_of_other_length", count=len(edges))

        def place(edge: int) -> str:
            return f"edge {edge + 1:,} ({quoted(parsed.ids.take(edges[edge]).to_pylist())})"

        parsed.weights = weights.of_values(values, name, place)
        if name not in parsed.edge_data:
            parsed.edge_data[name] = pa.array(parsed.weights)
    return known, parsed


def by_id(nodes: list[Any]) -> dict[str, Any]:
    known = {str(node): node for node in nodes}
    if not nodes:
        raise BadInput("graph_without_nodes")
    if len(known) < len(nodes):
        last = {str(node): at for at, node in enumerate(nodes)}
        alike = [str(node) for at, node in enumerate(nodes) if last[str(node)] != at]
        raise BadInput("nodes_read_alike", ids=alike)
    return known


def _parts(graph: Any, weight: str | None) -> tuple[list[Any], np.ndarray, Any]:
    """The nodes, each edge as a pair of places among them, and each edge's attribute `weight`."""
    if _is(graph, "igraph"):
        names = graph.vs["name"] if "name" in graph.vs.attributes() else []
        distinct = None not in names and len(set(map(str, names))) == graph.vcount()
        values = graph.es[_named(weight, graph.es.attributes())] if weight else None
        return names if distinct else list(range(graph.vcount())), _pairs(graph.get_edgelist()), values
    if _is(graph, "networkx"):
        place = {node: at for at, node in enumerate(graph)}
        values = [value for *_, value in graph.edges(data=weight)] if weight else None
        return list(place), _pairs([(place[a], place[b]) for a, b in graph.edges()]), values
    if is_data(graph):
        return list(range(graph.num_nodes or 0)), _edge_index(graph), weight and _of_data(graph, weight)
    if _is(graph, "torch_geometric.data", "HeteroData"):
        raise BadInput("hetero_data_not_read")
    if isinstance(graph, str | os.PathLike):
        raise BadInput("graph_is_path")

    values = None
    if is_frame(graph):
        values = graph[_named(weight, list(graph.columns))] if weight else None
        graph = graph.loc[:, end_columns(graph, weight)] if graph.columns.is_unique else graph
    elif weight and isinstance(graph, Iterable):
        rows = plain(graph) if hasattr(graph, "__array__") else list(graph)
        values = [row[2].get(weight) if _has_attributes(row) else [*row[2:3], None][0] for row in rows]
        graph = [
            [int(end) if isinstance(end, float) and end.is_integer() else end for end in row[:2]]
            for row in rows
        ]
    return *_of_pairs(graph), values


def end_columns(frame: Any, weight: str | None = None) -> list[Any]:
    """Find the two columns that are named as an edge's ends. Without such, give all but the weights."""
    names = [name for name in frame.columns if name != weight]
    keys = [key(str(name)) for name in names]
    if pairs := named_ends(keys):
        return [names[keys.index(end)] for end in pairs[0]]
    return names[:2] if names_two_kinds(keys[:2]) else names


def _add_edge_data(parsed: Parsed, graph: Any, weight: str | None) -> None:
    if is_data(graph):
        for name in (name for name in EDGE_ARRAYS if name in graph):
            parsed.edge_data |= edge_columns(name, np.asarray(array(graph[name])), len(parsed.sources))
    elif is_frame(graph):
        ends = end_columns(graph, weight)
        for name in [name for name in graph.columns if name not in ends][:MOST_EDGE_COLUMNS]:
            with suppress(pa.ArrowException, TypeError, OverflowError):
                if is_plain((cells := stored(pa.array(graph[name], from_pandas=True))).type):
                    parsed.edge_data[str(name)] = cells
    elif not hasattr(graph, "__array__"):
        found = Attributes(weight)
        for edge, attributes in enumerate(_edge_attributes(graph)):
            for name, value in attributes.items():
                found.set(edge, str(name), value.item() if isinstance(value, np.generic) else value)
        found.add_to(parsed, "`graph`")


def _edge_attributes(graph: Any) -> Iterable[dict[Any, Any]]:
    if _is(graph, "igraph"):
        return (edge.attributes() for edge in graph.es) if graph.es.attributes() else ()
    edges = graph.edges(data=True) if _is(graph, "networkx") else graph
    return (edge[2] if _has_attributes(edge) else {} for edge in edges)


def _of_pairs(graph: Any) -> tuple[list[Any], np.ndarray]:
    if not hasattr(graph, "__array__") and isinstance(graph, Iterable):
        graph = np.array([edge[:2] if _has_attributes(edge) else edge for edge in graph], dtype=object)
    ends = np.asarray(graph)
    if ends.ndim != 2 or ends.shape[1] != 2:
        raise BadInput("graph_of_unknown_kind", shape=ends.shape)
    whole = int | np.integer
    if ends.dtype.kind not in "iuU":
        if odd := [end for end in ends.flat if not isinstance(end, str | whole)]:
            if is_frame(graph):
                raise BadInput("frame_not_pairs", value=odd[0])
            raise BadInput("pair_end_not_id", value=odd[0])
        ends = ends if all(isinstance(end, whole) for end in ends.flat) else ends.astype(str)
    nodes, places = np.unique(ends, return_inverse=True)
    return nodes.tolist(), _pairs(places)


def _edge_index(data: Any) -> np.ndarray:
    if data.edge_index is None:
        if "adj_t" in data or "adj" in data:
            raise BadInput("data_without_edge_index")
        return _pairs([])
    ends = array(data.edge_index)
    if ends.ndim != 2 or len(ends) != 2 or (ends.size and not 0 <= ends.min() <= ends.max() < data.num_nodes):
        raise BadInput("edge_index_out_of_range", last=data.num_nodes - 1)
    return _pairs(ends.T)


def _of_data(data: Any, name: str) -> Any:
    values = data[_named(name, list(data.keys()))]
    return values[:, 0] if getattr(values, "shape", ())[1:] == (1,) else values


def _named(weight: str, names: list[Any]) -> str:
    if not names:
        raise BadInput("edges_without_attributes", name=weight)
    if weight not in names:
        raise BadInput("unknown_edge_attribute", name=weight, attributes=names)
    return weight


def attribute(graph: Any, name: str) -> list[Any] | None:
    """Each node's, in the graph's own order. None if the nodes have no such attribute."""
    if _is(graph, "igraph") and name in graph.vs.attributes():
        return graph.vs[name]
    if _is(graph, "networkx") and any(name in data for data in graph.nodes.values()):
        return [data.get(name) for data in graph.nodes.values()]
    if is_data(graph) and name in graph:
        return plain(_of_data(graph, name))
    return None


def array(given: Any) -> Any:
    """A torch tensor as a NumPy array or a SciPy matrix. Anything else stays as it is."""
    if not _is(given, "torch", "Tensor"):
        return given
    given = given.detach().cpu()
    given = given.double() if given.is_floating_point() and given.element_size() < 4 else given
    if given.layout == sys.modules["torch"].strided:
        return given.numpy()
    entries = given.to_sparse_coo().coalesce()
    return sparse.coo_array((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(given.shape))


def plain(given: Any) -> Any:
    """An array, a tensor, a Series or one of their cells, in Python's own lists and values."""
    if hasattr(given, "tolist"):
        return given.tolist()
    return list(map(plain, given)) if isinstance(given, list) else given


def is_frame(given: Any) -> bool:
    return _is(given, "pandas", "DataFrame")


def is_data(given: Any) -> bool:
    return _is(given, "torch_geometric.data", "Data")


def _has_attributes(edge: Any) -> bool:
    """As in NetworkX's `edges(data=True)`."""
    return isinstance(edge, tuple) and len(edge) == 3 and isinstance(edge[2], dict)


def _is(given: Any, library: str, kind: str = "Graph") -> bool:
    return library in sys.modules and isinstance(given, getattr(sys.modules[library], kind))


def _pairs(edges: Any) -> np.ndarray:
    return np.asarray(edges, np.int32).reshape(-1, 2)
