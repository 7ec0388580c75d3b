"""Picks that may waste a label: empty nodes, copies of one item, and nodes that were skipped."""

from collections.abc import Hashable

import numpy as np
from scipy import sparse

from labelcover.graph.core import Graph
from labelcover.labels.votes import ANONYMOUS
from labelcover.messages import quoted

_MOST_PICKS = 5_000
_MOST_CELLS = 4_000_000


def doubts(graph: Graph, picks: np.ndarray) -> list[str]:
    """Warnings. Only the rows of the first picks are read, whatever the size of the graph."""
    groups: dict[Hashable, list[int]] = {}
    for node, content in zip(
        picks[:_MOST_PICKS].tolist(), _contents(graph, picks[:_MOST_PICKS]), strict=False
    ):
        groups.setdefault(content, []).append(node)
    warnings = []
    if empty := groups.pop(None, None):
        warnings.append(
            f"The picks {quoted(graph.names(np.array(empty)))} are empty: they have no words, or only "
            "zeros for features, so there may be nothing to go on. Put them in `exclude`, or use the "
            "strategy `soft_cover`."
        )
    if copies := [nodes for nodes in groups.values() if len(nodes) > 1]:
        example = quoted(graph.names(np.array(copies[0])))
        warnings.append(
            f"Some picks have identical texts or features, as do {example}. If they are copies of one item, "
            "one label is enough. The strategy `soft_cover` picks such items once."
        )
    return warnings


def skipped_again(graph: Graph, picks: np.ndarray, skipped: np.ndarray) -> list[str]:
    """A warning, for a caller who has not said who they are."""
    if not len(skipped) or not len(again := picks[np.isin(picks, skipped)]):
        return []
    return [
        f"The picks {quoted(graph.names(again))} were skipped before. To leave out a person's skips, ask "
        f"with their name as `annotator`, which is {ANONYMOUS!r} for votes that name nobody."
    ]


def _contents(graph: Graph, picks: np.ndarray) -> list[Hashable]:
    """What each node holds, or None if that is nothing."""
    features = graph.features
    if features is None:
        if graph.data is None or "text" not in graph.data_columns:
            return []
        return [str(text or "").strip() or None for text in graph.data["text"].take(picks).to_pylist()]
    if features.shape[1] == 1:  # One number does not tell items apart.
        return []
    if not isinstance(features, sparse.csr_array):
        rows = features[picks[: max(2, _MOST_CELLS // features.shape[1])]] + np.float32(0)  # -0.0 is 0.0.
        return [row.tobytes() if row.any() else None for row in rows]
    spans = (slice(*features.indptr[node : node + 2]) for node in picks)
    cells = ((features.indices[span], features.data[span]) for span in spans)
    return [(columns.tobytes(), values.tobytes()) if values.any() else None for columns, values in cells]
