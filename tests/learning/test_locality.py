import json

import numpy as np
import pytest

from labelcover.graph.build import numbered
from labelcover.graph.search import distances
from labelcover.learning.evaluation.locality import MOST_HOPS, report
from tests.reference import ring


def path(n, isolated=0):
    return numbered(n + isolated, np.arange(n - 1), np.arange(1, n))


def run(graph, predicted, nodes, held=(), held_classes=()):
    """A model that is 80% sure of `predicted`, and embeds node v at (v, 0)."""
    nodes, predicted = np.array(nodes), np.array(predicted)
    probabilities = np.where(np.eye(2)[predicted], 0.8, 0.2).astype(np.float32)
    embedding = np.column_stack([np.arange(graph.n), np.zeros(graph.n)]).astype(np.float32)
    labels = nodes, predicted[nodes], np.array(held), np.array(held_classes)
    result = report(graph, distances(graph, nodes), probabilities, embedding, *labels, seed=0)
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    return result


def test_accuracy_by_hops_counts_held_out_labels_only():
    result = run(path(5, isolated=1), [0, 0, 0, 1, 1, 1], [0, 4], held=[1, 3, 5], held_classes=[0, 0, 2])
    assert [(row["hops"], row["nodes"], row["held_out"], row["accuracy"]) for row in result["by_hops"]] == [
        (0, 2, 0, None),
        (1, 2, 2, 0.5),
        (2, 1, 0, None),
        (None, 1, 1, 0),
    ]
    assert [row["confidence"] for row in result["by_hops"]] == pytest.approx([0.8] * 4)
    assert "1 of 6 nodes have no path" in result["warnings"][0]


def test_loss_says_what_it_is_measured_against():
    graph, predicted = path(5), [0, 0, 0, 1, 1]
    held = run(graph, predicted, [0, 4], held=[2], held_classes=[1])
    assert held["loss_on"] == "held_out"
    assert held["loss"] == [pytest.approx({"distance": 2, "loss": -np.log(0.2), "nodes": 1})]
    guessed = run(graph, predicted, [0, 4])
    assert guessed["loss_on"] == "predicted"
    assert guessed["loss"] == [pytest.approx({"distance": 4 / 3, "loss": -np.log(0.8), "nodes": 3})]


def test_a_long_path_gives_a_bounded_report_with_true_distances():
    result = run(path(3000), np.arange(3000) // 1500, [0, 2999])
    assert len(result["by_hops"]) == MOST_HOPS + 1
    assert sum(row["nodes"] for row in result["by_hops"]) == 3000
    assert [row["euclidean"] for row in result["distances"]] == list(range(1, MOST_HOPS + 1))
    assert result["homophily"]["estimate"] > 0.99
    assert "predicted" in result["homophily"]["basis"]
    assert not result["warnings"]


def test_labelled_neighbours_who_disagree_outweigh_smooth_predictions():
    held = np.arange(1, 60)
    result = run(path(200), np.arange(200) // 100, [100, 199], held, held % 2)
    assert result["homophily"] == {
        "estimate": 0,
        "chance": 0.5,
        "basis": "the 58 edges between two labelled nodes",
    }
    assert "unlikely to help" in result["warnings"][0]


def test_a_graph_without_edges_whose_every_node_is_labelled():
    result = run(path(1, isolated=1), [0, 1], [0, 1])
    assert result["homophily"]["estimate"] is None
    assert result["distances"] == result["loss"] == []


@pytest.mark.parametrize(
    ("odd", "labels", "warns"), [(0, 50, True), (3, 4, True), (3, 50, False), (30, 4, False)]
)
def test_predictions_that_collapse_onto_one_class_are_named_unless_the_labels_agree(odd, labels, warns):
    graph, nodes = ring(200), np.arange(labels)
    probabilities = np.eye(2)[(np.arange(200) < odd).astype(int)]
    classes, none = (nodes < 2).astype(int), np.empty(0, int)
    found = report(
        graph, distances(graph, nodes), probabilities, probabilities, nodes, classes, none, none, 0
    )
    assert any("collapsed" in warning for warning in found["warnings"]) == warns


def test_a_run_without_labels_has_a_report_that_is_valid_json():
    graph, none = ring(12), np.empty(0, int)
    chances = np.random.default_rng(0).dirichlet([1, 1], 12)
    made = report(graph, distances(graph, none), chances, chances, none, none, none, none, 0)
    assert json.loads(json.dumps(made, allow_nan=False))["loss"] == []
