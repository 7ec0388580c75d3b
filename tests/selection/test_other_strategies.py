from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from labelcover.graph.build import numbered
from labelcover.selection.limits import Limits
from labelcover.selection.request import Request
from labelcover.selection.score import curve, evaluate
from labelcover.selection.select import select
from tests.generators import power_law
from tests.reference import cases, graph_of


@given(cases(20))
def test_each_median_pick_lowers_the_total_distance_the_most(case):
    lengths = dict(nx.all_pairs_shortest_path_length(case.network))
    n = len(case.network)

    def total(nodes):
        return sum(min((lengths[t].get(v, n) for v in nodes), default=n) for t in case.nodes("targets"))

    chosen = case.nodes("labelled")
    for pick in select(case.graph, Request(k=5, strategy="median", **case.fields)).picks.tolist():
        assert total(chosen | {pick}) == min(total(chosen | {v}) for v in case.eligible - chosen)
        chosen.add(pick)


def test_median_samples_on_a_large_graph_says_so_and_comes_close():
    graph, request = numbered(2000, *power_law(2000)), Request(k=20, strategy="median")
    exact = select(graph, request)
    sampled = select(graph, request, limits=Limits(median_work=0))
    assert (exact.exact, sampled.exact, len(set(sampled.ids))) == (True, False, 20)
    best, ours = evaluate(graph, [exact.picks, sampled.picks], 2)
    assert ours.mean_distance < 1.02 * best.mean_distance


def test_centrality_samples_on_a_large_graph_and_says_so():
    answer = select(
        graph_of(nx.star_graph(99)), Request(k=1, strategy="centrality"), limits=Limits(centrality_work=0)
    )
    assert (answer.ids, answer.exact) == (["0"], False)


@pytest.mark.parametrize(
    ("strategy", "score"),
    [
        ("random", lambda network: dict.fromkeys(network, 1)),
        ("degree", lambda network: dict(network.degree)),
        ("pagerank", nx.pagerank),
        ("centrality", nx.betweenness_centrality),
        ("clustering", nx.clustering),
    ],
)
def test_a_baseline_draws_in_proportion_to_its_score(strategy, score):
    network = nx.lollipop_graph(4, 3)
    graph, scores = graph_of(network), score(network)
    drawn = Counter(select(graph, Request(k=1, strategy=strategy, seed=s)).picks[0] for s in range(1000))
    for v in network:
        assert drawn[v] / 1000 == pytest.approx(scores[v] / sum(scores.values()), abs=0.045)


def test_evaluate_scores_and_ranks_sets():
    network = nx.path_graph(5)
    network.add_node(5)
    sets = [np.array(nodes, int) for nodes in ([0], [2], [4], [0, 5], [])]
    scores = evaluate(graph_of(network), sets, r=1)
    assert [(s.covered, s.mean_distance, s.unreachable, s.hops, s.rank) for s in scores] == [
        (2, 2.5, 1, [1, 1, 1, 1, 1], 3),
        (3, 1.5, 1, [1, 2, 2], 2),
        (2, 2.5, 1, [1, 1, 1, 1, 1], 3),
        (3, 2.5, 0, [2, 1, 1, 1, 1], 1),
        (0, None, 6, [], 5),
    ]


def test_the_curve_is_what_each_k_would_cover():
    graph = numbered(300, *power_law(300))
    assert curve(graph, 1, 6).covered == [select(graph, Request(k=k, r=1)).covered for k in range(1, 7)]
    assert curve(graph, 2, 300).coverage[-1] == 1
