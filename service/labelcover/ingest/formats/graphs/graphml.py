"""GraphML, as NetworkX, igraph, Gephi, yEd and Neo4j write it."""

import re
from dataclasses import dataclass

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.collector import Collector
from labelcover.ingest.formats.graphs.xmlwalk import typed, walk
from labelcover.ingest.formats.parsed import Parsed
from labelcover.runtime.errors import BadInput

_is_counter = re.compile(r"n[0-9]+(::n[0-9]+)*").fullmatch


@dataclass
class _Key:
    name: str
    kind: str = "string"
    default: str | None = None
    shown: bool = True
    is_drawing: bool = False


_EDGE = -1
"""The owner of an edge's attribute."""


def read_graphml(content: Content, weight: str | None) -> Parsed:
    graph = Collector(content, weight)
    keys: dict[str, _Key] = {}
    edge_keys: dict[str, _Key] = {}
    graphs = 0
    open_nodes: list[int] = []
    key = _Key("")
    waiting: list[tuple[int | None, _Key]] = []  # The open elements whose text we want. None: a default.

    def start(tag: str, parent: str, attributes: dict[str, str], line: int) -> bool:
        nonlocal key, graphs
        if tag == "edge" and parent == "graph":
            graph.edge(attributes.get("source"), attributes.get("target"), line)
            if "directed" in attributes:
                graph.edge_direction(attributes["directed"] in ("true", "1"))
        elif tag == "node" and parent == "graph":
            open_nodes.append(graph.node(attributes.get("id"), line))
        elif tag == "data" and parent == "node" and open_nodes:
            name = attributes.get("key", "")
            waiting.append((open_nodes[-1], keys.get(name) or _Key(name)))
            return True
        elif tag == "data" and parent == "edge":
            name = attributes.get("key", "")
            waiting.append((_EDGE, edge_keys.get(name) or _Key(name)))
            return True
        elif tag == "NodeLabel" and waiting and open_nodes:  # yEd keeps a node's text inside its drawing.
            waiting.append((open_nodes[-1], _Key("label")))
            return True
        elif tag == "key":
            name = attributes.get("id", "")
            is_drawing = "yfiles.type" in attributes
            shown = attributes.get("for", "all") in ("node", "all") and not is_drawing
            key = _Key(
                attributes.get("attr.name", name),
                attributes.get("attr.type", "string"),
                None,
                shown,
                is_drawing,
            )
            if shown or name not in keys:
                keys[name] = key
            if attributes.get("for", "all") in ("edge", "all"):
                edge_keys[name] = key
        elif tag == "default" and parent == "key":
            waiting.append((None, key))
            return True
        elif tag == "hyperedge":
            raise BadInput("hyperedge", place=graph.place(line))
        elif tag == "graph" and parent == "graphml":
            if (graphs := graphs + 1) > 1:
                raise BadInput("second_graph", place=graph.place(line))
            graph.directed = {"directed": True, "undirected": False}.get(attributes.get("edgedefault", ""))
        return False

    def text(value: str) -> None:
        owner, key = waiting.pop()
        if owner is None:
            key.default = value
        elif owner == _EDGE:
            if not key.is_drawing:
                graph.edge_attribute(key.name, typed(value, key.kind))
        elif key.shown and value.strip():
            graph.attribute(owner, key.name, typed(value, key.kind))

    walk(content, "graphml", start, text, open_nodes)
    for key in keys.values():
        if key.shown and key.default:
            graph.default(key.name, typed(key.default, key.kind))
    graph.edge_defaults = {
        key.name: typed(key.default, key.kind) for key in edge_keys.values() if key.default
    }
    return graph.finish(("name", "label") if all(map(_is_counter, graph.numbers)) else ())
