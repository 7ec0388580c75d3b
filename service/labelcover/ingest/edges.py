"""The directions and columns of a new version's edges: those that were sent, over the earlier version's."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.cells import as_texts
from labelcover.graph.core import Graph
from labelcover.graph.edges import OUT, EdgeTable, arcs_of, are_loops, directions_of, edge_table, ends_of
from labelcover.graph.grow import merge_data
from labelcover.ingest import edge_columns
from labelcover.ingest.formats.parsed import Parsed
from labelcover.ingest.linking import Earlier
from labelcover.ingest.recipe import Recipe
from labelcover.messages import Message

_NO_ARCS = np.empty(0, np.int64)


@dataclass(frozen=True)
class KeptEdges:
    directed: bool | None
    """None where no edges were ever sent."""
    arcs: np.ndarray
    """Of a directed graph: sorted, and without loops."""
    table: EdgeTable | None
    changed: np.ndarray
    """The nodes with an earlier edge whose cells have changed."""
    warnings: list[Message] = field(default_factory=list)

    def on(self, graph: Graph, recipe: Recipe) -> Graph:
        """Give them to the graph, once it has all its edges."""
        directions = directions_of(graph.indptr, graph.indices, self.arcs) if self.directed else None
        table = self.table and replace(self.table, types=edge_columns.types(self.table, recipe))
        return replace(graph, directions=directions, edge_table=table)


def keep_edges(
    graph: Graph,
    sent: Parsed,
    position: np.ndarray,
    directed: bool | None = None,
    earlier: Earlier | None = None,
) -> KeptEdges:
    """`position` has the place in `graph` of each of `sent.ids`, and `directed` is the user's option."""
    old_arcs, old = _of_earlier(earlier) if earlier else (_NO_ARCS, None)
    was_directed = earlier is not None and earlier.graph.directions is not None
    declared = sent.directed
    if directed and not (np.any(declared) or sent.is_half):
        declared = True
    elif directed is None and len(old_arcs):
        directed = was_directed
    elif directed is None and declared is not None:
        directed = bool(np.any(declared))
    arcs, table = _of_file(sent, position, declared if directed else None)
    if directed is None:
        directed = _seems_directed(graph, arcs, table)

    if not directed:
        table, old = (one and one.undirected() for one in (table, old))
    elif len(old_arcs) and not was_directed:
        # Earlier edges that are sent again take their direction from that. The others run both ways.
        old_arcs = old_arcs[~(_among(old_arcs, arcs) | _among(old_arcs ^ 1, arcs))]
        old_arcs = np.r_[old_arcs, old_arcs ^ 1]
        old = old and _oriented(old, np.sort(np.r_[arcs, old_arcs]))
    changed, warnings = _NO_ARCS, []
    if old and table:
        table = _merged(old, table)
        changed, lost = _differences(old, table, np.sort(arcs if directed else arcs & ~1))
        if len(lost):
            ends = graph.names(np.concatenate(ends_of(lost[:1])))
            warnings.append(Message("edges_replaced", count=len(lost), ends=ends))
    if directed and len(old_arcs):
        arcs = np.sort(np.r_[arcs, old_arcs])
    return KeptEdges(
        directed if len(arcs) or len(old_arcs) else None,
        arcs if directed else _NO_ARCS,
        table or old,
        np.concatenate(ends_of(changed)),
        warnings,
    )


def _of_file(
    sent: Parsed, position: np.ndarray, directed: bool | np.ndarray | None
) -> tuple[np.ndarray, EdgeTable | None]:
    """Give the sorted arcs without loops, and the cells. An edge that is not `directed` runs both ways."""
    arcs, data = arcs_of(position[sent.sources], position[sent.targets]), sent.edge_data
    if directed is not None and not np.all(directed):
        both = np.flatnonzero(~np.broadcast_to(directed, len(arcs)))
        rows = np.r_[: len(arcs), both]
        arcs, data = np.r_[arcs, arcs[both] ^ 1], {name: cells.take(rows) for name, cells in data.items()}
    table = edge_table(arcs, data)
    arcs = arcs[~are_loops(arcs)]
    arcs.sort()
    return arcs, table


def _seems_directed(graph: Graph, arcs: np.ndarray, table: EdgeTable | None) -> bool:
    """Tell whether the order of the ends says anything: a list may have each edge both ways, or sorted."""
    downwards = (arcs & 1).astype(bool)
    if not downwards.any() or graph.prefixes is not None or not _some_run_down_as_text(graph, arcs):
        return False
    is_new = np.r_[True, arcs[1:] != arcs[:-1]]
    if not np.array_equal(arcs[is_new & downwards] ^ 1, arcs[is_new & ~downwards]):
        return True
    return table is not None and not table.is_symmetric()


def _some_run_down_as_text(graph: Graph, arcs: np.ndarray) -> bool:
    """Other tools sort `10` before `9`. A few edges usually tell."""
    for some in (arcs[:: len(arcs) // 1000 + 1], arcs):
        if pc.any(pc.greater(*map(graph.ids.take, ends_of(some)))).as_py():
            return True
    return False


def _of_earlier(earlier: Earlier) -> tuple[np.ndarray, EdgeTable | None]:
    """Give the edges that were sent before. New nodes move the others, but never change their order."""
    old, position = earlier.graph, earlier.position
    if old.directions is not None:
        leaves = (old.directions & OUT).astype(bool)
        ends = np.repeat(np.arange(old.n, dtype=np.int32), old.degrees)[leaves], old.indices[leaves]
    else:
        ends = old.edges() if old.sent_edges is None else tuple(old.sent_edges)
    table = old.edge_table
    if table:
        table = replace(table, arcs=arcs_of(*(position[nodes] for nodes in ends_of(table.arcs))))
    return arcs_of(*(position[nodes] for nodes in ends)), table


def _oriented(table: EdgeTable, arcs: np.ndarray) -> EdgeTable | None:
    """Give an undirected table's rows to each of these sorted arcs that joins their nodes."""
    ways = np.r_[table.arcs, table.arcs ^ 1]
    rows = np.flatnonzero(_among(ways, arcs))
    return edge_table(ways[rows], table.take(rows % len(table.arcs)).columns)


def _merged(old: EdgeTable, new: EdgeTable) -> EdgeTable:
    """Let the rows that are sent for an arc replace its earlier ones.

    Where it has one row and is sent one, they are the same edge, which keeps the cells that are not sent.
    """
    old_arcs, new_arcs = np.sort(old.arcs), np.sort(new.arcs)
    same, again = (
        np.flatnonzero((_count(table.arcs, old_arcs) == 1) & (_count(table.arcs, new_arcs) == 1))
        for table in (old, new)
    )
    same, again = same[np.argsort(old.arcs[same])], again[np.argsort(new.arcs[again])]
    stay, count = np.flatnonzero(~_among(old.arcs, new_arcs)), len(new.arcs)
    arcs = np.r_[new.arcs, old.arcs[stay]]
    spelled = {name.lower(): name for name in old.columns if name not in new.columns}
    layers = [
        (np.r_[again, count : len(arcs)], _plain(old.take(np.r_[same, stay]))),
        (np.arange(count), {spelled.pop(name.lower(), name): cells for name, cells in _plain(new).items()}),
    ]
    data = merge_data(len(arcs), layers)
    assert data is not None
    return edge_table(arcs, dict(zip(data.column_names, data.columns, strict=True))) or old


def _differences(old: EdgeTable, merged: EdgeTable, sent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the earlier arcs whose rows differ, and those of them that have lost a row or a cell."""
    if np.array_equal(old.arcs, merged.arcs) and old.data.equals(merged.data):
        return _NO_ARCS, _NO_ARCS
    was = old.take(np.flatnonzero(_among(old.arcs, sent)))
    before = np.sort(was.arcs)
    now = merged.take(np.flatnonzero(_among(merged.arcs, before)))
    growth = _count(before, np.sort(now.arcs)) - _count(before, before)
    changed = np.union1d(before[growth != 0], _lacking(now, was, list(now.columns)))
    lost = [
        _lacking(was.take(np.flatnonzero(cells.is_valid())), now, [name])
        for name, cells in was.columns.items()
    ]
    return changed, np.unique(np.concatenate([before[growth < 0], *lost]))


def _lacking(table: EdgeTable, other: EdgeTable, names: list[str]) -> np.ndarray:
    """Give the arcs of the rows that `other` lacks, as far as these columns tell."""

    def rows(one: EdgeTable) -> pa.Array:
        cells = [pa.array(one.arcs), *(one.columns.get(name, pa.nulls(len(one.arcs))) for name in names)]
        texts = (as_texts(some).fill_null("") for some in cells)
        return pc.binary_join_element_wise(*texts, pa.scalar("\x1f", pa.large_string()))

    return table.arcs[np.flatnonzero(pc.invert(pc.is_in(rows(table), rows(other))))]


def _count(arcs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Count each arc among sorted others."""
    return others.searchsorted(arcs, "right") - others.searchsorted(arcs)


def _among(arcs: np.ndarray, others: np.ndarray) -> np.ndarray:
    return _count(arcs, others) > 0


def _plain(table: EdgeTable) -> dict[str, pa.Array]:
    return {name: column.dictionary_decode() for name, column in table.columns.items()}
