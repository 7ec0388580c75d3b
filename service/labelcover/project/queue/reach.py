"""What an invitation may see: the nodes that it was given, and their neighbours."""

import numpy as np

from labelcover.graph.core import Graph
from labelcover.project.assignments import leases
from labelcover.project.items.nodes import neighbours
from labelcover.project.votes import stored
from labelcover.runtime.errors import Forbidden
from labelcover.runtime.storage.store import UnitOfWork


def given(work: UnitOfWork, graph_id: str, graph: Graph, annotator: str) -> np.ndarray:
    """Those that they hold, have held or have voted on, in the graph's order."""
    voted = work.session.scalars(stored.nodes_of(graph_id, annotator))
    found = graph.find([*leases.given(work, graph_id, annotator), *voted])
    return np.unique(found[found >= 0])


def around(
    work: UnitOfWork, graph_id: str, graph: Graph, annotator: str, name: str
) -> tuple[int, np.ndarray]:
    """A node, and those of its neighbours that they may see. An unknown node is refused like any other."""
    [node] = graph.find([name])
    if node >= 0 and leases.latest(work, graph_id, annotator, name):
        return node, neighbours(graph, node)
    own = given(work, graph_id, graph, annotator)
    if node in own:
        return node, neighbours(graph, node)
    if node < 0 or not len(seen := np.intersect1d(neighbours(graph, node), own)):
        raise Forbidden("node_not_given", node=name)
    return node, seen
