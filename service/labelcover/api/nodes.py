"""/graphs/{id}/nodes"""

from functools import partial
from typing import Any

import numpy as np

from labelcover.api import access, common, inputs, outputs
from labelcover.api.routing import Routes
from labelcover.project.items import graphs, nodes
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import reach
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Graphs")


class NodeQuery(common.NodePageQuery):
    node = inputs.Text("Only this node, with up to `limit` of its neighbours", None)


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


@routes(
    "GET /graphs/{id}/nodes", {200: common.page_of(NodeSchema, ready=True)}, query=NodeQuery(), invited=True
)
def list_nodes(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List a graph's nodes, or get one with its neighbours.

    An invitation gets only the nodes that it was given and their neighbours, without the hidden columns.
    """
    row, invited = work.get(GraphRow, id), access.invited()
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
