"""The members, and how the labels weigh them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from labelcover.features.descriptions import spectrum
from labelcover.features.embedding import Embedding
from labelcover.graph.build import numbered
from labelcover.graph.core import Traits
from labelcover.labels.state import LabelState
from labelcover.learning.calibration import doubts, expected_error
from labelcover.learning.evaluation.locality import report
from labelcover.learning.items import MAIN, Items, Nodes
from labelcover.learning.member import Task, one_hot
from labelcover.learning.members import forest, linear
from labelcover.learning.stack import Key, Stack
from labelcover.selection.request import Request
from labelcover.selection.select import select
from tests.generators import blob_table, generated, linked
from tests.learning.test_kernel import accuracy, embedded, fitted
from tests.learning.test_train import TRUTH, N, planted

NO_EDGES = np.empty((2, 0), np.int32)


def table(rows):
    """As an upload of a table with no edges makes it."""
    rows = rows.astype(np.float32)
    return replace(linked(rows), extra_features=rows, sent_edges=NO_EDGES)


def task(among, nodes, truth, **options):
    return Task(among, nodes, one_hot(truth[nodes], truth.max() + 1), **options)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_links_of_nodes_are_their_rows_of_the_adjacency_with_loops(weighted):
    graph = numbered(N + 1, *planted().edges())  # The last node has no edges.
    if weighted:
        graph = replace(graph, weights=np.random.default_rng(0).random(len(graph.indices)))
    among, expected = embedded(graph), graph.weighted_adjacency().toarray() + np.eye(graph.n)
    for nodes in (np.array([N, 3, 3, 0]), slice(200, 9999), np.arange(0)):
        assert np.array_equal(among[nodes].links.toarray(), expected[nodes])


@pytest.mark.parametrize("kind", ["words", "table", "none"])
def test_the_linear_members_left_out_scores_are_those_of_a_refit(kind, monkeypatch):
    monkeypatch.setattr(linear, "_noise", lambda gram, wanted: 0.5)
    among, nodes = embedded(planted(kind)), np.arange(40)
    left_out = next(linear.fit(task(among, nodes, TRUTH)))[1].left_out
    for node in (0, 17):
        member = next(linear.fit(task(among, np.delete(nodes, node), TRUTH)))[1].member
        assert member.scores(among[nodes[[node]]], MAIN)[0] == pytest.approx(left_out[node], abs=1e-3)


def test_the_forest_walks_its_trees_and_judges_labels_by_the_trees_without_them():
    rng = np.random.default_rng(0)
    rows, noise = rng.standard_normal((300, 4)), rng.integers(2, size=300)
    among = embedded(table(rows))
    member, left_out, _ = next(forest.fit(task(among, np.arange(300), noise)))[1]
    assert (left_out.argmax(axis=1) == noise).mean() < 0.58
    assert (member.scores(among[:], MAIN).argmax(axis=1) == noise).mean() > 0.7

    def leaf(node, row):
        while member.lefts[node] != node:
            node = member.lefts[node] + (row[member.columns[node]] > member.thresholds[node])
        return member.shares[node]

    some = among.graph.extra_features[:5]
    expected = [np.mean([leaf(tree, row) for tree in range(forest.TREES)], axis=0) for row in some]
    assert member.votes(some, np.ones((forest.TREES, 5), bool)) == pytest.approx(np.array(expected), abs=1e-5)


def test_a_rule_on_two_of_many_columns_is_left_to_the_forest():
    rows = np.random.default_rng(0).standard_normal((1500, 30))
    truth = ((np.abs(rows[:, 0]) < 0.7) & (rows[:, 1] > -1)).astype(int)
    among, nodes = embedded(table(rows)), np.arange(400)
    weights = fitted(among, nodes, truth).stack.weights
    assert max(weights, key=weights.get).kind == "forest"
    assert accuracy(among, nodes, truth) > 0.95


@pytest.mark.parametrize("telling", ["features", "words"])
def test_of_an_encoder_and_words_the_useless_one_costs_little(telling):
    words = planted().features
    vectors = blob_table([N])[0] + (telling == "features") * np.eye(3, 40, dtype="f4")[TRUTH] / 2
    if telling == "features":
        words = words[np.random.default_rng(0).permutation(N)]
    alone = numbered(N, *NO_EDGES, words) if telling == "words" else linked(vectors)
    both = replace(linked(vectors), words=words, sent_edges=NO_EDGES)
    scores = [accuracy(embedded(graph), np.arange(60), TRUTH) for graph in (both, alone)]
    assert scores[0] > scores[1] - 0.03 > 0.8


def test_texts_that_an_encoder_cannot_tell_apart_are_different_items():
    words = sparse.csr_array(np.eye(4, dtype=np.float32)[[0, 1, 1, 2, 3]])
    vectors = np.eye(2, dtype=np.float32)[[0, 0, 0, 0, 1]]
    graph = replace(numbered(5, *NO_EDGES, vectors), words=words)
    assert embedded(graph).embedding.duplicate_of.tolist() == [0, 1, 1, 3, 4]


def test_the_spectrum_is_that_of_the_regularised_adjacency():
    graph = planted("none")
    scale = (graph.degrees + 1 + graph.degrees.mean()) ** -0.5
    values, vectors = np.linalg.eigh(scale[:, None] * (graph.adjacency().toarray() + np.eye(N)) * scale)
    exact = (vectors * values)[:, -3:]
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    found = spectrum(graph, 3, passes=40)
    assert found @ found.T == pytest.approx(exact @ exact.T, abs=0.02)


def test_a_useless_column_beside_edges_costs_little():
    graph, truth = generated("no_features")
    column = np.random.default_rng(0).standard_normal((graph.n, 2), np.float32)
    beside = replace(graph, features=column, extra_features=column)
    scores = [accuracy(embedded(one), np.arange(150), truth) for one in (beside, graph)]
    assert scores[0] > scores[1] - 0.02


def test_classes_that_only_the_edges_direction_tells_are_learnt(api):
    rng = np.random.default_rng(0)
    sends = np.arange(300) % 2 == 0
    ends = rng.integers(300, size=(1500, 2))
    ends = np.where((sends[ends[:, 1]] > sends[ends[:, 0]])[:, None], ends[:, ::-1], ends)
    graph = api.upload(ends.tolist())
    api.label(graph, {node: str(sends[node]) for node in range(80)})
    said = {
        int(one["node"]): one["label"] for one in api.items(f"/runs/{api.train(graph)['id']}/predictions")
    }
    assert np.mean([said[node] == str(sends[node]) for node in range(80, 300)]) > 0.85


def test_a_stack_and_its_embeddings_are_stored_whole_and_place_new_items_alike():
    rows = planted("table").features
    features = np.hstack([blob_table([N], 6)[0], rows / rows.std(axis=0)])
    graph = replace(linked(features), words=planted().features, extra_features=rows, sent_edges=NO_EDGES)
    among = embedded(graph)
    stack = fitted(among, np.arange(200), TRUTH).stack
    assert {Key("kernel", "words"), Key("kernel", "columns")} < stack.members.keys()
    embedding, loaded = (
        Embedding.from_arrays(among.embedding.as_arrays()),
        Stack.from_arrays(stack.as_arrays()),
    )
    expected = stack.logits_of(among)
    assert loaded.logits_of(Nodes(graph, embedding)) == pytest.approx(expected, abs=1e-4)
    placed = loaded.logits(Items.new(embedding, graph.traits, graph.adjacency()))
    assert np.abs(placed - expected).mean() < 0.02 * np.abs(expected).mean()
    without_words = loaded.logits(Items.new(embedding, Traits(features), graph.adjacency()))
    assert (without_words.argmax(axis=1) == TRUTH).mean() > 0.8


def test_with_fair_labels_the_expected_error_follows_their_left_out_errors():
    rng = np.random.default_rng(0)
    logits = rng.normal(-2, 1.5, (2, 20_000))
    for shift in (-1, 0, 1):
        is_wrong = rng.random(20_000) < expit(logits[0] + shift)
        found = expected_error(expit(logits[0]), is_wrong, expit(logits[1]), share=0.1)
        assert found == pytest.approx(is_wrong.mean(), rel=0.1)


@pytest.fixture(scope="module")
def overlapping():
    """A table of two classes that overlap, and 400 labels: 40 at random, and the rest by margin."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((3000, 6))
    truth = (rng.random(3000) < expit(3 * rows[:, 0] + 2 * rows[:, 1])).astype(int)
    among, nodes = embedded(table(rows)), np.arange(40)
    for count in (60, 100, 200):
        doubt = doubts(fitted(among, nodes, truth).stack.logits_of(among))
        doubt[nodes] = 0
        nodes = np.r_[nodes, np.argsort(-doubt)[:count]]
    stack = fitted(among, nodes, truth).stack
    return among, truth, nodes, stack.chances(stack.logits_of(among))


def test_after_hard_picks_the_doubts_add_up_to_the_errors(overlapping):
    _, truth, nodes, chances = overlapping
    errors = np.delete(chances.argmax(axis=1) != truth, nodes).sum()
    assert np.delete(1 - chances.max(axis=1), nodes).sum() == pytest.approx(errors, rel=0.25)


@pytest.mark.parametrize("sent", [False, True], ids=["our links", "the user's edges"])
def test_hard_picks_raise_no_false_warning_of_weak_homophily(overlapping, sent):
    among, truth, nodes, chances = overlapping
    graph = replace(among.graph, sent_edges=None) if sent else among.graph
    found = report(graph, np.ones(3000, int), chances, chances, nodes, truth[nodes], nodes[:0], nodes[:0], 0)
    assert [warning.code for warning in found["warnings"]] == []


def test_with_many_labels_soft_cover_picks_near_the_border(overlapping):
    among, truth, *_ = overlapping
    nodes = np.arange(400)
    state = LabelState(nodes, truth[nodes], ["a", "b"])
    picks = select(among.graph, Request(k=50, strategy="soft_cover"), state, among.embedding).picks
    doubt = doubts(fitted(among, nodes, truth).stack.logits_of(among))
    assert np.median(doubt[picks]) > np.quantile(doubt, 0.9)
