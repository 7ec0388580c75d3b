"""The edges that we make between similar nodes, and how they follow a change of text or features."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.features.neighbours import nearest
from labelcover.graph.build import build
from labelcover.graph.core import Features, Graph
from labelcover.ingest.recipe import Recipe
from labelcover.runtime.settings import Settings

_NO_EDGES = np.empty((2, 0), np.int32)


@dataclass(frozen=True)
class Earlier:
    """The version that a graph grew from."""

    graph: Graph
    recipe: Recipe
    position: np.ndarray
    """Of each of its nodes in the new version."""


def link(
    graph: Graph, recipe: Recipe, earlier: Earlier | None, settings: Settings, unread: np.ndarray
) -> tuple[Graph, np.ndarray]:
    """Link new and changed nodes to their nearest. Also gives those of them that have none.

    `graph` has only the edges that were sent with this version. The earlier one's stay, but for those that
    we made to a node which has changed since. The `unread` nodes are compared by their words.
    """
    assert recipe.neighbours
    sent = np.array(graph.edges())
    kept, open_nodes, bereft = _NO_EDGES, np.ones(graph.n, bool), _NO_EDGES
    if earlier:
        changed, old = _changed(graph, recipe, earlier), np.array(earlier.graph.edges())
        open_nodes[earlier.position] = changed
        stale = changed[old].any(axis=0)
        assert earlier.graph.sent_edges is not None
        sent = np.unique(np.hstack([sent, earlier.position[earlier.graph.sent_edges]]), axis=1)
        kept, bereft = earlier.position[old[:, ~stale]], earlier.position[old[:, stale]]
    queries = np.union1d(np.flatnonzero(open_nodes), bereft)  # Whoever loses a neighbour looks for another.
    most = len(queries) * min(recipe.neighbours, graph.n - 1)
    settings.check("max_edges", most, "Nodes times `neighbours`")
    by_words = np.isin(queries, unread) & (graph.words is not None)
    made = to_nearest(graph.features, recipe.neighbours, queries[~by_words])
    if by_words.any():
        made = np.hstack([made, to_nearest(graph.words, recipe.neighbours, queries[by_words])])
    open_nodes[made[0]] = False
    linked = build(graph.ids, *np.hstack([sent, kept, made])).graph
    graph = replace(graph, indptr=linked.indptr, indices=linked.indices, component=linked.component)
    return replace(graph, sent_edges=sent), np.flatnonzero(open_nodes)


def to_nearest(features: Features | None, k: int, queries: np.ndarray) -> np.ndarray:
    assert features is not None
    found = nearest(features, k, queries)
    return np.array([np.repeat(queries, (found >= 0).sum(axis=1)), found[found >= 0]], np.int32)


def _changed(graph: Graph, recipe: Recipe, earlier: Earlier) -> np.ndarray:
    """Which of the earlier nodes have another text, or other features."""
    if recipe.encoder != earlier.recipe.encoder:
        return np.ones(earlier.graph.n, bool)
    if not (recipe.text_column and earlier.recipe.text_column):
        return differ(graph.features, earlier.graph.features, earlier)
    now = texts(graph, recipe.text_column).take(earlier.position)  # Their TF-IDF moves with every text.
    changed = pc.not_equal(now, texts(earlier.graph, earlier.recipe.text_column)).to_numpy()
    if graph.extra_features is not None:
        changed = changed | differ(graph.extra_features, earlier.graph.extra_features, earlier)
    return changed


def differ(new: Features | None, old: Features | None, earlier: Earlier) -> np.ndarray:
    if new is None or old is None or new.shape[1] != old.shape[1]:
        return np.ones(earlier.graph.n, bool)
    new = new[earlier.position]
    if isinstance(new, np.ndarray) and isinstance(old, np.ndarray):
        return (new != old).any(axis=1)
    return np.diff((sparse.csr_array(new) != sparse.csr_array(old)).indptr) > 0


def texts(graph: Graph, column: str) -> pa.ChunkedArray:
    return graph.column(column).cast(pa.large_string()).fill_null("")


def are_blank(graph: Graph, column: str) -> np.ndarray:
    return pc.equal(pc.utf8_trim_whitespace(texts(graph, column)), "").to_numpy()
