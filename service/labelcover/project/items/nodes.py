"""Showing nodes with their rows of the node table."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NotRequired, TypedDict

import numpy as np

from labelcover.graph.core import Graph
from labelcover.project.items.graphs import load
from labelcover.project.items.tables import GraphRow
from labelcover.runtime.storage.store import UnitOfWork

_ITEMS_AT_ONCE = 25
"""Few, since one prediction may have thousands of classes."""


class Node(TypedDict):
    id: str
    degree: int
    data: dict[str, Any]
    neighbours: NotRequired[list["Node"]]


def nodes(work: UnitOfWork, row: GraphRow, start: int, count: int) -> list[Node]:
    graph = load(work, row.blob)
    return _described(graph, np.arange(start, min(start + count, graph.n)))


def node(work: UnitOfWork, row: GraphRow, name: str, most: int) -> Node:
    """One node, with up to `most` of its neighbours."""
    graph = load(work, row.blob)
    [at] = graph.positions([name], "node")
    first, *around = _described(
        graph, np.r_[at, graph.indices[graph.indptr[at] : graph.indptr[at + 1]][:most]]
    )
    return first | {"neighbours": around}


def with_data(work: UnitOfWork, blob: str, items: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Items that each name a `node`, with its row of the node table. They are made as they are read."""
    graph = load(work, blob)
    waiting = iter(items)
    return (
        item | {"data": row}
        for some in iter(lambda: list(islice(waiting, _ITEMS_AT_ONCE)), [])
        for item, row in zip(some, graph.rows(graph.find([one["node"] for one in some])), strict=True)
    )


def _described(graph: Graph, some: np.ndarray) -> list[Node]:
    degrees = (graph.indptr[some + 1] - graph.indptr[some]).tolist()
    rows = zip(graph.names(some), degrees, graph.rows(some), strict=True)
    return [{"id": name, "degree": degree, "data": data} for name, degree, data in rows]
