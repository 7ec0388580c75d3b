"""GEXF, as Gephi and NetworkX write it."""

from labelcover.ingest.formats.content import Content
from labelcover.ingest.formats.graphs.collector import Collector
from labelcover.ingest.formats.graphs.xmlwalk import typed, walk
from labelcover.ingest.formats.parsed import Parsed


def read_gexf(content: Content, weight: str | None) -> Parsed:
    graph = Collector(content, weight)
    graph.default_weight = 1 if graph.is_weight("weight") else None  # Gephi leaves out a weight of 1.
    edge_titles: dict[str, str] = {}
    columns: dict[str, tuple[str, str]] = {}
    defaults: dict[tuple[str, str], str] = {}
    node, of_nodes, column = -1, False, ("", "")
    open_nodes: list[int] = []

    def start(tag: str, parent: str, attributes: dict[str, str], line: int) -> bool:
        nonlocal node, of_nodes, column
        if tag == "edge" and parent == "edges":
            graph.edge(attributes.get("source"), attributes.get("target"), line)
            for name in attributes if weight else ():
                graph.edge_attribute(name, attributes[name])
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
        elif tag == "attvalue" and weight:
            key = attributes.get("for") or attributes.get("id", "")
            graph.edge_attribute(edge_titles.get(key, key), attributes.get("value"))
        elif tag == "attributes":
            of_nodes = attributes.get("class", "node") == "node"
        elif tag == "attribute" and of_nodes:
            key = attributes.get("id", "")
            column = columns[key] = attributes.get("title", key), attributes.get("type", "string")
        elif tag == "attribute":
            edge_titles[attributes.get("id", "")] = attributes.get("title", attributes.get("id", ""))
        return tag == "default" and parent == "attribute" and of_nodes

    def default(value: str) -> None:
        defaults[column] = value

    walk(content, "gexf", start, default, open_nodes)
    for (title, kind), value in defaults.items():
        graph.default(title, typed(value, kind))
    return graph.finish()
