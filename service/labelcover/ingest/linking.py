"""The edges that we make between similar nodes, and how they follow a change of text or features."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.features import columns
from labelcover.features.likeness import by_distance, evened, narrowed
from labelcover.features.neighbours import nearest
from labelcover.graph.build import build
from labelcover.graph.core import Features, Graph
from labelcover.ingest.recipe import Recipe
from labelcover.ingest.traits import sent_features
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
    if earlier and earlier.recipe.neighbours:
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
    made = to_nearest(_compared(graph, recipe), recipe.neighbours, queries[~by_words])
    if by_words.any():
        made = np.hstack([made, to_nearest(graph.words, recipe.neighbours, queries[by_words])])
    open_nodes[made[0]] = False
    linked = build(graph.ids, *np.hstack([sent, kept, made])).graph
    graph = replace(graph, indptr=linked.indptr, indices=linked.indices, component=linked.component)
    return replace(graph, sent_edges=sent), np.flatnonzero(open_nodes)


def to_nearest(features: Features | None, k: int, queries: np.ndarray) -> np.ndarray:
    if features is None:
        return _NO_EDGES
    found = nearest(features, k, queries)
    return np.array([np.repeat(queries, (found >= 0).sum(axis=1)), found[found >= 0]], np.int32)


def _changed(graph: Graph, recipe: Recipe, earlier: Earlier) -> np.ndarray:
    """Which of the earlier nodes have another text, other features or other cells."""
    if recipe.encoder != earlier.recipe.encoder or _sources(recipe) != _sources(earlier.recipe):
        return np.ones(earlier.graph.n, bool)
    changed = np.zeros(earlier.graph.n, bool)
    now, before = sent_features(graph, recipe), sent_features(earlier.graph, earlier.recipe)
    if now is not None or before is not None:
        changed |= differ(now, before, earlier)
    names = [(name, name) for name in recipe.feature_columns]  # What is made of them moves with every row.
    if recipe.text_column and earlier.recipe.text_column:
        names.append((recipe.text_column, earlier.recipe.text_column))
    for name, old_name in names:
        cells = texts(graph, name).take(earlier.position)
        changed |= pc.not_equal(cells, texts(earlier.graph, old_name)).to_numpy()
    return changed


def _sources(recipe: Recipe) -> tuple[bool, dict[str, str]]:
    return bool(recipe.text_column), {one["name"]: one["type"] for one in recipe.encoding}


def _compared(graph: Graph, recipe: Recipe) -> Features | None:
    """Give rows whose cosines say how alike the nodes are."""
    features, width = graph.features, columns.width(recipe.encoding)
    if features is None or (recipe.text_columns and not width):
        return features
    if not width:
        return evened(features)
    if isinstance(features, np.ndarray):
        return features if recipe.text_columns else by_distance(features)
    # Every row has a table's columns, so an inverted index of them would compare all pairs.
    return np.hstack([narrowed(features[:, :-width]), features[:, -width:].toarray()])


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
