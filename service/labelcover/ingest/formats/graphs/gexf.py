"""GEXF, as Gephi and NetworkX write it."""

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.collector import Collector
from labelcover.ingest.formats.graphs.xmlwalk import typed, walk
from labelcover.ingest.formats.parsed import Parsed


def read_gexf(content: Content, weight: str | None) -> Parsed:
    graph = Collector(content, weight)
    graph.edge_defaults["weight"] = 1  # Gephi leaves out a weight of 1.
    edge_columns: dict[str, tuple[str, str]] = {}
    columns: dict[str, tuple[str, str]] = {}
    defaults: dict[tuple[str, str], str] = {}
    node, of_nodes, column = -1, False, ("", "")
    open_nodes: list[int] = []

    def start(tag: str, parent: str, attributes: dict[str, str], line: int) -> bool:
        nonlocal node, of_nodes, column
        if tag == "edge" and parent == "edges":
            graph.edge(attributes.get("source"), attributes.get("target"), line)
            if "type" in attributes:
                graph.edge_direction(attributes["type"] == "directed")
            for name, value in attributes.items():
                if name not in ("id", "source", "target", "type") or graph.edge_attributes.is_weight(name):
                    graph.edge_attribute(name, typed(value, "double") if name == "weight" else value)
        elif tag == "graph":
            graph.directed = attributes.get("defaultedgetype") == "directed"
        elif tag == "node" and parent == "nodes":
            node = graph.node(attributes.get("id"), line)
            open_nodes.append(node)
            if "label" in attributes:
                graph.attribute(node, "label", attributes["label"])
        elif tag == "attvalues":
            node = open_nodes[-1] if parent == "node" and open_nodes else -1
        elif tag == "attvalue" and parent != "edge" and node >= 0:
            key = attributes.get("for") or attributes.get("id", "")
            title, kind = columns.get(key, (key, "string"))
            graph.attribute(node, title, typed(attributes.get("value", ""), kind))
        elif tag == "attvalue":
            key = attributes.get("for") or attributes.get("id", "")
            title, kind = edge_columns.get(key, (key, "string"))
            if title != "networkx_key":
                graph.edge_attribute(title, typed(attributes.get("value", ""), kind))
        elif tag == "attributes":
            of_nodes = attributes.get("class", "node") == "node"
        elif tag == "attribute":
            key = attributes.get("id", "")
            column = attributes.get("title", key), attributes.get("type", "string")
            (columns if of_nodes else edge_columns)[key] = column
        return tag == "default" and parent == "attribute"

    def default(value: str) -> None:
        if of_nodes:
            defaults[column] = value
        else:
            graph.edge_defaults[column[0]] = typed(value, column[1])

    walk(content, "gexf", start, default, open_nodes)
    for (title, kind), value in defaults.items():
        graph.default(title, typed(value, kind))
    return graph.finish()
