import numpy as np
import pytest
from scipy import sparse

from labelcover.graph.build import numbered
from labelcover.selection.advice import COMMUNITIES, FEATURES_AGREE, FEATURES_DISAGREE, advice
from tests.reference import ring

N = 1000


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
def test_the_advice_follows_whether_neighbours_are_alike(kind):
    classes = np.arange(N) * 4 // N
    assert advice(ring(N, features_of(classes, kind))) == [FEATURES_AGREE]
    assert advice(ring(N, features_of(np.random.default_rng(1).permutation(classes), kind))) == [
        FEATURES_DISAGREE
    ]


def test_toy_graphs_get_none():
    assert advice(ring(34)) == advice(ring(34, np.eye(34, dtype=np.float32))) == []


@pytest.mark.filterwarnings("error")
def test_graphs_that_lack_features_or_edges():
    none = np.empty(0, int)
    assert advice(ring(N)) == [COMMUNITIES]
    assert advice(numbered(N, none, none)) == []
    assert "no edges" in advice(numbered(N, none, none, np.ones((N, 2), np.float32)))[0]
    assert advice(ring(N, sparse.csr_array((N, 2**31 - 1), dtype=np.float32))) == [FEATURES_DISAGREE]
