"""Carrying an embedding over to the next version of its graph, where little has changed.

The nodes whose edges or features changed are placed again, as new items are. The others keep their rows, and
all keep the fitted transforms. That is close to a new embedding only while few have changed in all.
"""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from labelcover.features import placing
from labelcover.features.descriptions import descriptions
from labelcover.features.duplicates import first_duplicates, row_digests
from labelcover.features.embedding import Embedding, embed_apart
from labelcover.graph.core import Graph
from labelcover.graph.threads import single_threaded_blas

SWEEPS = 3
"""Changed nodes may be each other's neighbours."""


@single_threaded_blas()
def updated(
    embedding: Embedding, old: Graph, new: Graph, fewest_nodes: int = 10_000, most_changed: float = 0.01
) -> Embedding | None:
    """The embedding of `new`, which has grown from `old`. None where it is better made anew.

    Under `fewest_nodes`, that takes about a second. `most_changed` is the share of the nodes that may be
    placed again, over all updates.
    """
    allowed = most_changed * new.n - embedding.updated[0]
    if old.n < fewest_nodes or new.n - old.n > allowed or _width(old) != _width(new):
        return None
    shapes = new.weights, new.featureless, old.featureless, new.described, old.described
    if any(shape is not None for shape in shapes):
        return None  # Placing counts every link alike, and takes each node's own features.
    places = np.arange(old.n) if old.n == new.n else np.flatnonzero(pc.is_in(new.ids, old.ids))
    nodes = _changed(old, new, places)
    if len(nodes) > allowed:
        return None

    if not (result := _placed(embedding, new, places, nodes)):
        return None
    others = embed_apart(new, descriptions(new))  # Words and edges' columns are read anew with each version.
    for name in sorted(embedding.others.keys() & {"spectrum", "structure"}):
        if not (other := _placed(embedding.others[name], replace(new, features=None), places, nodes)):
            return None
        others[name] = other
    traits = new.traits if embedding.projection else None
    return replace(
        result, others=others, duplicate_of=first_duplicates(traits, new.degrees, result.view("smoothed"))
    )


def _placed(embedding: Embedding, new: Graph, places: np.ndarray, nodes: np.ndarray) -> Embedding | None:
    """Move the rows to their `places` in the new graph, and place its changed `nodes` again."""
    rows, reach = np.zeros((new.n, embedding.rows.shape[1]), np.float32), np.zeros(new.n, np.float32)
    rows[places], reach[places] = embedding.rows, embedding.reach
    result = replace(embedding, rows=rows, reach=reach, updated=embedding.updated + len(nodes))
    features, around = None if new.features is None else new.features[nodes], new.adjacency()[nodes]
    for _ in range(SWEEPS if len(nodes) else 0):
        rows[nodes], reach[nodes] = placing.place(result, features, around)
    if not result.view("own", rows[nodes[new.degrees[nodes] > 0]]).any(axis=1).all():
        return None  # Without features, nothing places nodes that are far from all that were there.
    return result


def _width(graph: Graph) -> int | None:
    return None if graph.features is None else graph.features.shape[1]


def _changed(old: Graph, new: Graph, places: np.ndarray) -> np.ndarray:
    """The nodes of `new` that `old` lacks, or has with other edges or features. `places` are those it has."""
    changed, degrees, before = np.ones(new.n, bool), np.zeros(new.n, np.int64), old.adjacency()
    changed[places], degrees[places] = False, old.degrees
    starts = np.r_[0, degrees.cumsum()]
    moved = sparse.csr_array((before.data, places[before.indices], starts), (new.n, new.n))
    changed |= np.diff((moved != new.adjacency()).indptr) > 0
    if old.features is not None and new.features is not None:
        changed[places] |= row_digests(old.features) != row_digests(new.features)[places]
    return np.flatnonzero(changed)
