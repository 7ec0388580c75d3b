from functools import cache, partial

import numpy as np
import pytest

from labelcover.features import updating
from labelcover.features.embedding import embed
from labelcover.graph import threads
from labelcover.graph.build import numbered
from labelcover.learning.items import Nodes
from labelcover.runtime import sharing
from tests.generators import generated, uniform
from tests.learning.test_kernel import predict

updated = partial(updating.updated, fewest_nodes=0)


@cache
def embedded(name):
    graph = generated(name).graph
    return graph, embed(graph)


def without_last(graph, count):
    kept = graph.n - count
    features = None if graph.features is None else graph.features[:kept]
    return numbered(kept, *graph.adjacency()[:kept][:, :kept].nonzero(), features)


def with_edges(graph, sources, targets, n=None):
    ends = (np.r_[old, new] for old, new in zip(graph.edges(), (sources, targets), strict=True))
    return numbered(n or graph.n, *ends, graph.features)


def predicted(embedding, dataset):
    return predict(Nodes(dataset.graph, embedding), np.arange(0, 1000, 5), dataset.truth)


@pytest.mark.parametrize("name", ["no_features", "digits"])
def test_new_nodes_are_predicted_as_by_a_new_embedding(name):
    dataset = generated(name)
    old = without_last(dataset.graph, 25)
    ours = predicted(updated(embed(old), old, dataset.graph, most_changed=0.25), dataset)
    agree = ours == predicted(embedded(name)[1], dataset)
    assert agree.mean() > 0.97 and agree[-25:].mean() > 0.85


def test_only_changed_nodes_move_and_they_add_up_to_a_new_embedding():
    graph, embedding = embedded("digits")
    for step in range(graph.n // 200):
        grown = with_edges(graph, [step], [1000 + step])
        after = updated(embedding, graph, grown)
        assert np.flatnonzero((after.rows != embedding.rows).any(axis=1)).tolist() == [step, 1000 + step]
        graph, embedding = grown, after
    assert updated(embedding, graph, with_edges(graph, [500], [1500])) is None


def test_a_node_follows_its_new_features():
    graph, embedding = embedded("digits")
    features = graph.features.copy()
    features[3] = features[900]
    own = updated(embedding, graph, numbered(graph.n, *graph.edges(), features)).view("own")
    assert own[3] == pytest.approx(own[900], abs=1e-5)


def test_without_features_a_new_component_needs_a_new_embedding():
    graph, embedding = embedded("no_features")
    grown = with_edges(graph, [graph.n], [graph.n + 1], graph.n + 2)
    assert updated(embedding, graph, grown) is None


def test_threads_never_change_the_embedding(monkeypatch):
    features = np.random.default_rng(0).standard_normal((30_000, 32), np.float32)
    graph, found = numbered(30_000, *uniform(30_000), features), []
    assert len(threads.over_rows(range, graph.indptr, cost=1 + 32 // 8)) > 1  # Its steps are cut into pieces.
    for count in (1, 5):
        monkeypatch.setattr(sharing, "threads", lambda count=count: count)
        found.append(embed(graph).rows)
    assert np.array_equal(*found)
