from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

from labelcover.features.embedding import VIEWS, embed, usual_shares
from labelcover.graph.build import numbered
from labelcover.learning import pseudo_labels, stack
from labelcover.learning.calibration import scale_for
from labelcover.learning.items import Nodes
from labelcover.learning.member import Task, one_hot
from labelcover.learning.pseudo_labels import balanced
from labelcover.learning.ridge import CONCENTRATION, Ridge, kernel
from tests.generators import blob_table, generated, linked
from tests.learning.test_train import TRUTH, planted


def embedded(graph):
    return Nodes(graph, embed(graph))


def fitted(among, nodes, truth, **options):
    return stack.fit(Task(among, nodes, one_hot(truth[nodes], truth.max() + 1), **options))


def predict(among, nodes, truth, **options):
    return fitted(among, nodes, truth, **options).stack.logits_of(among).argmax(axis=1)


def accuracy(among, nodes, truth, **options):
    return np.delete(predict(among, nodes, truth, **options) == truth, nodes).mean()


def shares_of(among, nodes, truth):
    scales = fitted(among, nodes, truth).stack.first.scales
    return np.array([scales[span][0] ** 2 for span in among.embedding.spans])


def blobs(sizes, width=40, spread=0.12):
    """Nodes without edges, in a blob for each class."""
    table, truth, _ = blob_table(sizes, width, spread)
    return embedded(numbered(len(truth), np.empty(0, int), np.empty(0, int), table)), truth


@cache
def named_blobs():
    """Uneven classes, and for each a name that lies some way from its centre."""
    table, truth, centres = blob_table([200, 50, 50, 40, 20])
    return embedded(linked(table)), truth, centres + np.random.default_rng(1).normal(0, 0.1, centres.shape)


def test_leaving_out_in_closed_form_matches_refitting():
    rng = np.random.default_rng(0)
    rows, targets = rng.standard_normal((15, 4)), rng.standard_normal((15, 3))
    gram = np.exp(-CONCENTRATION / 2 * ((rows[:, None] - rows) ** 2).sum(axis=2))
    assert np.allclose(kernel(rows, rows), gram)
    for node, found in enumerate(Ridge(gram, 0.3).left_out(targets)):
        rest = np.delete(np.arange(15), node)
        duals = np.linalg.solve(gram[np.ix_(rest, rest)] + 0.3 * np.eye(14), targets[rest])
        assert np.allclose(found, gram[node, rest] @ duals)


@pytest.mark.parametrize("centres", [3000, 20])
def test_a_wrong_label_does_not_leak_into_its_own_score(centres):
    given, nodes = TRUTH.copy(), np.arange(90)
    given[:6] = (given[:6] + 1) % 3
    scores = fitted(embedded(planted()), nodes, given, most_centres=centres).left_out
    assert (scores.argmax(axis=1) == TRUTH[nodes])[:6].sum() >= 5


@pytest.mark.parametrize(("name", "view"), [("noise_features", "community"), ("roles", "degree")])
def test_the_labels_move_weight_to_the_view_that_shows_them(name, view):
    dataset = generated(name)
    shares = shares_of(embedded(dataset.graph), np.arange(150), dataset.truth)
    assert VIEWS[(shares - usual_shares()).argmax()] == view
    assert shares[VIEWS.index(view)] > 0.5


def test_labels_that_say_nothing_leave_the_shares_alone():
    shuffled = np.random.default_rng(0).permutation(TRUTH)
    assert shares_of(embedded(planted()), np.arange(30), shuffled) == pytest.approx(usual_shares(), abs=0.1)


def test_self_training_learns_from_the_unlabelled_nodes(monkeypatch):
    among, truth = blobs([200] * 4, spread=0.3)
    nodes = np.flatnonzero(np.arange(800) % 200 < 2)
    usual = accuracy(among, nodes, truth)
    monkeypatch.setattr(pseudo_labels, "MANY", 0)
    monkeypatch.setattr(pseudo_labels, "ROUNDS", 1)
    assert usual > accuracy(among, nodes, truth) + 0.05


def test_with_150_classes_every_class_is_predicted_and_no_label_is_lost():
    among, truth = blobs([12] * 150)
    nodes = np.flatnonzero((np.arange(1800) % 12 == 0) | (np.arange(1800) < 200))
    predicted = predict(among, nodes, truth)
    assert np.array_equal(predicted[nodes], truth[nodes])
    assert np.delete(predicted == truth, nodes).mean() > 0.9


def test_a_rare_class_is_neither_lost_nor_blown_up():
    among, truth = blobs([970, 30])
    nodes = np.r_[np.arange(60), 999]
    predicted = predict(among, nodes, truth)
    assert predicted[970:].mean() > 0.8 and predicted[:970].mean() < 0.02


def test_names_predict_without_labels_and_keep_unlabelled_classes():
    among, truth, names = named_blobs()
    for nodes in (np.arange(0), np.arange(0, 200, 10)):
        assert (predict(among, nodes, truth, name_vectors=names) == truth).mean() > 0.9


def test_an_embedding_without_the_names_does_not_bury_the_unlabelled_classes():
    truth, rng = np.arange(800) // 20, np.random.default_rng(0)
    names = rng.standard_normal((40, 60))
    rows = (names[truth] + 2 * rng.standard_normal((2, 800, 60))).astype(np.float32)
    among, words = (embedded(numbered(800, np.empty(0, int), np.empty(0, int), one)) for one in rows)
    beside = Nodes(among.graph, replace(among.embedding, others={"words": words.embedding}))
    nodes = np.arange(0, 200, 20)
    alone, both = (accuracy(one, nodes, truth, name_vectors=names) for one in (among, beside))
    assert both > alone - 0.01


@pytest.mark.parametrize("kind", ["swapped", "meaningless", "missing"])
def test_names_that_the_labels_contradict_do_no_harm(kind):
    among, truth, names = named_blobs()
    noise = np.random.default_rng(5).standard_normal(names.shape)
    names = {"swapped": np.roll(names, 1, axis=0), "meaningless": noise, "missing": names * np.nan}[kind]
    nodes = np.arange(0, 300, 8)  # Two classes have none.
    with_names, without = (
        (predict(among, nodes, truth, name_vectors=given) == truth) for given in (names, None)
    )
    assert with_names.mean() > without.mean() - 0.01


def test_the_scale_is_found_and_balancing_meets_the_sizes():
    scores = np.random.default_rng(0).standard_normal((500, 3)).astype(np.float32)
    assert softmax(scale_for(scores, 0.2) * scores, axis=1).max(axis=1).mean() == pytest.approx(0.8, 0.01)
    sizes = np.array([0.7, 0.2, 0.1], np.float32)
    assert balanced(softmax(scores, axis=1), sizes, strength=1).mean(axis=0) == pytest.approx(sizes, abs=0.01)
