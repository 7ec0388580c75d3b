"""/graphs/{id}/nodes"""

from functools import partial
from typing import Any

import numpy as np

from labelcover.api import access, common, inputs, outputs
from labelcover.api.routing import Routes
from labelcover.labels import sets
from labelcover.labels.consensus import LABEL_STATUSES
from labelcover.project.items import graphs, nodes, search
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import reach
from labelcover.project.votes import labels, rules
from labelcover.runtime.errors import BadInput, Forbidden
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Graphs")


class NodeQuery(common.NodePageQuery):
    node = inputs.Text("Only this node, with up to `limit` of its neighbours", None)
    q = inputs.Text(
        "Only those whose id or cells have words that start with each of these, in any case. "
        "Put a phrase in double quotes"
    )
    similar_to = inputs.Text("Give the others in the order of their likeness to this node", None)
    with_labels = inputs.Flag("Give each one's `status` and label. An invitation gets neither")


class _NodeFields(outputs.Schema):
    id = outputs.text()
    degree = outputs.whole()
    data = outputs.mapping("Its row of the node table, or its attributes")


class EdgeSchema(outputs.Schema):
    direction = outputs.text(
        "`out` from the node to its neighbour, or `in`. Null in an undirected graph", null=True
    )
    data = outputs.mapping("Its other columns, or its attributes")


class NeighbourSchema(_NodeFields):
    direction = outputs.text(
        "In a directed graph: `out` from the node to this neighbour, `in` or `both`. "
        "Null where labelcover linked the two",
        null=True,
        sometimes=True,
    )
    edges = outputs.ready_list(
        EdgeSchema,
        f"Where edges have columns: those between the two nodes, up to {nodes.MOST_PARALLEL_EDGES}",
        sometimes=True,
    )


class NodeSchema(_NodeFields):
    neighbours = outputs.ready_list(NeighbourSchema, "With `node`", sometimes=True)
    similarity = outputs.number("With `similar_to`: a cosine, of which 1 is the most", sometimes=True)
    status = outputs.choice(LABEL_STATUSES, "With `with_labels`, if it has votes or guesses", sometimes=True)
    label = outputs.text("With its `status`", null=True, sometimes=True)
    labels = outputs.several()


class NodePage(outputs.Schema):
    items = outputs.ready_list(NodeSchema)
    next = outputs.text("The URL of the next page", null=True)
    total = outputs.whole("With `q` or `similar_to`: the nodes on all pages", sometimes=True)


@routes("GET /graphs/{id}/nodes", {200: NodePage()}, query=NodeQuery(), invited=True)
def list_nodes(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List or search a graph's nodes, or get one with its neighbours.

    An invitation gets only the nodes that it was given and their neighbours, without the hidden columns.
    It cannot search.
    """
    page = _found(work, work.get(GraphRow, id), query)
    if not query.get("with_labels") or access.invited():
        return page
    items, multi_label = list(page["items"]), rules.class_list(work, id).multi_label
    said = labels.consensus(work, id, [item["id"] for item in items])
    shown = {node: {"status": one.status, **sets.shown(one.label, multi_label)} for node, one in said.items()}
    return page | {"items": [item | shown.get(item["id"], {}) for item in items]}


def _found(work: UnitOfWork, row: GraphRow, query: dict[str, Any]) -> dict[str, Any]:
    id, invited = row.id, access.invited()
    if query.keys() & {"q", "similar_to"}:
        return _searched(work, row, query)
    graph = graphs.load(work, row.blob)
    if "node" not in query:
        shown = partial(nodes.nodes, graph, hidden=row.recipe.hidden if invited else ())
        listed = reach.given(work, id, graph, invited) if invited else range(graph.n)
        return common.node_page(
            lambda start, count: shown(np.array(listed[start : start + count], int)), len(listed), query
        )
    if invited:
        node, linked = reach.around(work, id, graph, invited, query["node"])
    else:
        [node] = graph.positions([query["node"]], "node")
        linked = nodes.neighbours(graph, node)
    found = nodes.with_neighbours(graph, node, linked[: query["limit"]], row.recipe if invited else None)
    return {"items": [found], "next": None}


def _searched(work: UnitOfWork, row: GraphRow, query: dict[str, Any]) -> dict[str, Any]:
    if access.invited():
        raise Forbidden("beyond_invitation")
    if "node" in query:
        raise BadInput("search_with_node")
    start = query.get("offset", 0)
    found = search.search(work, row, query.get("q"), query.get("similar_to"), start + query["limit"])
    items: list[Any] = nodes.nodes(graphs.load(work, row.blob), found.nodes[start:])
    if found.similarity is not None:
        for item, similarity in zip(items, found.similarity[start:].tolist(), strict=True):
            item["similarity"] = round(similarity, 4)
    return common.node_page(lambda *_: items, found.total, query) | {"total": found.total}
