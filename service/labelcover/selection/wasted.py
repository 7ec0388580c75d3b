"""Picks that may waste a label: empty nodes, copies of one item, and nodes that were skipped."""

from collections.abc import Hashable

import numpy as np

from labelcover.features.duplicates import row_digests
from labelcover.graph.core import Graph
from labelcover.labels.votes import ANONYMOUS
from labelcover.messages import Message

_MOST_PICKS = 5_000
_MOST_CELLS = 4_000_000


def empty_or_duplicate(graph: Graph, picks: np.ndarray) -> list[Message]:
    """Warn of such picks. Only the rows of the first are read, whatever the size of the graph."""
    picks = picks[:_MOST_PICKS]
    groups: dict[Hashable, list[int]] = {}
    for node, content in zip(picks.tolist(), _contents(graph, picks), strict=False):
        groups.setdefault(content, []).append(node)
    warnings = []
    if None in groups:
        warnings.append(Message("empty_picks", nodes=graph.names(np.array(groups.pop(None)))))
    copies = [nodes for nodes in groups.values() if len(nodes) > 1]
    if copies:
        warnings.append(Message("duplicate_picks", nodes=graph.names(np.array(copies[0]))))
    return warnings


def skipped_again(graph: Graph, picks: np.ndarray, skipped: np.ndarray) -> list[Message]:
    """Warn a caller who has not said who they are."""
    again = picks[np.isin(picks, skipped)]
    if not len(again):
        return []
    return [Message("picks_skipped_before", nodes=graph.names(again), anonymous=ANONYMOUS)]


def _contents(graph: Graph, picks: np.ndarray) -> list[Hashable]:
    """What each node holds, or None if that is nothing."""
    features = graph.features
    if features is None:
        if graph.data is None or "text" not in graph.data_columns:
            return []
        return [str(text or "").strip() or None for text in graph.column("text").take(picks).to_pylist()]
    if features.shape[1] == 1 or not len(picks):  # One number does not tell items apart.
        return []
    if isinstance(features, np.ndarray):
        picks = picks[: max(2, _MOST_CELLS // features.shape[1])]
    return [digest or None for digest in row_digests(features[picks]).tolist()]
