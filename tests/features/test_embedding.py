import numpy as np
import pytest
from scipy import sparse

from labelcover.features import propagation
from labelcover.features.duplicates import BLANK
from labelcover.features.embedding import VIEWS, Embedding, embed
from labelcover.features.projection import Projection
from labelcover.features.propagation import normalised
from labelcover.features.scaling import Scaling, scaled, unit
from labelcover.graph.build import numbered
from tests.generators import generated

NONE = np.empty(0, int)


def random_graph(n, features=None):
    return numbered(n, *np.random.default_rng(0).integers(n, size=(2, 2 * n)), features)


def table(n, width):
    return np.random.default_rng(1).standard_normal((n, width), np.float32)


def words(n, width):
    return sparse.csr_array(np.random.default_rng(2).poisson(0.05, (n, width)).astype(np.float32))


def nearest_mean_accuracy(rows, truth):
    """From five labels of each class. A node's nearest row would not do: that is merely a neighbour's."""
    means = np.array([rows[truth == c][:5].mean(axis=0) for c in range(truth.max() + 1)])
    return np.mean((rows @ (means / np.linalg.norm(means, axis=1, keepdims=True)).T).argmax(axis=1) == truth)


HASHED = sparse.csr_array((np.ones(3, np.float32), ([0, 1, 2], [5, 5, 2**31 - 2])), shape=(30, 2**31 - 1))
ODD = {
    "one node": lambda: numbered(1, NONE, NONE),
    "one node with features": lambda: numbered(1, NONE, NONE, table(1, 3)),
    "one edge": lambda: numbered(2, np.array([0]), np.array([1]), table(2, 300)),
    "no edges": lambda: numbered(30, NONE, NONE),
    "features alone": lambda: numbered(30, NONE, NONE, words(30, 400)),
    "complete": lambda: numbered(12, *np.triu_indices(12, 1)),
    "star": lambda: numbered(50, np.zeros(49, int), np.arange(1, 50), table(50, 1)),
    "zero features": lambda: random_graph(30, sparse.csr_array((30, 9), dtype=np.float32)),
    "constant features": lambda: random_graph(30, np.ones((30, 4), np.float32)),
    "zero rows": lambda: random_graph(200, words(200, 10)),
    "huge": lambda: random_graph(30, table(30, 5) * np.float32(5e37)),
    "tiny": lambda: random_graph(30, words(30, 500) * np.float32(1e-38)),
    "one-hot ids": lambda: random_graph(200, sparse.eye_array(200, dtype=np.float32, format="csr")),
    "hashed": lambda: random_graph(30, HASHED),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD)
def test_any_graph_gets_finite_rows_and_the_same_each_time(name):
    graph = ODD[name]()
    embedding = embed(graph)
    assert (embedding.rows.dtype, len(embedding.rows)) == (np.float32, graph.n)
    assert all((np.linalg.norm(embedding.view(name), axis=1) < 1.001).all() for name in VIEWS[:4])
    assert np.isfinite(embedding.rows).all()
    assert np.array_equal(embedding.rows, embed(graph).rows)


def test_the_smoothing_matrices_match_their_formulas():
    graph = random_graph(40)
    looped = graph.adjacency().toarray() + np.eye(40)
    degrees = looped.sum(axis=1)
    assert np.allclose(normalised(graph).toarray(), looped / np.sqrt(np.outer(degrees, degrees)))


@pytest.mark.parametrize("features", [words(80, 300).toarray(), table(80, 6)], ids=["counts", "table"])
def test_storage_and_units_do_not_matter(features):
    expected = embed(random_graph(80, features)).rows
    assert np.array_equal(embed(random_graph(80, sparse.csr_array(features))).rows, expected)
    units = (2.0 ** np.random.default_rng(3).integers(-20, 20, features.shape[1])).astype(np.float32)
    assert np.allclose(embed(random_graph(80, features * units)).rows, expected, atol=1e-4)


def test_scaling_keeps_flags_sparse_and_leaves_its_input_alone():
    flags = words(100, 40).sign()
    before = flags.toarray()
    assert np.array_equal(scaled(flags).toarray(), before[:, before.any(axis=0)])
    Projection.fit(flags, 8).apply(flags)
    assert np.array_equal(flags.toarray(), before)


def test_only_the_commonest_columns_are_projected():
    counts = words(300, 40)
    frequency = np.bincount(counts.indices)
    kept = Projection.fit(counts, 4, most_columns=10).scaling.columns
    assert sorted(frequency[kept]) == sorted(frequency)[-10:]


@pytest.mark.parametrize("features", [words(200, 300), table(200, 6)], ids=["counts", "table"])
def test_what_was_fitted_treats_a_row_alone_as_it_did_among_the_others(features):
    for fitted in (Scaling.fit(features), Projection.fit(features, 5)):
        alone, among = fitted.apply(features[7:8]), fitted.apply(features)[7:8]
        assert abs(alone - among).max() < 1e-5 < abs(among).max()


@pytest.mark.parametrize("width", [12, 200])
def test_the_projection_finds_the_principal_components(width):
    features = (table(300, 3) * [5, 3, 2]).astype("f4") @ table(3, width) + table(300, width)
    rows = scaled(features)
    left, values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    expected = left[:, :3] * values[:3] / np.sqrt((values[:3] ** 2).sum() / 300)
    assert np.allclose(
        abs(Projection.fit(features, 3).apply(features, rows_at_once=16)), abs(expected), atol=1e-3
    )


@pytest.mark.parametrize("width", [1, 5, 33])
def test_the_compiled_propagation_matches_its_formulas(width):
    graph, rows = random_graph(90), table(90, width)
    assert np.allclose(propagation.neighbour_sums(graph, rows), graph.adjacency() @ rows, atol=1e-5)

    smoothed = rows
    for _ in range(4):
        smoothed = 0.8 * (normalised(graph) @ smoothed) + 0.2 * rows
    found = propagation.personalised_pagerank(graph, rows, 0.2, 4) * np.sqrt(graph.degrees + 1)[:, None]
    assert np.allclose(found, smoothed, atol=1e-5)

    diffused = rows
    for _ in range(3):
        diffused = (graph.adjacency() @ diffused + diffused) / (graph.degrees + 1)[:, None]
        diffused = unit(diffused - np.average(diffused, axis=0, weights=graph.degrees + 1))
    assert np.allclose(propagation.diffuse(graph, rows, 3)[0], diffused, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "view", "least"),
    [
        ("many_classes", "community", 0.65),
        ("no_features", "smoothed", 0.85),
        ("weak_homophily", "own", 0.5),
        ("noise_features", "community", 0.8),
        ("digits", "smoothed", 0.8),
    ],
)
def test_some_view_shows_the_classes_wherever_the_signal_lies(name, view, least):
    dataset = generated(name)
    assert nearest_mean_accuracy(embed(dataset.graph).view(view), dataset.truth) > least


def test_smoothing_carries_features_several_hops():
    """On a path, only the two ends have features that tell them apart."""
    features = np.zeros((12, 1), np.float32)
    features[[0, -1], 0] = -1, 1
    graph = numbered(12, np.arange(11), np.arange(1, 12), features)
    smoothed = embed(graph).view("smoothed")
    assert np.sign(smoothed @ smoothed[0]).tolist() == [1] * 6 + [-1] * 6


@pytest.mark.parametrize("features", [None, words(50, 90), table(50, 4)], ids=["none", "counts", "table"])
def test_it_is_the_same_after_a_trip_through_its_arrays(features):
    made = embed(random_graph(50, features))
    again = Embedding.from_arrays(made.as_arrays())
    assert again.as_arrays().keys() == made.as_arrays().keys()
    assert np.array_equal(again.rows, made.rows)
    if features is not None:
        assert np.allclose(unit(again.projection.apply(features)), made.view("own"), atol=1e-5)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_duplicates_have_the_same_features_and_surroundings(stored):
    features = table(8, 30)
    features[[1, 2]], features[[6, 7]] = features[0], 0
    # 0 and 1 are linked. 2 has their features among other neighbours. 6 has nothing, and 7 has an edge.
    graph = numbered(8, np.array([0, 2, 2, 2, 7]), np.array([1, 3, 4, 5, 3]), stored(features))
    assert embed(graph).duplicate_of.tolist() == [0, 1, 2, 3, 4, 5, BLANK, 7]
    features[2] = table(9, 30)[8]
    graph = numbered(8, *graph.edges(), stored(features))
    assert embed(graph).duplicate_of.tolist() == [0, 0, 2, 3, 4, 5, BLANK, 7]
