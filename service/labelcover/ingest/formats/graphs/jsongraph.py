"""Graphs in JSON: node-link (NetworkX, D3, vis.js, graphology), Cytoscape, and plain lists of edges."""

from collections.abc import Sequence
from typing import Any

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.collector import Collector
from labelcover.ingest.formats.graphs.endnames import named_ends
from labelcover.ingest.formats.graphs.jsonedges import attributes_of, id_text
from labelcover.ingest.formats.jsontext import read_json
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.formats.tables import layout
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_ENDS = [("source", "target"), ("from", "to"), ("src", "dst"), ("Source", "Target"), ("start", "end")]
_CYTOSCAPE_OWN = {"SUID", "selected"}
_EDGES_OWN = {"id", "key", "group", "source", "target", *_CYTOSCAPE_OWN}
_OF_NODES = {"edge_index", "x", "y", "pos", "nodes", "labels", "train_mask", "val_mask", "test_mask"}
"""What stands beside an `edge_index`, and may by chance be as long."""


Ends = list[tuple[str, str]]
"""The pairs of keys that may hold an edge's ends, the likeliest first."""


def read_json_graph(
    content: Content, weight: str | None, source: str | None = None, target: str | None = None
) -> Parsed:
    document = read_json(content)[0]
    given = [(source or a, target or b) for a, b in _ENDS if source or target]
    nodes, edges = _parts(document, content.name, given + _ENDS + _named(document))
    first = edges[0] if edges and isinstance(edges[0], dict) else document
    ends = given + _ENDS + _named(first)
    used = _first_present(ends, first)
    content.check_edges(len(edges))
    graph = Collector(content, weight, "node")
    if edges == document and _is_two_rows(edges) and len(edges[0]) == 3:
        graph.warnings.append(Message("two_rows_taken_as_edges", file=content.name))
    if given and used not in given:
        graph.warnings.append(Message("end_keys_unused", file=content.name))
    nodes = [_unwrapped(node) if isinstance(node, dict) else {"id": node} for node in nodes]
    key = next((key for key in ("id", "key", "name", "Id") if nodes and key in nodes[0]), None)
    for place, node in enumerate(nodes, 1):
        if key and key not in node:
            raise BadInput("node_without_id", place=graph.place(place), key=key)
        name = _id(node[key], graph, place) if key else str(place - 1)
        number = graph.node(name, place)
        for attribute, value in node.items():
            if attribute != key and attribute not in _CYTOSCAPE_OWN:
                repeats_id = attribute == "value" and str(value) == name  # As NetworkX writes Cytoscape.
                graph.attribute(number, attribute, name if repeats_id else value)

    graph.unit = "edge"
    pairs = [_pair(edge, ends, graph, place) for place, edge in enumerate(edges, 1)]
    names = list(graph.numbers)
    # D3 and early NetworkX name an edge's ends by their positions in the list of nodes.
    positional = pairs and all(type(end) is int and 0 <= end < len(names) for pair in pairs for end in pair)
    if positional and not any(name.isdecimal() for name in names):
        pairs = [(names[a], names[b]) for a, b in pairs]
        graph.warnings.append(Message("ends_taken_as_positions", file=content.name))
    own = {
        *(used or _first_present(ends, first.get("data") if isinstance(first, dict) else None)),
        *_EDGES_OWN,
    }
    for place, (a, b) in enumerate(pairs, 1):
        graph.edge(_id(a, graph, place), _id(b, graph, place), place)
        for attribute, value in _attributes(edges[place - 1], weight).items():
            if attribute not in own or graph.edge_attributes.is_weight(attribute):
                graph.edge_attribute(attribute, value)
    graph.directed = _declared(document)
    parsed = graph.finish()
    parsed.ends = used or _first_present(ends, document)
    return parsed


def _first_present(ends: Ends, item: Any) -> Sequence[str]:
    keys = item if isinstance(item, dict) else ()
    return next(((a, b) for a, b in ends if a in keys and b in keys), ())


def _attributes(edge: Any, weight: str | None) -> dict[str, Any]:
    return _unwrapped(edge) if isinstance(edge, dict) else attributes_of(edge, weight)


def _declared(document: Any) -> bool | None:
    """Read the direction as NetworkX, graphology and the JSON Graph Format declare it."""
    if not isinstance(document, dict):
        return None
    if isinstance(document.get("directed"), bool):
        return document["directed"]
    options, inner = document.get("options"), document.get("graph")
    if isinstance(options, dict) and options.get("type") in ("directed", "undirected"):
        return options["type"] == "directed"
    return inner["directed"] if isinstance(inner, dict) and isinstance(inner.get("directed"), bool) else None


def _named(item: Any) -> Ends:
    """The keys of an object that would be an edge's ends in a table."""
    keys = {layout.key(name): name for name in item} if isinstance(item, dict) else {}
    return [(keys[a], keys[b]) for a, b in named_ends(keys)]


def _parts(document: Any, name: str, ends: Ends) -> tuple[list[Any], list[Any]]:
    """The nodes and the edges, wherever the file's dialect keeps them."""
    if isinstance(document, dict) and not {"nodes", "edges", "links"}.intersection(document):
        document = document.get("elements", document.get("graph", document))
    if _is_two_rows(document) and len(document[0]) > 3:
        document = {"edge_index": document}
    if isinstance(document, list):
        nodes = [item for item in document if _is_node(item)]
        return nodes, [item for item in document if not _is_node(item)]
    if not isinstance(document, dict):
        raise BadInput("json_not_a_graph", file=name, value=document)
    if _is_two_rows(document.get("edge_index")):
        columns = dict(zip(_ENDS[0], document["edge_index"], strict=True))
        document, ends = {key: document[key] for key in document if key not in _OF_NODES} | columns, _ENDS
    elif document.keys() & {"nodes", "edges", "links"}:
        ends = _ENDS
    for source, target in ends:  # pandas' default, which is a table by columns.
        a, b = document.get(source), document.get(target)
        others = {key: cells for key, cells in document.items() if key not in (source, target)}
        if isinstance(a, dict) and isinstance(b, dict) and a.keys() == b.keys():
            others = {
                key: cells
                for key, cells in others.items()
                if isinstance(cells, dict) and 2 * len(cells) >= len(a)
            }
            return [], [[a[row], b[row], {key: cells.get(row) for key, cells in others.items()}] for row in a]
        if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
            others = {
                key: cells
                for key, cells in others.items()
                if isinstance(cells, list) and len(cells) == len(a)
            }
            table = zip(a, b, *others.values(), strict=True)
            return [], [[one, other, dict(zip(others, cells, strict=True))] for one, other, *cells in table]
        if isinstance(a, str | int) and isinstance(b, str | int):  # JSON Lines with one line.
            return [], [document]

    nodes = document.get("nodes", [])
    if isinstance(nodes, dict):  # The JSON Graph Format.
        nodes = [{**(node if isinstance(node, dict) else {}), "id": key} for key, node in nodes.items()]
    keys = [key for key in ("edges", "links", "relationships") if key in document]
    edges: Any = next((document[key] for key in keys if document[key]), [])
    if not isinstance(nodes, list) or not isinstance(edges, list):
        raise BadInput("json_parts_not_lists", file=name)
    if "adjacency" in document:
        try:
            rows = zip(nodes, document["adjacency"], strict=True)
            return nodes, [[node["id"], other["id"], other] for node, others in rows for other in others]
        except (TypeError, KeyError, ValueError):
            raise BadInput("bad_json_adjacency", file=name) from None
    lists = [key for key, value in document.items() if key != "nodes" and value and isinstance(value, list)]
    if not document:
        raise BadInput("json_not_a_graph", file=name, value=document)
    if not keys and (lists or not nodes):
        raise BadInput("json_without_edges", file=name, keys=list(document))
    return nodes, edges


def _is_two_rows(value: Any) -> bool:
    """As PyTorch Geometric's `edge_index` is."""
    return isinstance(value, list) and len(value) == 2 and all(isinstance(row, list) for row in value)


def _is_node(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if item.get("group") in ("nodes", "edges"):
        return item["group"] == "nodes"
    if item.get("type") == "node":  # Neo4j's export.
        return True
    data = item.get("data")
    return isinstance(data, dict) and "id" in data and not ("source" in data and "target" in data)


def _unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    """An element's fields, out of the wrapper that its dialect puts them in."""
    if isinstance(item.get("data"), dict) and "id" not in item:
        return item["data"]
    for wrapper in ("attributes", "properties", "metadata", "data"):
        if isinstance(item.get(wrapper), dict):
            return item[wrapper] | {key: value for key, value in item.items() if key != wrapper}
    return item


def _pair(edge: Any, ends: Ends, graph: Collector, place: int) -> tuple[Any, Any]:
    if isinstance(edge, list) and len(edge) in (2, 3):
        return edge[0], edge[1]
    if isinstance(edge, dict):
        for fields in (edge, edge.get("data", {})):
            if pair := _first_present(ends, fields):
                return fields[pair[0]], fields[pair[1]]
    raise BadInput("json_edge_without_end", place=graph.place(place), edge=edge)


def _id(value: Any, graph: Collector, place: int) -> str:
    if type(value) is int or (type(value) is str and value.isascii()):
        return str(value)
    if isinstance(value, dict):  # D3 swaps an edge's ends for the nodes themselves.
        value = value.get("id", value)
    if isinstance(value, list) and value:  # NetworkX's tuples, named as in its other formats.
        value = str(tuple(value))
    return id_text(value, graph.place(place))
