"""The fast searches, against SciPy's distances."""

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from labelcover.graph.build import numbered
from labelcover.graph.search import UNREACHABLE, distances
from labelcover.graph.waves import WaveLimits, Waves
from tests.generators import grid, power_law, uniform

pytestmark = pytest.mark.parametrize("generate", [power_law, uniform, grid])


@pytest.mark.parametrize("r", [0, 1, 2, 5, 1000])
def test_distances_to_a_set(generate, r):
    graph, nodes = numbered(3003, *generate(3000)), np.array([5, 77, 5, 3001])
    true = dijkstra(graph.adjacency(), indices=nodes, min_only=True)
    assert np.array_equal(distances(graph, nodes, r), np.where(true <= r, true, UNREACHABLE))


@pytest.mark.parametrize("push_cost", [0, WaveLimits().push_cost, 10**6], ids=["push", "both", "pull"])
def test_waves_find_each_ball(generate, push_cost):
    graph, rng = numbered(703, *generate(700)), np.random.default_rng(0)
    search, hops = Waves(graph.csr, WaveLimits(push_cost=push_cost, grain=2000)), dijkstra(graph.adjacency())
    for count, r in [(1, 0), (64, 2), (512, 3), (3, 60), (65, 1), (300, 60), (20, 3)]:
        centres, values = rng.permutation(graph.n)[:count], rng.integers(100, size=graph.n)
        inside, counts = hops[centres] <= r, np.zeros(graph.n, np.int32)
        search.start(centres, r)
        assert np.array_equal(search.totals(values), inside @ values)
        highest = search.add_counts(counts, 1)
        assert np.array_equal(counts, inside.sum(axis=0))
        assert highest.tolist() == [
            inside[: 64 * (lane + 1)].sum(axis=0).max() for lane in range(len(highest))
        ]
        search.add_counts(counts, -1, first_lane=1)
        assert np.array_equal(counts, inside[:64].sum(axis=0))
        only = (values < 30).astype(np.uint8)
        search.spread(1, only)
        assert np.array_equal(search.totals(values * only), (hops[centres] <= r + 1) @ (values * only))
