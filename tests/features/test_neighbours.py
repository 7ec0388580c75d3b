import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from labelcover.features.neighbours import nearest


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On inputs this small, faiss's and BLAS's other threads only spin."""
    import faiss  # noqa: F401  Its threads can be limited only once it is loaded.

    with threadpool_limits(1):
        yield


def plain(features, k):
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    similarities = unit @ unit.T
    np.fill_diagonal(similarities, -np.inf)
    best = np.argpartition(-similarities, k, axis=1)[:, :k]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(similarities, best, axis=1)), axis=1)


def recall(found, truth):
    return (found[:, :, None] == truth[:, None, :]).any(axis=1).mean()


def clustered(n, spread):
    rng = np.random.default_rng(0)
    return (rng.normal(size=(40, 24))[rng.integers(40, size=n)] + spread * rng.normal(size=(n, 24))).astype(
        "f4"
    )


def documents(n):
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, 601)
    present = rng.random((n, 600)) < 4 * weights
    return (present * rng.random((n, 600)) * np.log(2 / weights)).astype(np.float32)


def test_small_inputs_are_exact():
    dense, texts = clustered(200, 1), documents(200)
    assert np.array_equal(nearest(dense * 1e30, 5), plain(dense, 5))
    assert np.array_equal(nearest(sparse.csr_array(texts), 5), plain(texts, 5))
    assert np.array_equal(nearest(dense, 5, np.array([7, 3])), plain(dense, 5)[[7, 3]])


@pytest.mark.parametrize("step", [1, -1], ids=["all rows", "queries"])
def test_so_are_inputs_of_several_blocks(step):
    rows, queries = clustered(2700, 1), np.arange(2700)[::step]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    found, true = (
        np.einsum("ij,ikj->ik", rows[queries], rows[nodes])  # Near ties may fall either way.
        for nodes in (nearest(rows, 5, queries), plain(rows, 5)[queries])
    )
    assert np.allclose(found, true, rtol=0, atol=1e-6)


@pytest.mark.parametrize("kind", [np.array, lambda rows: sparse.csr_array(np.pad(rows, [(0, 0), (0, 50)]))])
def test_zero_and_unrelated_rows_have_no_neighbours(kind):
    rows = kind(np.array([[1, 0], [0, 0], [2, 0], [0, 1]], np.float32))
    assert nearest(rows, 10).tolist() == [[2, -1, -1], [-1, -1, -1], [0, -1, -1], [-1, -1, -1]]
    assert nearest(rows[:1], 10).shape == (1, 0)


@pytest.mark.parametrize("spread", [0.7, 1.2])
def test_the_dense_index_reaches_its_recall_and_repeats(spread):
    features = clustered(4000, spread)
    found = nearest(features, 10, exact_work=0)
    assert 0.95 <= recall(found, plain(features, 10)) < 1
    assert np.array_equal(found, nearest(features, 10, exact_work=0))


def test_the_sparse_index_reaches_its_recall():
    features = documents(2500)
    assert 0.95 <= recall(nearest(sparse.csr_array(features), 3, exact_work=0), plain(features, 3)) < 1
