"""What a new version of a graph adds to the earlier one, and what it replaces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.ingest import linking, traits
from labelcover.ingest.formats.ids import encode
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.sameness import comparable
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_FEW = 5
"""So many texts may be corrected or come twice, however small the graph."""


class Changes(NamedTuple):
    """`added`, `replaced` and `unchanged` count the nodes that were sent."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    overwritten: Sequence[str] = ()
    """Those of the replaced that lose a filled cell or their features."""
    outdated: Sequence[str] = ()
    """Those that no longer show what annotators saw: their text or, without one, any shown cell."""


def since(
    earlier: linking.Earlier, graph: Graph, recipe: Recipe, sent: np.ndarray, edged: np.ndarray
) -> Changes:
    """Compare the `sent` nodes of the earlier version. `graph.features` are those that the user gave.

    `edged` are the nodes of `graph` with an edge whose cells have changed.
    """
    old, now = earlier.graph, earlier.position[sent]
    replaced, overwritten, outdated = np.zeros((3, len(sent)), bool)
    replaced |= np.isin(now, edged)
    text = next((column["name"] for column in earlier.recipe.columns if column["role"] == "text"), None)
    for column in recipe.columns:
        name = column["name"]
        if column["role"] in ("id", "label"):
            continue
        before, after = _cells(old, name, sent), _cells(graph, name, now)
        differs = pc.not_equal(before, after).to_numpy()
        lost = differs & pc.not_equal(before, "").to_numpy()
        replaced |= differs
        overwritten |= lost
        if name == text:
            outdated |= differs
        elif text is None and name not in earlier.recipe.hidden:
            outdated |= lost
    if graph.features is not None:
        features = traits.sent_features(old, earlier.recipe)
        differs = linking.differ(graph.features, features, earlier)[sent]
        replaced |= differs
        overwritten |= differs & (features is not None)
    count = int(replaced.sum())
    return Changes(
        added=graph.n - old.n,
        replaced=count,
        unchanged=len(sent) - count,
        overwritten=old.names(sent[overwritten]),
        outdated=old.names(sent[outdated]),
    )


def check_ids(
    changed: Changes, sent: int, doubtful: tuple[str, str] | None, counting: tuple[str, str] | None
) -> None:
    """Refuse to replace nodes by ids that may be none. Each is a file and its column, as in `Draft`."""
    if doubtful and changed.overwritten:
        raise BadInput(
            "guessed_ids_would_replace", file=doubtful[0], column=doubtful[1], ids=changed.overwritten
        )
    lost = sorted({*changed.outdated}.intersection(changed.overwritten), key=lambda id: (len(id), id))
    if counting and len(lost) > max(_FEW, sent / 2):
        raise BadInput("counting_ids_would_replace", file=counting[0], column=counting[1], ids=lost)


def check_doubled(earlier: linking.Earlier, graph: Graph, sent: np.ndarray, is_meant: bool) -> list[Message]:
    """Warn of texts that come a second time, and refuse to double most of the graph."""
    ids, differing = _doubled(earlier, graph, sent)
    if len(ids) > max(_FEW, earlier.graph.n / 2) and not is_meant:
        raise BadInput("texts_would_double", ids=ids, columns=differing or ["id"])
    return [Message("texts_doubled", ids=ids, columns=differing or ["id"])] if ids else []


def _doubled(earlier: linking.Earlier, graph: Graph, sent: np.ndarray) -> tuple[Sequence[str], list[str]]:
    """Find the nodes that were not `sent` and whose own text a new node has, and the columns that differ."""
    old, text = earlier.graph, str(earlier.recipe.text_column)
    added = np.delete(np.arange(graph.n), earlier.position)
    _, codes = encode([_cells(old, text, np.arange(old.n)), _cells(graph, text, added)])
    stored, twin = codes[: old.n], np.full(codes.max() + 1, -1)
    twin[codes[old.n :]] = added
    is_doubled = (np.bincount(stored)[stored] == 1) & (twin[stored] >= 0) & ~linking.are_blank(old, text)
    nodes = np.setdiff1d(np.flatnonzero(is_doubled), sent)
    differing = []
    for name in (one["name"] for one in earlier.recipe.columns if one["role"] not in ("id", "label")):
        before, after = _cells(old, name, nodes), _cells(graph, name, twin[stored[nodes]])
        if any(a and b and a != b for a, b in zip(before.to_pylist(), after.to_pylist(), strict=True)):
            differing.append(name)
    return old.names(nodes), differing


def _cells(graph: Graph, name: str, nodes: np.ndarray) -> pa.ChunkedArray:
    if graph.data is None or name not in graph.data_columns:
        return comparable(pa.nulls(len(nodes), pa.large_string()))
    return comparable(graph.data[name].take(nodes))
