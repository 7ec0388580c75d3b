"""Predicting nodes that the graph does not have, from what a run of `auto` saved. It needs no torch."""

from collections.abc import Sequence

import numpy as np

from labelcover.features import placing
from labelcover.features.embedding import Embedding
from labelcover.graph.core import Traits
from labelcover.graph.threads import single_threaded_blas
from labelcover.learning.items import MAIN, Items
from labelcover.learning.stack import Stack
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
    if model["tails"].shape != embedding.tails.shape or not np.allclose(
        model["tails"], embedding.tails, rtol=1e-3
    ):
        raise Conflict("run_embedding_replaced")
    features = traits and traits.features
    linked = [np.empty(0, int) if nodes is None else nodes for nodes in neighbours]
    if lone := [place for place, nodes in enumerate(neighbours) if nodes is None]:
        if features is None or embedding.projection is None:
            raise BadInput("item_needs_neighbours", item=lone[0])
        for place, nodes in zip(lone, placing.nearest_nodes(embedding, features[lone], nearest), strict=True):
            linked[place] = nodes
    items = Items.new(embedding, traits, placing.links(linked, len(embedding.rows)))
    return Stack.from_arrays(model).chances(logits(model, items))


def logits(model: dict[str, np.ndarray], items: Items) -> np.ndarray:
    """Add the correction of `auto`'s network to the logits of its stack."""
    stack = Stack.from_arrays(model)
    hidden = np.maximum(
        items.rows[MAIN] * stack.first.scales @ model["inner.weight"].T + model["inner.bias"], 0
    )
    return stack.logits(items) + hidden @ model["out.weight"].T
