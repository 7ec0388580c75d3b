import numpy as np
import pytest
import safetensors.numpy

from labelcover.features import placing
from labelcover.features.embedding import VIEWS, embed
from labelcover.graph.build import numbered
from labelcover.graph.core import Traits
from labelcover.learning import unseen
from labelcover.learning.items import Nodes
from labelcover.runtime.errors import Refusal
from tests.learning.test_train import TRUTH, N, fit, planted

KEPT = 200
NEW = np.arange(KEPT, N)


def without_new(graph):
    """The graph of the first nodes, and the features and the neighbours of the others."""
    adjacency, features = graph.adjacency(), graph.features
    kept = numbered(KEPT, *adjacency[:KEPT, :KEPT].nonzero(), None if features is None else features[:KEPT])
    neighbours = [adjacency[[node], :KEPT].indices for node in NEW]
    return kept, None if features is None else features[NEW], neighbours


@pytest.mark.parametrize("kind", ["words", "table"])
def test_a_node_placed_again_lands_where_it_is(kind):
    graph = planted(kind)
    embedding = embed(graph)
    rows, _ = placing.place(embedding, graph.features, graph.adjacency())
    for name in VIEWS:
        exact = name not in ("smoothed", "community")
        gaps = np.linalg.norm(embedding.view(name, rows) - embedding.view(name), axis=1)
        assert gaps.max() < 1e-4 if exact else np.median(gaps) < 0.1


@pytest.mark.parametrize("kind", ["words", "table", "none"])
def test_new_nodes_are_predicted_from_their_features_and_neighbours(kind):
    graph, features, neighbours = without_new(planted(kind))
    probabilities = unseen.predict(
        fit(graph).portable, embed(graph), None if features is None else Traits(features), neighbours
    )
    assert np.allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert (probabilities.argmax(axis=1) == TRUTH[NEW]).mean() > 0.9


@pytest.mark.parametrize("kind", ["words", "table"])
@pytest.mark.parametrize("neighbours", [None, np.empty(0, int)], ids=["nearest", "alone"])
def test_features_alone_will_do(kind, neighbours):
    graph, features, _ = without_new(planted(kind))
    model, embedding = fit(graph).portable, embed(graph)
    together = unseen.predict(model, embedding, Traits(features), [neighbours] * len(NEW))
    assert (together.argmax(axis=1) == TRUTH[NEW]).mean() > 0.75
    assert np.allclose(
        unseen.predict(model, embedding, Traits(features[3:4]), [neighbours]), together[3], atol=1e-4
    )


def test_the_nearest_nodes_to_a_nodes_features_include_it():
    graph = planted()
    found = placing.nearest_nodes(embed(graph), graph.features[:5], 3)
    assert all(len(nodes) == 3 and node in nodes for node, nodes in enumerate(found))
    assert not len(placing.nearest_nodes(embed(graph), np.zeros((1, 90), np.float32), 3)[0])


@pytest.mark.parametrize("kind", ["words", "table", "none"])
def test_without_torch_the_saved_weights_give_the_runs_own_probabilities(kind):
    graph = planted(kind)
    trained = fit(graph, np.arange(150))
    logits = unseen.logits(safetensors.numpy.load(trained.weights), Nodes(graph, embed(graph))[:])
    assert np.allclose(
        logits - logits[:, :1], np.log(trained.probabilities / trained.probabilities[:, :1]), atol=1e-3
    )


def test_what_cannot_be_predicted_is_refused_with_the_reason():
    graph = planted("none")
    model, embedding = fit(graph, epochs=1).portable, embed(graph)
    with pytest.raises(Refusal, match="item 1 needs `neighbours`"):
        unseen.predict(model, embedding, None, [np.array([4]), None])
    with pytest.raises(Refusal, match="Train again"):
        unseen.predict(model | {"tails": model["tails"][1:]}, embedding, None, [np.array([4])])
    assert fit(graph, model="gcn", epochs=1).portable is None


def test_the_nearest_nodes_of_new_items_keep_no_row_of_likenesses():
    graph = planted()
    found = placing.nearest_nodes(embed(graph), graph.features[:40], 3)
    assert max((nodes if nodes.base is None else nodes.base).size for nodes in found) <= 40 * 3
