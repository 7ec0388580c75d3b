"""Showing nodes with their rows of the node table, and neighbours with their edges."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NotRequired, TypedDict

import numpy as np

from labelcover.graph.core import Graph
from labelcover.graph.edges import BOTH, IN, OUT, ends_of
from labelcover.ingest import edge_columns
from labelcover.ingest.recipe import Recipe
from labelcover.project.items.graphs import load
from labelcover.runtime.storage.store import UnitOfWork

_ITEMS_AT_ONCE = 25
"""Few, since one prediction may have thousands of classes."""
MOST_PARALLEL_EDGES = 100
_DIRECTIONS = {OUT: "out", IN: "in", BOTH: "both"}


class Edge(TypedDict):
    direction: str | None
    data: dict[str, Any]


class Node(TypedDict):
    id: str
    degree: int
    data: dict[str, Any]
    neighbours: NotRequired[list["Node"]]
    direction: NotRequired[str | None]
    edges: NotRequired[list[Edge]]


def nodes(graph: Graph, some: np.ndarray, hidden: Collection[str] = ()) -> list[Node]:
    degrees = (graph.indptr[some + 1] - graph.indptr[some]).tolist()
    rows = zip(graph.names(some), degrees, graph.rows(some, hidden), strict=True)
    return [{"id": name, "degree": degree, "data": data} for name, degree, data in rows]


def neighbours(graph: Graph, node: int) -> np.ndarray:
    return graph.indices[graph.indptr[node] : graph.indptr[node + 1]]


def with_neighbours(graph: Graph, node: int, linked: np.ndarray, recipe: Recipe | None) -> Node:
    """Show a node with some of its neighbours, and without the columns that a `recipe` hides."""
    shown, *others = nodes(graph, np.r_[node, linked], recipe.hidden if recipe else ())
    if graph.directions is not None:
        entries = graph.indptr[node] + neighbours(graph, node).searchsorted(linked)
        for other, direction in zip(others, graph.directions[entries].tolist(), strict=True):
            other["direction"] = _DIRECTIONS.get(direction)
    if table := graph.edge_table:
        rows = [table.rows_of(int(node), other)[:MOST_PARALLEL_EDGES] for other in linked.tolist()]
        every = np.concatenate([np.empty(0, int), *rows])
        cells = table.cells(every, edge_columns.hidden(recipe, table) if recipe else ())
        ways = np.where(ends_of(table.arcs[every])[0] == node, "out", "in").tolist()
        edges = (
            Edge(direction=None if graph.directions is None else way, data=data)
            for way, data in zip(ways, cells, strict=True)
        )
        for other, some in zip(others, rows, strict=True):
            other["edges"] = list(islice(edges, len(some)))
    shown["neighbours"] = others
    return shown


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
