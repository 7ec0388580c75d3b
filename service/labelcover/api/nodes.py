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


class NeighbourSchema(outputs.Schema):
    id = outputs.text()
    degree = outputs.whole()
    data = outputs.mapping("Its row of the node table, or its attributes")


class NodeSchema(NeighbourSchema):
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
    shown = partial(nodes.nodes, graph, hidden=row.recipe.hidden if invited else ())
    if "node" not in query:
        listed = reach.given(work, id, graph, invited) if invited else range(graph.n)
        return common.node_page(
            lambda start, count: shown(np.array(listed[start : start + count], int)), len(listed), query
        )
    if invited:
        node, linked = reach.around(work, id, graph, invited, query["node"])
    else:
        [node] = graph.positions([query["node"]], "node")
        linked = nodes.neighbours(graph, node)
    first, *others = shown(np.r_[node, linked[: query["limit"]]])
    return {"items": [first | {"neighbours": others}], "next": None}
