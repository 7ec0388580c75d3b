import numpy as np
import pytest
from scipy import sparse

from labelcover.graph.build import numbered
from labelcover.selection.suitability import suitability_warnings
from tests.reference import ring

N = 1000


def codes(graph):
    return [warning.code for warning in suitability_warnings(graph)]


def features_of(classes, kind):
    rng = np.random.default_rng(0)
    flags = rng.random((N, 400)) < np.where(np.arange(400) % 4 == classes[:, None], 0.1, 0.01)
    table = np.eye(4)[classes] + rng.standard_normal((N, 4)) / 2 + 100
    return {
        "words": sparse.csr_array(flags.astype(np.float32)),
        "dense words": flags.astype(np.float32),
        "table": (table * [1, 1e-9, 1e9, 1e30]).astype(np.float32),
        "sparse table": sparse.csr_array(table.astype(np.float32)),
    }[kind]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["words", "dense words", "table", "sparse table"])
def test_the_warning_follows_whether_neighbours_are_alike(kind):
    classes = np.arange(N) * 4 // N
    assert codes(ring(N, features_of(classes, kind))) == ["cover_ignores_features"]
    shuffled = np.random.default_rng(1).permutation(classes)
    assert codes(ring(N, features_of(shuffled, kind))) == ["neighbours_unalike"]


def test_toy_graphs_get_none():
    assert codes(ring(34)) == codes(ring(34, np.eye(34, dtype=np.float32))) == []


@pytest.mark.filterwarnings("error")
def test_graphs_that_lack_features_or_edges():
    none = np.empty(0, int)
    assert codes(ring(N)) == ["cover_misses_communities"]
    assert codes(numbered(N, none, none)) == []
    assert codes(numbered(N, none, none, np.ones((N, 2), np.float32))) == ["cover_without_edges"]
    assert codes(ring(N, sparse.csr_array((N, 2**31 - 1), dtype=np.float32))) == ["neighbours_unalike"]
