import numpy as np
import pytest

from labelcover.graph.build import numbered
from labelcover.learning.evaluation.influence import influence


def walked(graph, node, steps):
    looped = graph.adjacency().toarray() + np.eye(graph.n)
    return np.linalg.matrix_power(looped / looped.sum(axis=1, keepdims=True), steps)[node]


@pytest.mark.parametrize("steps", [0, 1, 2, 5])
def test_influence_is_the_random_walk(steps):
    rng = np.random.default_rng(steps)
    graph = numbered(60, *rng.integers(55, size=(2, 90)))
    labelled = np.arange(0, 60, 2)
    for node in range(60):
        chances = walked(graph, node, steps)
        found = influence(graph, node, labelled, steps, most=60)
        assert dict(found) == pytest.approx({v: chances[v] for v in labelled if chances[v]})
        assert [chance for _, chance in found] == sorted(dict(found).values(), reverse=True)
        assert influence(graph, node, labelled, steps, most=3) == found[:3]


def test_a_walk_that_is_cut_short_gives_lower_bounds():
    graph = numbered(200, *np.random.default_rng(0).integers(200, size=(2, 600)))
    chances = walked(graph, 0, 4)
    found = dict(influence(graph, 0, np.arange(200), 4, most=200, edges_per_step=200))
    assert 0.3 < sum(found.values()) < 0.99
    assert all(chance <= chances[node] + 1e-12 for node, chance in found.items())
