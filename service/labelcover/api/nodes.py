"""/graphs/{id}/nodes"""

from functools import partial
from typing import Any

from marshmallow import fields

from labelcover.api.common import (
    NodePageQuery,
    node_page,
    page_of,
)
from labelcover.api.fields import (
    Output,
    ReadyList,
    Text,
    about,
    mapping,
)
from labelcover.api.routing import Routes
from labelcover.project.items import nodes
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Graphs")


class NodeQuery(NodePageQuery):
    node = Text("Only this node, with up to `limit` of its neighbours", None)


class NeighbourSchema(Output):
    id = fields.String()
    degree = fields.Integer()
    data = mapping("Its row of the node table, or its attributes")


class NodeSchema(NeighbourSchema):
    neighbours = ReadyList(NeighbourSchema, **about("With `node`", sometimes=True))


@routes("GET /graphs/{id}/nodes", {200: page_of(NodeSchema, ready=True)}, query=NodeQuery(), invited=True)
def list_nodes(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """List a graph's nodes, or get one with its neighbours."""
    row = work.get(GraphRow, id)
    if "node" in query:
        return {"items": [nodes.node(work, row, query["node"], query["limit"])], "next": None}
    return node_page(partial(nodes.nodes, work, row), row.nodes, query)
