"""Predicting nodes that the graph does not have, from what a run of `auto` saved. It needs no torch."""

from collections.abc import Sequence

import numpy as np

from labelcover.features import placing
from labelcover.features.embedding import VERSION, Embedding
from labelcover.graph.core import Traits
from labelcover.graph.threads import single_threaded_blas
from labelcover.learning.core import Classifier
from labelcover.runtime.errors import BadInput, Conflict

NEAREST = 10


@single_threaded_blas()
def predict(
    model: dict[str, np.ndarray],
    embedding: Embedding,
    traits: Traits | None,
    neighbours: Sequence[np.ndarray | None],
    nearest: int = NEAREST,
) -> np.ndarray:
    """(items, classes) probabilities. `model` is `Trained.portable`, and `embedding` that of its graph.

    `traits` are None if the items have none. Each of
    `neighbours` holds an item's neighbours, as positions in the graph. An item that has None there is
    linked to its `nearest` nodes by their features. One that has an empty array stands alone.
    """
    if model["embedding_version"][0] != VERSION:
        raise Conflict("run_of_another_release")
    if not np.allclose(model["tails"], embedding.tails, rtol=1e-3):
        raise Conflict("run_embedding_replaced")
    features = traits and traits.features
    linked = [np.empty(0, int) if nodes is None else nodes for nodes in neighbours]
    if lone := [place for place, nodes in enumerate(neighbours) if nodes is None]:
        if features is None or embedding.projection is None:
            raise BadInput("item_needs_neighbours", item=lone[0])
        for place, nodes in zip(lone, placing.nearest_nodes(embedding, features[lone], nearest), strict=True):
            linked[place] = nodes
    rows, _ = placing.place(embedding, features, placing.links(linked, len(embedding.rows)))
    return Classifier.from_arrays(model).chances(logits(model, rows))


def logits(model: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    """Run `auto`'s network on rows of the embedding."""
    classifier = Classifier.from_arrays(model)
    hidden = np.maximum(rows * classifier.scales @ model["inner.weight"].T + model["inner.bias"], 0)
    return classifier.logits(rows) + hidden @ model["out.weight"].T
