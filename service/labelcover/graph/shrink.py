"""A graph without some of its nodes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from labelcover.graph.build import build
from labelcover.graph.core import Graph
from labelcover.graph.edges import EdgeTable, arcs_of, edge_table, ends_of


@dataclass(frozen=True)
class Removal:
    """Which nodes stay. They keep their order."""

    is_kept: np.ndarray

    @cached_property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.is_kept)

    @cached_property
    def places(self) -> np.ndarray:
        """The new position of each node, or -1. One more entry at the end lets -1 stay -1."""
        return np.append(np.where(self.is_kept, np.cumsum(self.is_kept) - 1, -1), -1).astype(np.int32)

    def moved(self, nodes: np.ndarray) -> np.ndarray:
        """Give the new positions of those of `nodes` that stay."""
        return self.places[nodes[self.is_kept[nodes]]]


def without(graph: Graph, removal: Removal) -> Graph:
    """Nothing of the nodes is left: no cell, no edge, and no word that only their texts had."""
    kept, is_kept = removal.kept, removal.is_kept
    is_entry_kept = np.repeat(is_kept, graph.degrees) & is_kept[graph.indices]
    shrunk = build(graph.ids.take(kept), *_pairs(np.array(graph.edges()), removal)).graph
    changes: dict[str, Callable[[Any], Any]] = {
        **{name: lambda rows: rows[kept] for name in ("features", "extra_features", "words")},
        **dict.fromkeys(("weights", "directions"), lambda entries: entries[is_entry_kept]),
        **dict.fromkeys(("listed", "described", "featureless"), removal.moved),
        "data": lambda table: table.take(kept),
        "sent_edges": lambda pairs: _pairs(pairs, removal),
        "edge_table": lambda table: _edges(table, removal),
        "prefixes": lambda same: same,
    }
    parts = {
        name: change(part) for name, change in changes.items() if (part := getattr(graph, name)) is not None
    }
    if not len(parts.get("featureless", ())):
        parts["featureless"] = None
    shrunk = replace(shrunk, **parts)
    return replace(shrunk, vocabulary=graph.vocabulary and _vocabulary(shrunk, *graph.vocabulary))


def _pairs(ends: np.ndarray, removal: Removal) -> np.ndarray:
    return removal.places[ends[:, removal.is_kept[ends].all(axis=0)]]


def _edges(table: EdgeTable, removal: Removal) -> EdgeTable | None:
    """The columns are coded anew, or their dictionaries would keep the cells."""
    ends = np.array(ends_of(table.arcs))
    left = table.take(np.flatnonzero(removal.is_kept[ends].all(axis=0)))
    made = edge_table(arcs_of(*_pairs(ends, removal)), left.columns)
    types = dict(zip(table.columns, table.types, strict=True))
    return made and replace(made, types=[types[name] for name in made.columns])


def _vocabulary(graph: Graph, terms: pa.Array, idf: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """A word that no text has any more keeps its column, under a term that no text can have."""
    rows = sparse.csr_array(graph.features if graph.words is None else graph.words)
    counts = np.bincount(rows.indices, minlength=len(terms)).tolist()
    return pa.array([term if counts[at] else f" {at}" for at, term in enumerate(terms.to_pylist())]), idf
