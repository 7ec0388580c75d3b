"""The nodes, edges and attributes of other libraries' graphs. None of those libraries is imported."""

import os
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.ingest.formats.arrays import of_matrix
from labelcover.ingest.formats.graphs import weights
from labelcover.ingest.formats.parsed import Parsed
from labelcover.messages import quoted
from labelcover.runtime.errors import BadInput


def parse(graph: Any, weight: Any) -> tuple[dict[str, Any], Parsed]:
    """The graph's own nodes by their ids, in its order, and its edges.

    `weight` names their weights, or has one for each, or is None.
    """
    name = weight if isinstance(weight, str) else None if weight is None else "<weights>"
    if sparse.issparse(graph):
        if graph.ndim != 2:
            raise BadInput(
                f"An adjacency matrix has two dimensions, but this one has the shape {graph.shape}."
            )
        if not isinstance(weight, str | None):
            raise BadInput(
                "A matrix's weights are its entries. Set `weight_column` to any name, to use them."
            )
        return by_id(list(range(max(graph.shape)))), of_matrix(graph, "`graph`", name)

    nodes, edges, values = _parts(graph, weight if isinstance(weight, str) else None)
    known = by_id(nodes)
    parsed = Parsed(pa.array(list(known), pa.large_string()), edges[:, 0], edges[:, 1])
    parsed.ordered = _is(graph, "igraph") or _is(graph, "networkx") or is_data(graph)
    if is_frame(graph):
        parsed.ends = [one for one in graph.columns if isinstance(one, str) and one != name]
    if name:
        values = plain(values if isinstance(weight, str) else weight)
        if not isinstance(values, list) or len(values) != len(edges):
            raise BadInput(f"`weight_column` needs one number for each of the {len(edges):,} edges.")

        def place(edge: int) -> str:
            return f"edge {edge + 1:,} ({quoted(parsed.ids.take(edges[edge]).to_pylist())})"

        parsed.weights = weights.of_values(values, name, place)
    return known, parsed


def by_id(nodes: list[Any]) -> dict[str, Any]:
    known = {str(node): node for node in nodes}
    if not nodes:
        raise BadInput("The graph has no nodes.")
    if len(known) < len(nodes):
        last = {str(node): at for at, node in enumerate(nodes)}
        alike = [str(node) for at, node in enumerate(nodes) if last[str(node)] != at]
        raise BadInput(f"Ids are compared as text, and several nodes read {quoted(alike)}. Rename them.")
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
        raise BadInput(
            "A `HeteroData` is not read. Give one relation's `edge_index.T` with `two_mode`, or call "
            "`to_homogeneous()`."
        )
    if isinstance(graph, str | os.PathLike):
        raise BadInput("`graph` is a path. Load the graph first, or run `labelcover recommend FILE`.")

    values = None
    if weight and is_frame(graph):
        graph, values = graph.drop(columns=_named(weight, list(graph.columns))), graph[weight]
    elif weight and isinstance(graph, Iterable):
        rows = plain(graph) if hasattr(graph, "__array__") else list(graph)
        values = [row[2].get(weight) if _has_attributes(row) else [*row[2:3], None][0] for row in rows]
        graph = [
            [int(end) if isinstance(end, float) and end.is_integer() else end for end in row[:2]]
            for row in rows
        ]
    return *_of_pairs(graph), values


def _of_pairs(graph: Any) -> tuple[list[Any], np.ndarray]:
    if not hasattr(graph, "__array__") and isinstance(graph, Iterable):
        graph = np.array([edge[:2] if _has_attributes(edge) else edge for edge in graph], dtype=object)
    ends = np.asarray(graph)
    if ends.ndim != 2 or ends.shape[1] != 2:
        raise BadInput(
            "Give an igraph, NetworkX or PyTorch Geometric graph, a SciPy sparse matrix, a data frame with "
            f"its `text_column`, or pairs of ids with the shape (m, 2), not {ends.shape}. Transpose an "
            "`edge_index`; wrap a dense matrix in `scipy.sparse.csr_array`."
        )
    whole = int | np.integer
    if ends.dtype.kind not in "iuU":
        if odd := [end for end in ends.flat if not isinstance(end, str | whole)]:
            remedy = " For a data frame of texts, set `text_column`." * is_frame(graph)
            raise BadInput(
                f"A node id is a string or an integer, not {odd[0]!r}. Convert the array first.{remedy}"
            )
        ends = ends if all(isinstance(end, whole) for end in ends.flat) else ends.astype(str)
    nodes, places = np.unique(ends, return_inverse=True)
    return nodes.tolist(), _pairs(places)


def _edge_index(data: Any) -> np.ndarray:
    if data.edge_index is None:
        if "adj_t" in data or "adj" in data:
            raise BadInput("This `Data` has no `edge_index`. Give it as it was before `ToSparseTensor`.")
        return _pairs([])
    ends = array(data.edge_index)
    if ends.ndim != 2 or len(ends) != 2 or (ends.size and not 0 <= ends.min() <= ends.max() < data.num_nodes):
        raise BadInput(f"`edge_index` must be two rows of numbers from 0 to {data.num_nodes - 1:,}.")
    return _pairs(ends.T)


def _of_data(data: Any, name: str) -> Any:
    values = data[_named(name, list(data.keys()))]
    return values[:, 0] if getattr(values, "shape", ())[1:] == (1,) else values


def _named(weight: str, names: list[Any]) -> str:
    if weight not in names:
        has = quoted(list(map(str, names)), 20) or "no attributes"
        raise BadInput(f"`weight_column` is {quoted([weight])}, but the graph has {has}.")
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
