from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

from labelcover.features.embedding import VIEWS, embed, usual_shares
from labelcover.graph.build import numbered
from labelcover.learning import core
from labelcover.learning.kernel import CONCENTRATION, balanced, inverse, kernel, left_out
from tests.generators import blob_table, generated, linked
from tests.learning.test_train import TRUTH, planted


def fitted(embedding, nodes, truth, **options):
    return core.fit(embedding, nodes, core.one_hot(truth[nodes], truth.max() + 1), **options)


def accuracy(embedding, nodes, truth, **options):
    predicted = fitted(embedding, nodes, truth, **options).classifier.scores(embedding.rows).argmax(axis=1)
    return np.delete(predicted == truth, nodes).mean()


def blobs(sizes, width=40, spread=0.12):
    """Nodes without edges, in a blob for each class."""
    table, truth, _ = blob_table(sizes, width, spread)
    return embed(numbered(len(truth), np.empty(0, int), np.empty(0, int), table)), truth


@cache
def named_blobs():
    """Uneven classes, and for each a name that lies some way from its centre."""
    table, truth, centres = blob_table([200, 50, 50, 40, 20])
    return embed(linked(table)), truth, centres + np.random.default_rng(1).normal(0, 0.1, centres.shape)


def test_leaving_out_in_closed_form_matches_refitting():
    rng = np.random.default_rng(0)
    rows, targets = rng.standard_normal((15, 4)), rng.standard_normal((15, 3))
    gram = np.exp(-CONCENTRATION / 2 * ((rows[:, None] - rows) ** 2).sum(axis=2))
    assert np.allclose(kernel(rows, rows), gram)
    for node, found in enumerate(left_out(inverse(gram, 0.3), targets)):
        rest = np.delete(np.arange(15), node)
        duals = np.linalg.solve(gram[np.ix_(rest, rest)] + 0.3 * np.eye(14), targets[rest])
        assert np.allclose(found, gram[node, rest] @ duals)


@pytest.mark.parametrize("centres", [3000, 20])
def test_a_wrong_label_does_not_leak_into_its_own_score(centres):
    given, nodes = TRUTH.copy(), np.arange(90)
    given[:6] = (given[:6] + 1) % 3
    scores = fitted(embed(planted()), nodes, given, most_centres=centres).left_out
    assert (scores.argmax(axis=1) == TRUTH[nodes])[:6].sum() >= 5


@pytest.mark.parametrize(("name", "view"), [("noise_features", "community"), ("roles", "degree")])
def test_the_labels_move_weight_to_the_view_that_shows_them(name, view):
    dataset = generated(name)
    shares = fitted(embed(dataset.graph), np.arange(150), dataset.truth).shares
    assert VIEWS[(shares - usual_shares()).argmax()] == view
    assert shares[VIEWS.index(view)] > 0.5


def test_labels_that_say_nothing_leave_the_shares_alone():
    shuffled = np.random.default_rng(0).permutation(TRUTH)
    assert fitted(embed(planted()), np.arange(30), shuffled).shares == pytest.approx(usual_shares(), abs=0.1)


def test_self_training_learns_from_the_unlabelled_nodes():
    embedding, truth = blobs([200] * 4, spread=0.3)
    nodes = np.flatnonzero(np.arange(800) % 200 < 2)
    without = accuracy(embedding, nodes, truth, pseudo_label_weight=0, rounds=1)
    assert accuracy(embedding, nodes, truth) > without + 0.05


def test_with_150_classes_every_class_is_predicted_and_no_label_is_lost():
    embedding, truth = blobs([12] * 150)
    nodes = np.flatnonzero((np.arange(1800) % 12 == 0) | (np.arange(1800) < 200))
    predicted = fitted(embedding, nodes, truth).classifier.scores(embedding.rows).argmax(axis=1)
    assert np.array_equal(predicted[nodes], truth[nodes])
    assert np.delete(predicted == truth, nodes).mean() > 0.9


def test_a_rare_class_is_neither_lost_nor_blown_up():
    embedding, truth = blobs([970, 30])
    nodes = np.r_[np.arange(60), 999]
    predicted = fitted(embedding, nodes, truth).classifier.scores(embedding.rows).argmax(axis=1)
    assert predicted[970:].mean() > 0.8 and predicted[:970].mean() < 0.02


def test_names_predict_without_labels_and_keep_unlabelled_classes():
    embedding, truth, names = named_blobs()
    for nodes in (np.arange(0), np.arange(0, 200, 10)):
        scores = fitted(embedding, nodes, truth, name_vectors=names).classifier.scores(embedding.rows)
        assert (scores.argmax(axis=1) == truth).mean() > 0.9


@pytest.mark.parametrize("kind", ["swapped", "meaningless", "missing"])
def test_names_that_the_labels_contradict_do_no_harm(kind):
    embedding, truth, names = named_blobs()
    noise = np.random.default_rng(5).standard_normal(names.shape)
    names = {"swapped": np.roll(names, 1, axis=0), "meaningless": noise, "missing": names * np.nan}[kind]
    nodes = np.arange(0, 300, 8)  # Two classes have none.
    with_names, without = (
        (
            fitted(embedding, nodes, truth, name_vectors=given).classifier.scores(embedding.rows).argmax(1)
            == truth
        )
        for given in (names, None)
    )
    assert with_names.mean() > without.mean() - 0.01


def test_the_scale_is_found_and_balancing_meets_the_sizes():
    scores = np.random.default_rng(0).standard_normal((500, 3)).astype(np.float32)
    assert softmax(core.scale_for(scores, 0.8) * scores, axis=1).max(axis=1).mean() == pytest.approx(
        0.8, 0.01
    )
    sizes = np.array([0.7, 0.2, 0.1], np.float32)
    assert balanced(softmax(scores, axis=1), sizes, strength=1).mean(axis=0) == pytest.approx(sizes, abs=0.01)
