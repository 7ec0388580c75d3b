"""Weights and partial features, in the embedding and in every model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from scipy import sparse

from labelcover.features import filling, propagation, updating
from labelcover.features.embedding import embed
from labelcover.graph.build import numbered
from labelcover.graph.weights import laid
from labelcover.learning.models import plain
from labelcover.learning.registry import MODELS
from tests.generators import told_by_weights
from tests.learning.test_train import CPU, TRUTH, N, accuracy, fit, planted, training_set


def weighted(n=N, features=None):
    edges, classes = told_by_weights(n, 30)
    sources, targets, weights = map(np.array, zip(*edges, strict=True))
    graph = numbered(n, sources, targets, features)
    return replace(graph, weights=laid(graph, sources, targets, weights)), classes


def holed(kind="words", step=2):
    graph, missing = planted(kind), np.arange(N)[::step]
    rows = sparse.csr_array(graph.features).toarray()
    rows[missing] = 0
    return replace(graph, features=sparse.csr_array(rows) if kind == "words" else rows, featureless=missing)


def test_weighted_kernels_match_dense_products():
    graph = weighted()[0]
    dense = sparse.csr_array((graph.weights, graph.indices, graph.indptr)).toarray()
    dense *= (graph.degrees / dense.sum(axis=1))[:, None]
    rows = np.random.default_rng(0).standard_normal((N, 5), np.float32)
    assert propagation.neighbour_sums(graph, rows) == pytest.approx(dense @ rows, abs=1e-4)
    walk = (dense + np.eye(N)) / (graph.degrees + 1)[:, None]
    expected = start = rows / np.sqrt(graph.degrees + 1)[:, None]
    for _ in range(3):
        expected = 0.9 * walk @ expected + 0.1 * start
    assert propagation.personalised_pagerank(graph, rows, 0.1, 3) == pytest.approx(expected, abs=1e-5)


def test_equal_weights_are_as_none_and_their_unit_plays_no_part():
    graph = planted()
    equal = replace(graph, weights=np.full(len(graph.indices), 7.0))
    assert embed(equal).rows == pytest.approx(embed(graph).rows, abs=1e-4)
    graph = weighted()[0]
    assert embed(replace(graph, weights=graph.weights * 2.0**60)).rows == pytest.approx(embed(graph).rows)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_uses_weights(model):
    """The features are too noisy to do without them, and the embedding stands in for none."""
    classes = weighted()[1]
    graph = weighted(
        features=(np.eye(4)[classes] + np.random.default_rng(0).normal(0, 1, (N, 4))).astype("f4")
    )[0]
    labelled = np.arange(60)
    ours, blind = (
        accuracy(fit(one, labelled, classes, model=model), labelled, classes)
        for one in (graph, replace(graph, weights=None))
    )
    assert ours > blind + 0.1


def test_edges_that_weigh_nothing_leave_everything_finite():
    graph = planted()
    owners = np.repeat(np.arange(N), graph.degrees)
    graph = replace(graph, weights=(np.minimum(owners, graph.indices) > 20).astype(float))
    assert all(np.isfinite(fit(graph, model=model, epochs=2).probabilities).all() for model in MODELS)


def test_filled_rows_are_means_of_given_ones_and_the_models_read_the_same():
    chain = replace(numbered(5, np.arange(3), np.arange(1, 4)), featureless=np.array([1, 2, 4]))
    found = filling.Filling(chain).apply(np.array([[0], [9], [9], [3], [9]], np.float32))
    assert found.ravel() == pytest.approx([0, 1, 2, 3, 0], abs=0.01)

    graph = holed()
    x = plain.inputs(training_set(graph), CPU)
    identity = torch.eye(x.shape[1])
    expected = filling.Filling(graph).apply((x.rows @ identity).numpy())
    assert expected[0].any() and (x @ identity).numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_predicts_nodes_without_features(model):
    graph = holed("table" if model == "sage" else "words")
    said = fit(graph, model=model).probabilities.argmax(axis=1)
    assert (said == TRUTH)[graph.featureless[15:]].mean() > 0.6  # Chance is a third.


def test_a_small_change_to_such_a_graph_gets_a_new_embedding():
    graph, updated = planted(), partial(updating.updated, fewest_nodes=0)
    embedding = embed(graph)
    assert updated(embedding, graph, graph) is not None
    for shaped in (
        replace(graph, weights=np.ones(len(graph.indices))),
        holed(step=N),
        replace(graph, described=np.arange(9)),
    ):
        assert updated(embedding, graph, shaped) is None
    assert updated(embedding, holed(step=N), graph) is None
