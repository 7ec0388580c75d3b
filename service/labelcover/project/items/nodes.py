"""Showing nodes with their rows of the node table."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NotRequired, TypedDict

import numpy as np

from labelcover.graph.core import Graph
from labelcover.project.items.graphs import load
from labelcover.runtime.storage.store import UnitOfWork

_ITEMS_AT_ONCE = 25
"""Few, since one prediction may have thousands of classes."""


class Node(TypedDict):
    id: str
    degree: int
    data: dict[str, Any]
    neighbours: NotRequired[list["Node"]]


def nodes(graph: Graph, some: np.ndarray, hidden: Collection[str] = ()) -> list[Node]:
    degrees = (graph.indptr[some + 1] - graph.indptr[some]).tolist()
    rows = zip(graph.names(some), degrees, graph.rows(some, hidden), strict=True)
    return [{"id": name, "degree": degree, "data": data} for name, degree, data in rows]


def neighbours(graph: Graph, node: int) -> np.ndarray:
    return graph.indices[graph.indptr[node] : graph.indptr[node + 1]]


def with_data(
    work: UnitOfWork, blob: str, items: Iterable[dict[str, Any]], hidden: Collection[str] = ()
) -> Iterator[dict[str, Any]]:
    """Items that each name a `node`, with its row of the node table. They are made as they are read."""
    graph = load(work, blob)
    waiting = iter(items)
    return (
        item | {"data": row}
        for some in iter(lambda: list(islice(waiting, _ITEMS_AT_ONCE)), [])
        for item, row in zip(some, graph.rows(graph.find([one["node"] for one in some]), hidden), strict=True)
    )
